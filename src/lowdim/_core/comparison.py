"""The record of a comparison of methods and sizes."""

from dataclasses import dataclass, field
from typing import Literal

from lowdim._core.notes import Note
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix


@dataclass(frozen=True)
class SearchCurve:
    """Train and test score across the folds, for each k of k-NN or each kernel of an SVM."""

    parameter: str
    values: list[int] | list[str]
    train: list[float]
    train_sd: list[float]
    test: list[float]
    test_sd: list[float]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Scores on one side of the folds: their training rows or their held-out rows."""

    scores: dict[str, float]
    per_class: dict[str, dict[str, float]] = field(default_factory=dict)
    confusion: Array | None = None
    """Counts, with the true class down and the predicted class across."""


@dataclass(frozen=True)
class Equation:
    """`outcome = intercept + Σ coefficient × column`, in the user's own units."""

    outcome: str
    intercept: float
    coefficients: dict[str, float]


@dataclass(frozen=True)
class PickedFeature:
    """How often the folds selected a feature, and which others could stand in for it."""

    name: str
    share: float
    substitutes: list[str]


@dataclass(frozen=True, eq=False)
class Candidate:
    """One method at one size, scored by one model on held-out rows."""

    method: str
    k: int
    model: str
    score: float
    score_sd: float
    seconds: float
    train: Evaluation | None = None
    test: Evaluation | None = None
    chosen: list[int | str] = field(default_factory=list)
    """The k or the kernel that the search settled on in each fold."""
    search: SearchCurve | None = None
    """Of many candidates, only the leading ones have it."""
    equations: list[Equation] = field(default_factory=list)
    picked: list[PickedFeature] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every candidate beside all features and beside chance."""

    source: Table
    """The table as read."""
    table: Table
    """Its rows that were scored."""
    task: Literal["classify", "regress"]
    metric: str
    folds: int
    classes: list[str]
    baseline: Candidate
    chance: Candidate
    candidates: list[Candidate]
    recommended: Candidate | None
    notes: list[Note]
    seconds: dict[str, float]
    command: str
    preview: Array | None = None
    """Every row of `table` in two or three dimensions, for the report's map. It is never scored."""
    preview_names: list[str] = field(default_factory=list)
    prepared: Matrix | None = None
    """The prepared rows that `preview` was made from."""
    prepared_names: list[str] = field(default_factory=list)
