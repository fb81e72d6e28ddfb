"""The sections on spectra, and on a regression on components."""

from collections.abc import Iterator

from lowdim._core.types import Array
from lowdim._core.wording import capitalised, number, plural
from lowdim._findings.calibration import Calibration, Influence, Predicted
from lowdim._findings.record import Reduction
from lowdim._findings.spectra import Spectra
from lowdim._report.blocks import Block, Chart, Listing, Section
from lowdim._report.common_sections import rows_used
from lowdim.plot import _calibration, _spectra
from lowdim.plot._columns import Record
from lowdim.plot._points import DETAIL_ROWS

_LISTED_COLUMNS, _LISTED_OUTCOMES = 50, 4


def spectra_section(record: Record, spectra: Spectra) -> Section:
    caption = f"{capitalised(rows_used(record, len(spectra.rows)))}."
    if spectra.noisy:
        caption += " The noisy channels are shaded, and may run off the scale."
    blocks = [Chart("spectra", _spectra.spectra(record, spectra, pretreated=False), caption, True)]
    if record.preparation.pretreats:
        spec = _spectra.spectra(record, spectra, pretreated=True)
        blocks.append(Chart("pretreated", spec, "The same rows, as the method saw them.", True))
    return Section("spectra", "The spectra", list(filter(None, [spectra.verdict()])), blocks)


def calibration_section(record: Reduction, calibration: Calibration) -> Section:
    validation, blocks = calibration.validation, list[Block]()
    paragraphs = [calibration.verdict()]
    if calibration.predicted:
        blocks.append(predicted_chart(calibration.predicted))
    if validation:
        paragraphs[0] += (
            f" {plural(validation.rows, 'row')} were predicted in {validation.folds} parts, each "
            "by a preparation and a fit that had not seen it. The map shows the training rows, and "
            "flatters the fit."
        )
        caption = "The orange size was kept. The dotted line is chance."
        blocks.append(Chart("scores_by_size", _calibration.scores_by_size(validation), caption))
    blocks += influence_charts(calibration.influence, record.spectra, record.reduced_names)
    if not record.spectra:
        blocks.append(_coefficient_listing(calibration.influence))
    return Section("calibration", "The fit", paragraphs, blocks)


def predicted_chart(predicted: Predicted) -> Chart:
    caption = "Each row was predicted by a fit that had not seen it."
    if not predicted.held_out:
        caption = "In-sample: the fit has seen these rows, and will do worse on new ones."
    if len(predicted.measured) > DETAIL_ROWS:
        caption += f" {DETAIL_ROWS:,} of {len(predicted.measured):,} are drawn."
    spec = _calibration.predicted(predicted)
    return Chart("predicted", spec, f"{caption} Points on the dotted line are exact.")


def influence_charts(
    influence: Influence, spectra: Spectra | None, axis_names: list[str]
) -> Iterator[Chart]:
    caption = "Variable importance in projection: above 1, a column matters more than the average."
    yield Chart("vip", _calibration.vip(influence, spectra), caption, wide=bool(spectra))
    if spectra:
        unit = "as read" if influence.in_own_units else "as prepared"
        caption = f"The change in the prediction for one more in a channel, {unit}."
        spec = _calibration.coefficients(influence, spectra)
        yield Chart("coefficients", spec, caption, wide=True)
        yield loading_chart(spectra, influence.loadings, axis_names)


def loading_chart(spectra: Spectra, loadings: Array, axis_names: list[str]) -> Chart:
    caption = "The first axes. A line with smooth peaks follows bands; a jagged one follows noise."
    return Chart(
        "loading_curves", _spectra.loadings(spectra, loadings, axis_names), caption, wide=True
    )


def _coefficient_listing(influence: Influence) -> Listing:
    top, outcomes = influence.ranking[:_LISTED_COLUMNS], influence.outcomes[:_LISTED_OUTCOMES]
    rows = [
        [
            influence.columns[at],
            f"{influence.vip[at]:.2f}",
            *(number(one, 3) for one in influence.coefficients[: len(outcomes), at]),
        ]
        for at in top
    ]
    unit = "in its own units" if influence.in_own_units else "as prepared"
    caption = f"The change in the prediction for one more of a column, {unit}."
    if len(top) < len(influence.columns) or len(outcomes) < len(influence.outcomes):
        caption += " loadings.csv holds them all."
    header = ["Column", "VIP", *outcomes]
    return Listing("The coefficients", caption, header, rows, numeric=range(1, len(header)))
