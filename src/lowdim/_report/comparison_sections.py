"""The sections on a comparison: every candidate, then the chosen one in detail."""

from collections import Counter
from collections.abc import Iterator

from lowdim._compare.record import Candidate, Comparison
from lowdim._compare.verdict import doubts, equation_standing, has_settled_columns
from lowdim._core.wording import capitalised
from lowdim._report.blocks import Block, Chart, Line, Listing, Section, Verbatim
from lowdim._report.calibration_sections import influence_charts, predicted_chart, spectra_section
from lowdim._report.candidate_blocks import (
    candidate_detail,
    confusion_chart,
    listings,
    search_chart,
)
from lowdim.plot import _comparison

_EQUATIONS = 3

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
    caption = (
        "Each method with its best model. A bar spans one standard deviation (SD) of the parts' "
        "scores either side: where bars overlap much, the order may be luck."
    )
    chart = Chart("scores", _comparison.scores(record), caption, wide=True)
    yield Section("methods", "The methods", [introduction], [chart, _candidate_listing(record)])

    choice = record.featured
    standing = "Your pick" if record.saved else "The best choice"
    if choice is record.recommended:
        standing = "The recommended choice"
    luck = "" if choice.beats_chance else ", though it is no better than chance"
    introduction = f"{standing} is {choice.describe()}{luck}."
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
    caption = (
        "Of those that beat chance, lowdim recommends the smallest that is near the best. Click a "
        "row to open it, or a heading to sort."
    )
    details = [candidate_detail(record, candidate) for candidate in ranked]
    marked = [0] if record.recommended else []
    return Listing("Every candidate", caption, header, rows, [1, 3, 4, 5], marked, True, details)


def _detail(record: Comparison, choice: Candidate) -> Iterator[Block]:
    rivals = [*record.baselines, *record.candidates]
    twins = [one for one in rivals if (one.method, one.k) == (choice.method, choice.k)]
    if record.predicted:
        yield predicted_chart(record.predicted)
    yield from (search_chart(record, twin, twin.search) for twin in twins if twin.search)
    if choice.test and (counts := choice.test.confusion) is not None:
        spec = _comparison.confusion_matrix(counts, record.classes, choice.describe())
        yield confusion_chart(record, spec)
    yield from listings(record, choice, len(record.classes))
    if record.influence and record.model:
        yield from influence_charts(record.influence, record.spectra, record.model.reduced_names)
    linear = next((one for one in [choice, *twins] if one.equations and one.beats_chance), None)
    # Hundreds of terms in pretreated channels are of use to a program alone.
    if linear and has_settled_columns(choice) and (choice.selects or not record.spectra):
        yield _equations(record, linear)


def _equations(record: Comparison, candidate: Candidate) -> Verbatim:
    equations = candidate.equations
    shown = equations if len(equations) <= _EQUATIONS else equations[:1]
    caption = (
        f"For {candidate.describe()}, in your own units. {equation_standing(record, candidate)}"
    )
    if len(shown) < len(equations):
        caption += f" summary.json holds all {len(equations)}."
    names = set(record.preparation.names)
    lines = [Line(one.formula(names, candidate.digits), f"{one.outcome} = ") for one in shown]
    if any("`" in line.text for line in lines):
        caption += " Names stand in backticks where R and pandas' eval need them."
    return Verbatim("The equation", caption, lines)
