"""The sections on a comparison: every candidate, then the chosen one in detail."""

from collections.abc import Iterator

from lowdim._compare.record import Candidate, Comparison, Evaluation
from lowdim._core.wording import capitalised, listed, number, percent
from lowdim._report.blocks import Block, Chart, Listing, Section, Verbatim
from lowdim.plot import _comparison

_EQUATIONS = 3
_TERMS = 30

_SCORE_NAMES = {
    "r2": "R² (share of the variation explained)",
    "rmse": "Typical error (RMSE)",
    "mae": "Average error (MAE)",
    "f1": "F1",
}
_METRIC_MEANINGS = {
    "classify": "Balanced accuracy is the share predicted right, each class counting equally.",
    "regress": "R² is 1 for perfect predictions and 0 for always guessing the average.",
}


def comparison_sections(record: Comparison) -> Iterator[Section]:
    introduction = (
        f"The rows were split into {record.folds} parts. Each part in turn was hidden while every "
        f"step was fitted on the rest, and then predicted. {_METRIC_MEANINGS[record.task]}"
    )
    caption = "Each method with its better model. Bars span one standard deviation either side."
    chart = Chart("scores", _comparison.scores(record), caption, wide=True)
    yield Section("methods", "The methods", [introduction], [chart, _candidate_listing(record)])

    choice = record.featured
    standing = "recommended" if record.recommended else "best, though no better than chance,"
    introduction = f"The {standing} choice is {choice.describe()}."
    yield Section("choice", "The choice", [introduction], list(_detail(record, choice)))


def _candidate_listing(record: Comparison) -> Listing:
    ranked = sorted([record.baseline, *record.candidates], key=lambda candidate: -candidate.score)
    ranked.sort(key=lambda candidate: candidate is not record.recommended)
    rows = [
        [
            candidate.title + " (recommended)" * (candidate is record.recommended),
            f"{candidate.k:,}",
            candidate.model_title,
            record.score_text(candidate.score),
            "± " + record.score_text(candidate.score_sd),
            f"{candidate.seconds:.2f}",
        ]
        for candidate in [*ranked, record.chance]
    ]
    header = ["Method", "Dimensions", "Model", capitalised(record.metric), "Spread", "Seconds"]
    caption = "lowdim recommends the smallest candidate within one standard error of the best."
    marked = [0] if record.recommended else []
    return Listing("Every candidate", caption, header, rows, [1, 3, 4, 5], marked, wide=True)


def _detail(record: Comparison, choice: Candidate) -> Iterator[Block]:
    rivals = [record.baseline, *record.candidates]
    twins = [one for one in rivals if (one.method, one.k) == (choice.method, choice.k)]
    for twin in twins:
        if twin.search:
            spec = _comparison.search_curve(twin.search, record.metric)
            caption = f"For {twin.model_title}. A wide gap between the two means overfitting."
            yield Chart(f"search_curve_{twin.model}", spec, caption)
    if choice.test and choice.test.confusion is not None:
        spec = _comparison.confusion_matrix(choice.test.confusion, record.classes)
        caption = "Held-out rows, as counts and shares of each true class. The diagonal is right."
        yield Chart("confusion_matrix", spec, caption, wide=len(record.classes) > 10)
    if choice.train and choice.test:
        yield _score_listing(record, choice.train, choice.test)
    if choice.test and choice.test.per_class:
        yield _class_listing(choice.test)
    if choice.picked:
        yield _picked_listing(choice)
    if linear := next((one for one in [choice, *twins, record.baseline] if one.equations), None):
        yield _equations(linear)


def _score_listing(record: Comparison, train: Evaluation, test: Evaluation) -> Listing:
    def text(score: float) -> str:
        return percent(score, 1) if record.task == "classify" else number(score)

    rows = [
        [_score_name(key), text(train.scores[key]), text(score)]
        for key, score in test.scores.items()
    ]
    caption = "The held-out figures are the ones to expect on new rows."
    return Listing("Scores", caption, ["Measure", "Training rows", "Held-out rows"], rows, [1, 2])


def _score_name(key: str) -> str:
    return _SCORE_NAMES.get(key, capitalised(key.replace("_", " ")))


def _class_listing(test: Evaluation) -> Listing:
    keys = ("precision", "recall", "f1")
    rows = [
        [name, f"{scores['support']:,.0f}", *(percent(scores[key], 1) for key in keys)]
        for name, scores in test.per_class.items()
    ]
    caption = (
        "Precision: how often this prediction is right. Recall: how much of the class is found."
    )
    header = ["Class", "Rows", *map(_score_name, keys)]
    return Listing("Class by class", caption, header, rows, numeric=[1, 2, 3, 4])


def _picked_listing(choice: Candidate) -> Listing:
    rows = [
        [feature.name, percent(feature.share), listed(feature.substitutes) or "–"]
        for feature in choice.picked
    ]
    caption = "A feature that every part picks is a safe choice."
    header = ["Feature", "Picked", "Could be replaced by"]
    return Listing("The selected features", caption, header, rows, numeric=[1])


def _equations(candidate: Candidate) -> Verbatim:
    shown, caption = (
        candidate.equations[: _EQUATIONS if len(candidate.equations) <= _EQUATIONS else 1],
        f"For {candidate.describe()}, in your own units.",
    )
    if candidate.model == "svm":
        caption += " This is for the linear kernel. Its sign gives the class."
    if len(shown) < len(candidate.equations):
        caption += f" summary.json holds all {len(candidate.equations)}."
    return Verbatim("The equation", caption, [equation.text(_TERMS) for equation in shown])
