"""t-SNE in stages: affinities, start, schedule, optimiser and placing new rows."""
