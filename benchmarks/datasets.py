"""Matrices made from MNIST (LeCun, Cortes and Burges) and Fashion-MNIST (Zalando)."""

import gzip
from pathlib import Path

import numpy as np
from scipy import sparse

# Where Debian's dataset-fashion-mnist puts it.
FASHION_FOLDER = Path("/usr/share/datasets/fashion-mnist")
OPENML_NAMES = {"mnist": "mnist_784", "fashion": "Fashion-MNIST"}
SIDE = 28


def load(name, folder=None):
    """A matrix such as "mnist-70k"; `folder` holds MNIST's IDX files, or None to download them.

    2k, 5k and 10k are samples of pixels / 255. 70k is every image, and 100k and 1m are shifted and
    rotated digits, all reduced by PCA to 50 columns. "pixels" and "bytes" are every image, whole.
    """
    family, size = name.split("-")
    if family == "fashion":
        folder = FASHION_FOLDER if FASHION_FOLDER.exists() else None
    images = read_images(family, folder)
    if size == "bytes":
        return images
    pixels = images / np.float32(255)
    if size == "pixels":
        return pixels
    n_rows = int(size[:-1]) * {"k": 1000, "m": 1_000_000}[size[-1]]
    if n_rows <= 10_000:
        return pixels[np.random.RandomState(42).permutation(len(pixels))[:n_rows]]
    mean, axes = principal_axes(pixels)
    if n_rows == len(pixels):
        return (pixels - mean) @ axes
    return distorted_scores(pixels, n_rows, axes) - mean @ axes


def read_images(family, folder):
    if folder is None:
        from sklearn.datasets import fetch_openml

        return fetch_openml(OPENML_NAMES[family], version=1, as_frame=False).data.astype(np.uint8)
    return np.concatenate(read_parts(folder, "images-idx3", header=16)).reshape(-1, SIDE * SIDE)


def mnist_digits(folder):
    if folder is None:
        from sklearn.datasets import fetch_openml

        return fetch_openml(OPENML_NAMES["mnist"], version=1, as_frame=False).target
    return np.concatenate(read_parts(folder, "labels-idx1", header=8))


def read_parts(folder, kind, header):
    files = (Path(folder, f"{part}-{kind}-ubyte.gz") for part in ("train", "t10k"))
    return [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=header) for f in files]


def principal_axes(pixels):
    mean = pixels.mean(axis=0, dtype=float).astype(np.float32)
    centred = pixels - mean
    axes = np.linalg.eigh((centred.T @ centred).astype(float)).eigenvectors[:, :-51:-1]
    return mean, axes.astype(np.float32)


def distorted_scores(pixels, n_rows, axes, batch=1000):
    """Digits in turn, each batch turned by up to 15° and shifted by up to 1.5 pixels."""
    random = np.random.default_rng(0)
    rows = np.concatenate([random.permutation(len(pixels)) for _ in range(0, n_rows, len(pixels))])
    scores = np.empty((n_rows, axes.shape[1]), np.float32)
    for start in range(0, n_rows, batch):
        warp = warp_matrix(np.radians(random.uniform(-15, 15)), random.uniform(-1.5, 1.5, (2, 1)))
        scores[start : start + batch] = pixels[rows[start : start + batch]] @ (warp.T @ axes)
    return scores


def warp_matrix(angle, shift):
    """Bilinear resampling of a flattened image, as a sparse matrix."""
    centre = (SIDE - 1) / 2
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    sources = rotation @ (np.indices((SIDE, SIDE)).reshape(2, -1) - centre) + centre + shift
    down, across = np.maximum(0, 1 - np.abs(sources[:, :, None] - np.arange(SIDE))).astype(
        np.float32
    )
    return sparse.csr_array((down[:, :, None] * across[:, None, :]).reshape(SIDE * SIDE, -1))
