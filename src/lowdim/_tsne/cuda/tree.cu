// The root is node 1, and node i has the children 2i and 2i + 1. Points fill the leaves from the
// left, so a node's points follow from its number. Nodes past the last point are never touched.
// `cells` holds each node's centre of mass and its squared reach; `lows` and `highs`, its box.

#define AXIS_SAMPLES 32

HELPER float4 lower(float4 a, float4 b) {
    return make_float4(fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z), 0);
}

HELPER float4 higher(float4 a, float4 b) {
    return make_float4(fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z), 0);
}

// Floats' bits, changed so that they sort as unsigned integers.
HELPER unsigned sortable(float value) {
    const int bits = __float_as_int(value);
    return bits < 0 ? ~(unsigned)bits : (unsigned)bits | 0x80000000u;
}

// Keys that keep each point in its node of `span` points, and order the node along its widest axis.
KERNEL split_keys(Index n_rows, Index span, const int* order, const float4* positions,
                  Index* keys) {
    EACH(at, n_rows);
    const Index node = at / span, first = node * span, size = least(span, n_rows - first);
    float4 low = positions[order[first]], high = low;
    for (Index sample = 1; sample < AXIS_SAMPLES; sample++) {
        const float4 point = positions[order[first + (size - 1) * sample / (AXIS_SAMPLES - 1)]];
        low = lower(low, point);
        high = higher(high, point);
    }
    const float4 extent = offset(high, low), own = positions[order[at]];
    const float along = extent.x >= fmaxf(extent.y, extent.z) ? own.x
                        : extent.y >= extent.z                ? own.y
                                                              : own.z;
    keys[at] = node << 32 | sortable(along);
}

KERNEL arrange(Index n_rows, const int* order, const float4* positions, float4* points) {
    EACH(at, n_rows);
    points[at] = positions[order[at]];
}

// Measure the nodes of one level, from their points or from their children.
KERNEL refit(Index n_nodes, Index level, Index span, Index n_rows, const float4* points,
             float4* cells, float4* lows, float4* highs) {
    EACH(place, n_nodes);
    const Index node = ((Index)1 << level) + place;
    const Index first = place * span, size = least(span, n_rows - first);
    float4 centre, low, high;
    if (span == LEAF) {
        centre = low = high = points[first];
        for (Index at = first + 1; at < first + size; at++) {
            centre = plus_scaled(centre, 1.0f / (at - first + 1), offset(points[at], centre));
            low = lower(low, points[at]);
            high = higher(high, points[at]);
        }
    } else {
        const Index left = 2 * node, right = size > span / 2 ? left + 1 : left;
        const float right_share = (float)(size - span / 2) / size;
        centre = plus_scaled(cells[left], right_share, offset(cells[right], cells[left]));
        low = lower(lows[left], lows[right]);
        high = higher(highs[left], highs[right]);
    }
    centre.w = squared_length(higher(offset(high, centre), offset(centre, low)));
    cells[node] = centre;
    lows[node] = low;
    highs[node] = high;
}

// Add a mass's push to x, y and z, and its similarity to w.
HELPER float4 plus_source(float4 sum, float4 own, float4 source, float mass) {
    const float4 away = offset(own, source);
    const float similarity = __fdividef(1, 1 + squared_length(away));
    sum.w += mass * similarity;
    return plus_scaled(sum, mass * similarity * similarity, away);
}

// The kernel 1 / (1 + d^2) is smooth even at d = 0, so a cell may be taken whole from close by.
HELPER bool is_far(float4 cell, float4 low, float4 high, float opening) {
    const float4 gap = offset(cell, lower(higher(cell, low), high));
    return cell.w < opening * opening * (0.25f + squared_length(gap));
}

// Walk the tree depth first, opening the cells that are near this point's leaf.
KERNEL repel(Index n_rows, Index depth, const int* order, const float4* points, const float4* cells,
             const float4* lows, const float4* highs, float opening, float4* push,
             double* potentials) {
    EACH(at, n_rows);
    const Index leaf = ((Index)1 << depth) + at / LEAF;
    const float4 own = points[at], low = lows[leaf], high = highs[leaf];
    float4 sum = make_float4(0, 0, 0, 0);
    for (unsigned node = 1, first = 0, span = LEAF << depth; first < n_rows;) {
        const float4 cell = cells[node];
        const unsigned stop = (unsigned)least(first + span, n_rows);
        if (is_far(cell, low, high, opening)) {
            sum = plus_source(sum, own, cell, (float)(stop - first));
        } else if (span == LEAF) {
            #pragma unroll 8
            for (unsigned other = first; other < stop; other++) {
                sum = plus_source(sum, own, points[other], 1);
            }
        } else {
            node *= 2;
            span /= 2;
            continue;
        }
        first = stop;
        for (node++; node % 2 == 0; node /= 2) span *= 2;
    }
    push[order[at]] = make_float4(sum.x, sum.y, sum.z, 0);
    // Less the point's similarity to itself.
    potentials[at] = sum.w - 1.0;
}
