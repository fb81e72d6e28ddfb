"""The two forces of t-SNE and the move that they cause, for the CPU and for CUDA."""
