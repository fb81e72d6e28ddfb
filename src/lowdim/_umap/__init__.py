"""UMAP (McInnes, Healy and Melville, 2018): the fuzzy graph, its layout, and new rows."""
