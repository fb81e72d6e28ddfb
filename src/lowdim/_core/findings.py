"""What was measured about a finished reduction."""

from dataclasses import dataclass

from lowdim._core.types import Array


@dataclass(frozen=True, eq=False)
class Quality:
    """How well the reduced rows keep the original rows' neighbours and distances."""

    scores: dict[str, float]
    """By the names of the `lowdim.quality` functions."""
    n_neighbors: int
    measured_rows: Array
    """Positions of the rows that were scored: all of them, or a sample."""
    row_recall: Array
    """Every row's own neighbour recall, NaN where not measured."""
    true_neighbors: Array
    """The nearest rows in the original space, one line for each of `measured_rows`."""


@dataclass(frozen=True)
class Outlier:
    """A row that lies far along the kept components (T²) or far off them (residual)."""

    row: int
    t2: float
    residual: float
    t2_columns: list[str]
    """The columns that cause a T² above its limit; empty if it is within the limit."""
    residual_columns: list[str]


@dataclass(frozen=True, eq=False)
class Components:
    """The axes of a PCA or a truncated SVD."""

    variance_shares: Array
    """Each component's share of the variance; goes on past the kept ones where that is cheap."""
    axes: Array
    """Kept components by prepared columns, each of unit length."""
    loadings: Array
    """`axes` scaled by each component's standard deviation."""
    mean: Array
    outliers: list[Outlier]
    """The most unusual first."""
    outlier_count: int
    t2_limit: float
    residual_limit: float


@dataclass(frozen=True)
class FeatureVerdict:
    """Why a selector kept or dropped one feature."""

    name: str
    kept: bool
    score: float | None
    """Relevance to the target, in the selection's `measure`; None without a target."""
    reason: str
    dropped_for: str | None = None


@dataclass(frozen=True, eq=False)
class Selection:
    """A selector's verdicts, the most relevant feature first."""

    measure: str
    verdicts: list[FeatureVerdict]
    correlation_names: list[str]
    """The leading features, and a numeric target last."""
    correlations: Array


@dataclass(frozen=True, eq=False)
class ParallelAnalysis:
    """A PCA's components beside those of the same columns, each shuffled on its own."""

    shares: Array
    noise_shares: Array
    real_components: int
    rows: int


@dataclass(frozen=True)
class GroupTest:
    """A map's groups beside those in maps of Gaussian noise of the same covariance and size."""

    separation: float
    """The share of rows in dense groups apart from the largest: 0 for one cloud."""
    noise_separations: list[float]
    groups: int
    real: bool
    rows: int
