"""Clusters that the data supports: graph communities, merged wherever no gap parts them."""
