"""t-SNE's stages on a GPU. The schedule, the loop and the calibration are the CPU's own."""
