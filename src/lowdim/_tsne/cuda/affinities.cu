// Average each edge's weight with that of the edge back, if its other row lists one.
KERNEL average(Index n_edges, Index k, const int* ends, const float* conditional, int* origins,
               float* weights, bool* is_one_way) {
    EACH(edge, n_edges);
    const int row = (int)(edge / k);
    Index back = ends[edge] * k;
    const Index stop = back + k;
    while (back < stop && ends[back] != row) back++;
    origins[edge] = row;
    is_one_way[edge] = back == stop;
    weights[edge] = 0.5f * (conditional[edge] + (back == stop ? 0 : conditional[back]));
}
