// One share of a row's pull, the sum of p q (y_i - y_j), with its stiffness, the sum of p q, as w.
KERNEL attract(Index n_shares, const Index* starts, const int* ends, const float* weights,
               const float4* positions, float4* pulls) {
    EACH(share, n_shares);
    const Index row = share / SHARES, stop = starts[row + 1];
    const float4 own = positions[row];
    float4 pull = make_float4(0, 0, 0, 0);
    for (Index edge = starts[row] + share % SHARES; edge < stop; edge += SHARES) {
        float4 away = offset(own, positions[ends[edge]]);
        away.w = 1;
        pull = plus_scaled(pull, __fdividef(weights[edge], 1 + squared_length(away)), away);
    }
    pulls[share] = pull;
}

// A row's sum of w log(w (1 + d^2)).
KERNEL edge_divergence(Index n_rows, const Index* starts, const int* ends, const float* weights,
                       const float4* positions, double* terms) {
    EACH(row, n_rows);
    double sum = 0;
    for (Index edge = starts[row]; edge < starts[row + 1]; edge++) {
        const float softened = 1 + squared_length(offset(positions[row], positions[ends[edge]]));
        if (weights[edge] > 0) sum += weights[edge] * logf(weights[edge] * softened);
    }
    terms[row] = sum;
}

HELPER float limited(float value, float limit) { return fminf(fmaxf(value, -limit), limit); }

// The twin of `_move` in forces/cpu.py.
KERNEL move(Index n_rows, float4* positions, float4* velocities, const float4* pulls,
            const float4* push, const double* normaliser, float exaggeration, float momentum,
            float rate, float least_stiffness, float brake, float longest, float look_ahead) {
    EACH(row, n_rows);
    const float4 zero = make_float4(0, 0, 0, 0);
    float4 pull = zero;
    for (int share = 0; share < SHARES; share++) {
        pull = plus_scaled(pull, 1, pulls[row * SHARES + share]);
    }
    const float push_scale = (float)(n_rows / (*normaliser * exaggeration));
    const float4 gradient = plus_scaled(pull, -push_scale, push[row]);
    const float softness = 1 / (pull.w + least_stiffness);
    const float kept = momentum / (1 + brake * squared_length(gradient) * softness);

    const float4 before = velocities[row];
    const float4 wanted = plus_scaled(plus_scaled(zero, kept, before), -rate * softness, gradient);
    const float4 after = make_float4(limited(wanted.x, longest), limited(wanted.y, longest),
                                     limited(wanted.z, longest), 0);
    velocities[row] = after;
    const float4 stride = plus_scaled(after, look_ahead, offset(after, before));
    positions[row] = plus_scaled(positions[row], 1, stride);
}
