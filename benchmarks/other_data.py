"""Matrices unlike MNIST: a language model's token vectors, a continuous shape and sparse counts."""

import numpy as np
from shapes import sparse_rows


def token_vectors():
    """The input embedding of distilgpt2 (Hugging Face): 50,257 × 768."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download("distilbert/distilgpt2", "model.safetensors"), "np") as file:
        return file.get_tensor("transformer.wte.weight").astype(np.float32)


def knotted_tube():
    """50,000 points on the skin of a trefoil knot, in three columns."""
    rng = np.random.default_rng(0)
    along, around = rng.uniform(0, 2 * np.pi, (2, 50_000))
    radius = 2 + np.cos(3 * along) + 0.3 * np.cos(around)
    height = np.sin(3 * along) + 0.3 * np.sin(around)
    points = radius * np.cos(2 * along), radius * np.sin(2 * along), height
    return np.column_stack(points).astype(np.float32)


def word_counts():
    """The logarithms of 10,000 texts' counts of 5,000 words, as CSR."""
    return sparse_rows(10_000, 5_000, 100, 0.3, np.random.default_rng(0)).log1p()


MATRICES = {"tokens": token_vectors, "knot": knotted_tube, "counts": word_counts}
