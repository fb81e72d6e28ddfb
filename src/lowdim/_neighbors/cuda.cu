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

// Offer every row the rows of some panels.
KERNEL scan(Index n_rows, const float* __restrict__ panels, Index width, Index first_panel,
            Index last_panel, Index manhattan, Index* __restrict__ heaps, Index k) {
    EACH(row, n_rows);
    const float* own = panels + row / PANEL * width * PANEL + row % PANEL;
    Index* heap = heaps + row * k;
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
            if (other != row && other < n_rows && distance_of(near[at]) < farthest) {
                replace_top(heap, k, near[at]);
                farthest = distance_of(heap[0]);
            }
        }
    }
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
