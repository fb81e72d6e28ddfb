"""What is pinned here is promised for good: add to it with care, and take nothing away."""

import inspect

import pytest

import lowdim
from lowdim._api.model import Model
from lowdim._api.results import ComparisonResult, Result

READING = (
    "target=None id=None drop=() columns=() carry=() category=() levels=() pivot=None "
    "labels=None transpose=False sheet=None na=() sample=None "
    "header=None sep=None decimal=None encoding=None seed=42"
)
PREPARING = (
    "scale='auto' impute='auto' encode=False spectra=None most_variable=None task=None jobs=None"
)
OWN = (
    "whiten=None rotate=None "
    "perplexity=None max_iter=None exaggeration=None pca_dims=None metric=None "
    "search=None "
    "neighbors=None min_dist=None "
    "threshold=None corr_method=None max_collinearity=None bins=None kernel=None "
    "gamma=None degree=None landmarks=None"
)
RUNNING = "device='cpu' scheduler=None clusters=None"


def signature(function):
    plain = inspect.signature(function)
    bare = [
        parameter.replace(annotation=parameter.empty) for parameter in plain.parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace(",", "")


def test_names():
    assert " ".join(lowdim.__all__) == (
        "LDA PCA PLS "
        "TSNE UMAP Chi2Selector Clusters CorrelationSelector InputError Isomap KernelPCA "
        "LinearDiscriminantAnalysis "
        "LowdimWarning TreeSelector TruncatedSVD compare load plot quality read reduce save"
    )
    assert all(getattr(lowdim, name).__doc__ for name in lowdim.__all__)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lowdim.read, f"data * {READING}"),
        (lowdim.reduce, f"data * method='pca' k=None {READING} {PREPARING} {OWN} {RUNNING}"),
        (
            lowdim.compare,
            f"data * methods=None k=None group=None time=None models=None pick=None "
            f"{READING} {PREPARING}",
        ),
        (lowdim.save, "model path"),
        (lowdim.load, "path"),
        (Model.transform, "self data"),
        (Model.predict, "self data"),
        (Model.predict_proba, "self data"),
        (Model.inverse_transform, "self reduced"),
        (
            Result.write,
            "self directory='lowdim-out' * format='csv' report=True force=False figures=None",
        ),
        (Result.annotate, "self adata"),
        (
            ComparisonResult.write,
            "self directory='lowdim-out' * report=True force=False figures=None",
        ),
    ],
    ids=lambda value: getattr(value, "__qualname__", ""),
)
def test_signatures(function, expected):
    assert signature(function) == expected


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (Model, "assign classes features inverse_transform method predict predict_proba transform"),
        (Result, "annotate clusters model notes quality reduced write"),
        (
            ComparisonResult,
            "baseline baselines candidates chance metric model notes recommended write",
        ),
    ],
)
def test_attributes(kind, expected):
    assert " ".join(name for name in dir(kind) if not name.startswith("_")) == expected
