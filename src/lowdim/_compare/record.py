"""The record of a comparison of methods and sizes."""

from dataclasses import dataclass, field

from lowdim._core.notes import Note
from lowdim._core.options import Task
from lowdim._core.table import Table
from lowdim._core.target import Target
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import number, percent, plural
from lowdim._prepare.preparation import Preparation

ALL_FEATURES = "all"
CHANCE = "chance"
_JUDGE_TITLES = {"constant": "–", "knn": "k-NN", "ols": "least squares", "svm": "SVM"}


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

    def text(self, most_terms: int) -> str:
        terms = [
            f"{'−' if weight < 0 else '+'} {number(abs(weight))} × {name}"
            for name, weight in self.coefficients.items()
        ]
        if (more := len(terms) - most_terms) > 0:
            terms[most_terms:] = [f"… ({plural(more, 'more term')} in summary.json)"]
        return " ".join([self.outcome, "=", number(self.intercept), *terms])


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
    title: str = ""
    """The method's name in prose."""
    selects: bool = False
    """Whether it keeps some of the user's columns, unblended."""

    @property
    def model_title(self) -> str:
        return _JUDGE_TITLES.get(self.model, self.model)

    def describe(self) -> str:
        if self.method == ALL_FEATURES:
            return f"all columns and {self.model_title}"
        size = plural(self.k, "column" if self.selects else "dimension")
        return f"{self.title} to {size} and {self.model_title}"


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every candidate beside all features and beside chance."""

    source: Table
    """The table as read."""
    table: Table
    """Its rows that were scored."""
    target: Target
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
    preview: Array
    """Every row of `table` in two or three dimensions, for the report's map. It is never scored."""
    preview_names: list[str]
    preparation: Preparation
    prepared: Matrix
    """The prepared rows that `preview` was made from."""
    leading_features: list[str]

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def featured(self) -> Candidate:
        """The recommended candidate or, without one, the best."""
        everything = [self.baseline, *self.candidates]
        return self.recommended or max(everything, key=lambda candidate: candidate.score)

    def score_text(self, score: float) -> str:
        return percent(score, 1) if self.task == "classify" else f"{score:z.2f}".replace("-", "−")

    def headline(self) -> list[str]:
        """The advice, then what qualifies it: the same wherever a comparison is shown."""
        from lowdim._compare.verdict import headline

        return headline(self)
