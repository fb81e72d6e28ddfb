"""The record of a comparison of methods and sizes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from keyword import iskeyword

import numpy as np

from lowdim._core.notes import Note
from lowdim._core.options import Task
from lowdim._core.table import Table
from lowdim._core.target import Target
from lowdim._core.types import Array, Matrix
from lowdim._core.wording import percent, plural
from lowdim._findings.calibration import Influence, Predicted
from lowdim._findings.spectra import Spectra
from lowdim._model.model import FittedModel
from lowdim._prepare.preparation import Preparation

ALL_FEATURES = "all"
CHANCE = "chance"
BOOSTED_TREES = "trees"
_JUDGE_TITLES = {
    "constant": "–",
    "knn": "k-NN",
    "ols": "least squares",
    "ridge": "ridge regression",
    "svm": "SVM",
    BOOSTED_TREES: "boosted trees",
}


@dataclass(frozen=True)
class SearchCurve:
    """Train and test score across the folds, for each setting that a judge's search tries."""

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

    def text(self, most_terms: int, digits: int = 4) -> str:
        terms = [
            f"{'−' if weight < 0 else '+'} {_number(abs(weight), digits)} × {name}"
            for name, weight in self.coefficients.items()
        ]
        if (more := len(terms) - most_terms) > 0:
            terms[most_terms:] = [f"… ({plural(more, 'more term')} in summary.json)"]
        return " ".join([self.outcome, "=", _number(self.intercept, digits), *terms])

    def formula(self, columns: Collection[str], digits: int = 4) -> str:
        """The whole right side, as R and pandas read it. A term may wrap one of the `columns`."""
        terms = [
            f"{'-' if weight < 0 else '+'} {_number(abs(weight), digits)} * {_term(name, columns)}"
            for name, weight in self.coefficients.items()
        ]
        return " ".join([_number(self.intercept, digits).replace("−", "-"), *terms])


def _term(name: str, columns: Collection[str]) -> str:
    if name not in columns and (parts := re.fullmatch(r"(ln\(1 \+ |\w+\()(.*)\)", name, re.S)):
        return f"{parts[1].replace('ln(', 'log(')}{_term(parts[2], [parts[2]])})"
    is_plain = re.fullmatch(r"[A-Za-z]\w*", name, re.A) and not iskeyword(name)
    return name if is_plain else f"`{name}`"


def _number(value: float, digits: int) -> str:
    """Without separators, so that it can be pasted into a formula."""
    text = f"{value:.{digits}g}"
    if "e+" in text and abs(value) < 1e15:
        text = np.format_float_positional(float(text), trim="-")
    return "−" + text[1:] if value < 0 else text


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
    """The k, the kernel or the penalty that the search settled on in each fold."""
    search: SearchCurve | None = None
    """Of many candidates, only the leading ones have it."""
    equations: list[Equation] = field(default_factory=list)
    picked: list[PickedFeature] = field(default_factory=list)
    title: str = ""
    """The method's name in prose."""
    selects: bool = False
    """Whether it keeps some of the user's columns, unblended."""
    score_se: float = 0.0
    """The standard error of `score`."""
    digits: int = 4
    """The significant digits with which its equations predict as well as with all."""
    beats_chance: bool = False
    columns: list[str] = field(default_factory=list)
    """What a selection keeps when fitted on all rows. Of many, only the leading ones have it."""
    safe: list[str] = field(default_factory=list)
    """Of a recommended or picked selection: the columns that noise would not match."""

    @property
    def model_title(self) -> str:
        return _JUDGE_TITLES.get(self.model, self.model)

    @property
    def title_in_prose(self) -> str:
        return self.title.lower() if self.title.endswith(" selection") else self.title

    @property
    def shares(self) -> dict[str, float]:
        """For each of `columns`, the share of the folds that picked it too."""
        shares = {feature.name: feature.share for feature in self.picked}
        return {name: shares.get(name, 0.0) for name in self.columns}

    def describe(self) -> str:
        if self.method == ALL_FEATURES:
            return f"all columns and {self.model_title}"
        size = plural(self.k, "column" if self.selects else "dimension")
        return f"{self.title_in_prose} to {size} and {self.model_title}"


@dataclass(frozen=True)
class Pretreatments:
    """What the folds tried on spectra."""

    tried: list[str]
    chosen: list[str]
    """By each fold, from its training rows alone."""
    used: str
    """By the saved model: the folds' usual choice."""

    def verdict(self) -> str:
        return (
            f"Each fold chose among {len(self.tried)} pretreatments without its held-out rows, so "
            f"the scores allow for that choice. The usual one, in {self.chosen.count(self.used)} "
            f"of {len(self.chosen)}, was {self.used}."
        )


def skill(score: float, chance: Candidate) -> float:
    """The share of the way from chance to a perfect score."""
    floor = max(chance.score, 0)
    return (score - floor) / (1 - floor) if floor < 1 else 0.0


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
    baselines: list[Candidate]
    """All columns with each model, of which `baseline` is the best."""
    chance: Candidate
    candidates: list[Candidate]
    recommended: Candidate | None
    saved: Candidate | None
    """The candidate that the user picked, or else the recommended one."""
    model: FittedModel | None
    """`saved`, fitted on all rows."""
    in_time: bool
    """Whether each fold trained on the past and was tested on what followed."""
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
    predicted: Predicted | None = None
    """By the featured candidate, for amounts."""
    influence: Influence | None = None
    """In the saved model, if its method is a regression."""
    spectra: Spectra | None = None
    pretreatments: Pretreatments | None = None

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def input_rows(self) -> int:
        """The rows of the user's file."""
        return self.source.sampled_from or int(self.source.X.shape[0])

    @property
    def featured(self) -> Candidate:
        """The saved candidate or, without one, the best."""
        return self.saved or self.best

    @property
    def best(self) -> Candidate:
        """The highest score of any reduction and model; of equals, the fewest dimensions."""
        return max([self.baseline, *self.candidates], key=lambda one: (one.score, -one.k))

    def score_text(self, score: float) -> str:
        return percent(score, 1) if self.task == "classify" else f"{score:z.2f}".replace("-", "−")

    def headline(self) -> list[str]:
        """The advice, then what qualifies it: the same wherever a comparison is shown."""
        from lowdim._compare.verdict import headline

        return headline(self)
