"""The sections on a comparison: every candidate, then the chosen one in detail."""

from collections import Counter
from collections.abc import Iterator

from lowdim._compare.record import Candidate, Comparison, Evaluation
from lowdim._compare.verdict import doubts, equation_standing, has_settled_columns, is_assured
from lowdim._core.wording import capitalised, listed, number, percent
from lowdim._report.blocks import Block, Chart, Listing, Section, Verbatim
from lowdim._report.calibration_sections import influence_charts, predicted_chart, spectra_section
from lowdim.plot import _comparison

_EQUATIONS = 3
_TERMS = 200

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
    split = (
        f"The later rows were cut into {record.folds} stretches of time. Each was predicted after "
        "every step was fitted on the rows before it."
        if record.in_time
        else f"The rows were split into {record.folds} parts. Each part in turn was hidden while "
        "every step was fitted on the rest, and then predicted."
    )
    introduction = f"{split} {_METRIC_MEANINGS[record.task]}"
    if record.in_time and record.task == "regress":
        introduction += " Here that is each stretch's own average, which the past does not tell."
    if record.pretreatments:
        votes = Counter(record.pretreatments.chosen).most_common()
        choices = "; ".join(f"{count} chose {name}" for name, count in votes)
        introduction += f" Of the parts, {choices}."
    caption = "Each method with its best model. Bars span one standard deviation either side."
    chart = Chart("scores", _comparison.scores(record), caption, wide=True)
    yield Section("methods", "The methods", [introduction], [chart, _candidate_listing(record)])

    choice = record.featured
    standing = (
        "recommended" if choice is record.recommended else "picked" if record.saved else "best"
    )
    luck = "" if choice.beats_chance else ", though it is no better than chance"
    introduction = f"The {standing} choice is {choice.describe()}{luck}."
    if doubts(record):
        introduction += " The doubt at the top of this page holds for all that follows."
    yield Section("choice", "The choice", [introduction], list(_detail(record, choice)))
    if record.spectra:
        yield spectra_section(record, record.spectra)


def _candidate_listing(record: Comparison) -> Listing:
    ranked = sorted([*record.baselines, *record.candidates], key=lambda candidate: -candidate.score)
    ranked.sort(key=lambda candidate: candidate is not record.recommended)
    rows = [
        [
            candidate.title + " (recommended)" * (candidate is record.recommended),
            f"{candidate.k:,}",
            candidate.model_title,
            record.score_text(candidate.score),
            "± " + record.score_text(candidate.score_se),
            f"{candidate.seconds:.2f}",
        ]
        for candidate in [*ranked, record.chance]
    ]
    header = ["Method", "Dimensions", "Model", capitalised(record.metric), "Std. error", "Seconds"]
    caption = "Of those that beat chance, lowdim recommends the smallest that is near the best."
    marked = [0] if record.recommended else []
    return Listing("Every candidate", caption, header, rows, [1, 3, 4, 5], marked, wide=True)


def _detail(record: Comparison, choice: Candidate) -> Iterator[Block]:
    rivals = [*record.baselines, *record.candidates]
    twins = [one for one in rivals if (one.method, one.k) == (choice.method, choice.k)]
    if record.predicted:
        yield predicted_chart(record.predicted)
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
        yield _picked_listing(record, choice)
    if record.influence and record.model:
        yield from influence_charts(record.influence, record.spectra, record.model.reduced_names)
    linear = next((one for one in [choice, *twins] if one.equations and one.beats_chance), None)
    # Hundreds of terms in pretreated channels are of use to a program alone.
    if linear and has_settled_columns(choice) and (choice.selects or not record.spectra):
        yield _equations(record, linear)


def _score_listing(record: Comparison, train: Evaluation, test: Evaluation) -> Listing:
    def text(score: float) -> str:
        return percent(score, 1) if record.task == "classify" else number(score)

    rows = [
        [_score_name(key), text(train.scores[key]), text(score)]
        for key, score in test.scores.items()
    ]
    caption = f"For {record.featured.describe()}."
    if is_assured(record):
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
    return Listing("The selected features", caption, header, rows, numeric=[2], wide=True)


def _equations(record: Comparison, candidate: Candidate) -> Verbatim:
    equations = candidate.equations
    shown = equations if len(equations) <= _EQUATIONS else equations[:1]
    caption = (
        f"For {candidate.describe()}, in your own units. {equation_standing(record, candidate)}"
    )
    if len(shown) < len(equations):
        caption += f" summary.json holds all {len(equations)}."
    return Verbatim(
        "The equation", caption, [equation.text(_TERMS, candidate.digits) for equation in shown]
    )
