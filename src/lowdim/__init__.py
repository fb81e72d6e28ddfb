"""Dimensionality reduction: a smaller table, a reusable model, and a report on both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lowdim import plot, quality
    from lowdim._api import compare, load, read, reduce, save
    from lowdim._core.errors import InputError, LowdimWarning
    from lowdim._estimators.chi2 import Chi2Selector
    from lowdim._estimators.clusters import Clusters
    from lowdim._estimators.correlation import CorrelationSelector
    from lowdim._estimators.isomap import Isomap
    from lowdim._estimators.kernel_pca import KernelPCA
    from lowdim._estimators.lda import LDA, LinearDiscriminantAnalysis
    from lowdim._estimators.pca import PCA
    from lowdim._estimators.pls import PLS
    from lowdim._estimators.svd import TruncatedSVD
    from lowdim._estimators.trees import TreeSelector
    from lowdim._estimators.tsne import TSNE
    from lowdim._estimators.umap import UMAP

__version__ = "0.1.0"

__all__ = [
    "LDA",
    "PCA",
    "PLS",
    "TSNE",
    "UMAP",
    "Chi2Selector",
    "Clusters",
    "CorrelationSelector",
    "InputError",
    "Isomap",
    "KernelPCA",
    "LinearDiscriminantAnalysis",
    "LowdimWarning",
    "TreeSelector",
    "TruncatedSVD",
    "compare",
    "load",
    "plot",
    "quality",
    "read",
    "reduce",
    "save",
]

# Names load on first use, so that `import lowdim` and `lowdim --help` stay instant.
_SUBPACKAGES = ("plot", "quality")
_HOMES = {
    "Chi2Selector": "_estimators.chi2",
    "Clusters": "_estimators.clusters",
    "CorrelationSelector": "_estimators.correlation",
    "InputError": "_core.errors",
    "Isomap": "_estimators.isomap",
    "KernelPCA": "_estimators.kernel_pca",
    "LDA": "_estimators.lda",
    "LinearDiscriminantAnalysis": "_estimators.lda",
    "LowdimWarning": "_core.errors",
    "PCA": "_estimators.pca",
    "PLS": "_estimators.pls",
    "TSNE": "_estimators.tsne",
    "UMAP": "_estimators.umap",
    "TreeSelector": "_estimators.trees",
    "TruncatedSVD": "_estimators.svd",
    **dict.fromkeys(("compare", "load", "read", "reduce", "save"), "_api"),
}


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"lowdim.{name}")
    if name in _HOMES:
        return getattr(import_module(f"lowdim.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'lowdim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
