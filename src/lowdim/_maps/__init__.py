"""What t-SNE and UMAP share: identical rows, starting positions and the layout of edges."""
