"""The blocks that describe one candidate of a comparison."""

import re
from collections.abc import Iterator

from lowdim._compare.record import ALL_FEATURES, Candidate, Comparison, Evaluation, SearchCurve
from lowdim._compare.verdict import is_assured
from lowdim._core.wording import capitalised, listed, number, percent, plural
from lowdim._report.blocks import Block, Chart, Detail, Listing
from lowdim.plot import _comparison
from lowdim.plot._style import Spec

# With more classes, only the featured candidate lists each.
_LISTED_CLASSES = 50

_SCORE_NAMES = {
    "r2": "R² (share of the variation explained)",
    "rmse": "Typical error (RMSE)",
    "mae": "Average error (MAE)",
    "f1": "F1",
}


def candidate_detail(record: Comparison, candidate: Candidate) -> Detail:
    blocks: list[Block] = list(listings(record, candidate, _LISTED_CLASSES))
    counts = candidate.test.confusion if candidate.test else None
    if counts is not None:
        title = {"text": _comparison.confusion_title(candidate.describe())}
        blocks.insert(0, confusion_chart(record, {"layout": {"title": title}}))
    if candidate.search:
        blocks.append(search_chart(record, candidate, candidate.search))
    columns = plural(record.baseline.k, "column")
    uses = f"It blends the {columns}, and keeps none as it is."
    if candidate.selects:
        uses = f"It keeps {candidate.k:,} of the {columns} as they are."
    size = "" if candidate.method == ALL_FEATURES else f":{candidate.k}"
    luck = "" if candidate.beats_chance else ", no better than chance"
    sentences = [
        f"Its held-out {record.metric} is {record.score_text(candidate.score)}{luck}.",
        *[uses] * bool(size),
        f"To save it, add --pick {candidate.method}{size}:{candidate.model}.",
    ]
    return Detail(capitalised(candidate.describe()), " ".join(sentences), blocks, counts)


def confusion_chart(record: Comparison, spec: Spec) -> Chart:
    caption = "Held-out rows, as counts and shares of each true class. The diagonal is right."
    return Chart("confusion_matrix", spec, caption, wide=len(record.classes) > 10)


def search_chart(record: Comparison, candidate: Candidate, search: SearchCurve) -> Chart:
    caption = (
        f"For {candidate.describe()}. Shading spans one standard deviation (SD) of the parts' "
        "scores either side. A wide gap between the two colours means overfitting."
    )
    spec = _comparison.search_curve(search, record.metric)
    # A chart's name becomes a file's, and the user may have named the model.
    return Chart("search_curve_" + re.sub(r"\W", "_", candidate.model), spec, caption)


def listings(record: Comparison, candidate: Candidate, most_classes: int) -> Iterator[Listing]:
    if candidate.train and candidate.test:
        yield _score_listing(record, candidate, candidate.train, candidate.test)
    if candidate.test and 0 < len(candidate.test.per_class) <= most_classes:
        yield _class_listing(candidate.test)
    if candidate.picked:
        yield _picked_listing(record, candidate)


def _score_listing(
    record: Comparison, candidate: Candidate, train: Evaluation, test: Evaluation
) -> Listing:
    def text(score: float) -> str:
        return percent(score, 1) if record.task == "classify" else number(score)

    rows = [
        [_score_name(key), text(train.scores[key]), text(score)]
        for key, score in test.scores.items()
    ]
    caption = f"For {candidate.describe()}."
    if record.task == "classify":
        caption += " Precision, recall and F1 are averages of the classes, weighted by size."
    if candidate is record.featured and is_assured(record):
        caption += " The held-out figures are the ones to expect on new rows like these."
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


def _picked_listing(record: Comparison, choice: Candidate) -> Listing:
    substitutes = {feature.name: feature.substitutes for feature in choice.picked}
    shares = choice.shares | {feature.name: feature.share for feature in choice.picked}
    safe = choice.safe if is_assured(record) else []
    rows = [
        [
            name,
            "yes, a safe choice" if name in safe else "yes" if name in choice.columns else "no",
            percent(share),
            listed(substitutes.get(name, [])) or "–",
        ]
        for name, share in shares.items()
    ]
    caption = "The parts share most of their rows, so all may pick a feature by luck."
    if safe:
        caption += " A safe one is also missed on held-out rows, by more than noise would be."
    header = ["Feature", "Kept from all rows", "Parts that picked it", "Could be replaced by"]
    if not choice.columns:
        # It was not among the few that were fitted again on all rows.
        header, *rows = ([row[0], *row[2:]] for row in [header, *rows])
    return Listing("The selected features", caption, header, rows, [len(header) - 2], wide=True)
