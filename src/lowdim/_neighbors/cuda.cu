// Each row keeps its k nearest in a heap, farthest on top. A key is a distance's bits above a row
// number, so one comparison orders by distance and breaks ties by row.

HELPER float distance_of(Index key) { return __int_as_float((int)(key >> 32)); }

HELPER void replace_top(Index* heap, Index size, Index key) {
    Index at = 0;
    for (Index child = 1; child < size; child = 2 * at + 1) {
        if (child + 1 < size && heap[child + 1] > heap[child]) child++;
        if (heap[child] <= key) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = key;
}

template <bool MANHATTAN>
HELPER float plus_term(float sum, float gap) {
    return MANHATTAN ? sum + fabsf(gap) : sum + gap * gap;
}

// From one row to a whole panel. Unrolling keeps the sums in registers.
template <bool MANHATTAN>
HELPER void measure(const float* row, const float4* panel, int width, float* sums) {
    #pragma unroll 2
    for (int column = 0; column < width; column++) {
        const float own = row[column * PANEL];
        #pragma unroll
        for (int at = 0; at < PANEL; at += 4) {
            const float4 others = panel[column * (PANEL / 4) + at / 4];
            sums[at] = plus_term<MANHATTAN>(sums[at], own - others.x);
            sums[at + 1] = plus_term<MANHATTAN>(sums[at + 1], own - others.y);
            sums[at + 2] = plus_term<MANHATTAN>(sums[at + 2], own - others.z);
            sums[at + 3] = plus_term<MANHATTAN>(sums[at + 3], own - others.w);
        }
    }
}

// Where a row starts among panels. Its cells lie PANEL apart.
HELPER const float* row_in(const float* panels, Index row, Index width) {
    return panels + row / PANEL * width * PANEL + row % PANEL;
}

// Offer one query's heap the rows of some panels, all but the row `self`.
HELPER void offer(const float* own, Index self, const float* __restrict__ panels, Index n_rows,
                  Index width, Index manhattan, Index first_panel, Index last_panel,
                  Index* __restrict__ heap, Index k) {
    float farthest = distance_of(heap[0]);
    for (Index panel = first_panel; panel < last_panel; panel++) {
        const float4* others = (const float4*)(panels + panel * width * PANEL);
        float sums[PANEL] = {};
        if (manhattan) measure<true>(own, others, (int)width, sums);
        else measure<false>(own, others, (int)width, sums);

        // Listing the near ones first lets the threads of a warp work on their heaps together.
        Index near[PANEL];
        int n_near = 0;
        #pragma unroll
        for (int at = 0; at < PANEL; at++) {
            if (sums[at] < farthest) {
                near[n_near++] = (Index)__float_as_int(sums[at]) << 32 | (panel * PANEL + at);
            }
        }
        for (int at = 0; at < n_near; at++) {
            const Index other = (int)near[at];
            if (other != self && other < n_rows && distance_of(near[at]) < farthest) {
                replace_top(heap, k, near[at]);
                farthest = distance_of(heap[0]);
            }
        }
    }
}

// Offer every query the rows of some panels.
KERNEL scan(Index n_queries, const float* __restrict__ queries, const float* __restrict__ panels,
            Index n_rows, Index width, Index manhattan, Index first_panel, Index last_panel,
            Index are_the_rows, Index* __restrict__ heaps, Index k) {
    EACH(query, n_queries);
    offer(row_in(queries, query, width), are_the_rows ? query : -1, panels, n_rows, width,
          manhattan, first_panel, last_panel, heaps + query * k, k);
}

// The queries of a panel are near each other, and each scans every cell that any of them probes.
// That is more rows than its own probes hold, but the threads of a warp then read the same ones.
KERNEL unite(Index n_panels, Index n_queries, const int* probes, Index n_probes, bool* wanted,
             Index n_cells) {
    EACH(panel, n_panels);
    const Index end = least((panel + 1) * PANEL, n_queries) * n_probes;
    for (Index at = panel * PANEL * n_probes; at < end; at++) {
        wanted[panel * n_cells + probes[at]] = true;
    }
}

// Offer some of the rows their wanted cells. The rows lie cell by cell, from each of `starts`.
KERNEL probe(Index n_queries, Index first_row, const float* __restrict__ panels, Index n_rows,
             Index width, Index manhattan, const bool* __restrict__ wanted,
             const Index* __restrict__ starts, Index n_cells, Index* __restrict__ heaps, Index k) {
    EACH(query, n_queries);
    const Index row = first_row + query;
    const float* own = row_in(panels, row, width);
    const bool* own_cells = wanted + query / PANEL * n_cells;
    Index* heap = heaps + row * k;
    const Index vacant = heap[0];
    // Two cells can share a panel, which must not be offered twice.
    Index done = 0;
    for (Index cell = 0; cell < n_cells; cell++) {
        if (!own_cells[cell]) continue;
        const Index first = starts[cell] / PANEL < done ? done : starts[cell] / PANEL;
        done = (starts[cell + 1] + PANEL - 1) / PANEL;
        offer(own, row, panels, n_rows, width, manhattan, first, done, heap, k);
    }
    if (heap[0] != vacant) return;
    // The cells held fewer than k other rows.
    for (Index at = 0; at < k; at++) heap[at] = vacant;
    offer(own, row, panels, n_rows, width, manhattan, 0, (n_rows + PANEL - 1) / PANEL, heap, k);
}

// Empty each heap into a list, nearest first.
KERNEL drain(Index n_rows, Index* heaps, Index k, int* indices, float* measured) {
    EACH(row, n_rows);
    Index* heap = heaps + row * k;
    for (Index last = k - 1; last >= 0; last--) {
        indices[row * k + last] = (int)heap[0];
        measured[row * k + last] = distance_of(heap[0]);
        replace_top(heap, last, heap[last]);
    }
}
