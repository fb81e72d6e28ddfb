"""The sections on a reduction: whether it is real, its components, its selected features."""

from collections.abc import Iterator

import numpy as np

from lowdim._core.wording import capitalised, number, percent, plural, some_of
from lowdim._findings.anonymous import anonymous_columns, is_anonymous
from lowdim._findings.components import Decomposition
from lowdim._findings.noise import ParallelAnalysis
from lowdim._findings.outliers import USUAL_ROWS, Outliers
from lowdim._findings.rank import Rank
from lowdim._findings.record import Reduction
from lowdim._findings.selection import Selection
from lowdim._report.blocks import Block, Chart, Listing, Meter, Meters, Section
from lowdim._report.calibration_sections import calibration_section, loading_chart, spectra_section
from lowdim._report.cluster_sections import cluster_section, gap_chart, gap_explanation
from lowdim._report.common_sections import rows_drawn, rows_used
from lowdim._report.factor_sections import factor_section
from lowdim.plot import _components, _factors, _images, _selection
from lowdim.plot._columns import row_names, target_column
from lowdim.plot._points import DETAIL_ROWS

_DESCRIBED_AXES = 50
_LISTED_FEATURES = 300

# The measure's name for a lay reader, and what it means.
_MEASURES = {
    "variance_kept": ("Variance kept", "How much of the differences between rows survives."),
    "knn_recall": ("Neighbours kept", "A row's nearest rows that are still its nearest."),
    "trustworthiness": ("Trustworthiness", "High when rows that now look alike really are alike."),
    "continuity": ("Continuity", "High when rows that are alike have stayed together."),
    "triplet_accuracy": (
        "Overall layout",
        "How often the nearer of two random rows is still the nearer. Guessing scores 50%.",
    ),
}


def reduction_sections(record: Reduction) -> Iterator[Section]:
    if record.clusters and len(record.clusters.clusters) > 1:
        yield cluster_section(record, record.clusters)
    if record.factors:
        yield factor_section(record.factors)
    if record.spectra:
        yield spectra_section(record, record.spectra)
    if record.calibration:
        yield calibration_section(record, record.calibration)
    if record.drivers and not record.drivers.anonymous:
        caption = "At 100%, a row's place on the map would tell you its value. Click a bar to see."
        chart = Chart("drivers", _components.drivers(record.drivers), caption)
        yield Section("drivers", "What drives it", [], [chart])
    if record.reduced_names:
        yield _reality(record)
    if record.components:
        yield _axes(record, record.components)
    if record.selection:
        yield _features(record, record.selection)


def _reality(record: Reduction) -> Section:
    test = record.noise_test if isinstance(record.noise_test, ParallelAnalysis) else None
    paragraphs = [_noise_explanation(test, record.input_rows)] if test else []
    paragraphs += gap_explanation(record, record.clusters) if record.clusters else []
    paragraphs += _luck_explanation(record, record.selection) if record.selection else []
    if not record.method.kind.has_units:
        paragraphs.append(
            f"In a {record.method.title} map, the sizes of clusters and the gaps between them mean "
            "little: it spreads dense groups and shrinks sparse ones. Read only which rows lie "
            "together."
        )
    blocks: list[Block] = [_quality(record)]
    if record.clusters:
        blocks.insert(0, gap_chart(record, record.clusters))
    if test:
        caption = "Components to the left of the dotted line hold more than noise would."
        blocks.insert(0, Chart("noise_test", _components.parallel_analysis(test), caption))
    return Section("real", "Is it real?", paragraphs, blocks)


def _noise_explanation(test: ParallelAnalysis, total_rows: int) -> str:
    sample = f" The test used a sample of {test.rows:,} rows." if test.rows < total_rows else ""
    method = (
        "To tell, lowdim scrambled the cells, which destroys every link between columns, and "
        "found the components again (parallel analysis)."
    )
    if isinstance(test, Rank):
        method += " It then did so with what the strong ones leave, so that they hide no other."
    return f"{test.verdict()} {method}{sample}"


def _luck_explanation(record: Reduction, selection: Selection) -> list[str]:
    if selection.target_name is None:
        return [
            "Without a target there is nothing to test against luck: the selection only thins out "
            "columns that say the same. The measures below show what that cost."
        ]
    found = record.luck.explanation() if record.luck else selection.own_verdict
    advice = "To learn how well the kept columns predict new rows, run lowdim compare."
    return [f"{found} {advice}" if found else advice]


def _quality(record: Reduction) -> Meters:
    quality = record.quality
    measured = len(quality.measured_rows)
    every = " Every row has its own share of neighbours kept." * (quality.recalled_rows > measured)
    caption = (
        f"Measured on {rows_used(record, measured)}, with "
        f"{plural(quality.n_neighbors, 'neighbour')} each.{every} These say how faithful the "
        "reduction is, not whether its groups are real: noise can score as high."
    )
    meters = [
        Meter(name, record.scores[key], meaning)
        for key, (name, meaning) in _MEASURES.items()
        if key in record.scores
    ]
    return Meters("How much was kept", caption, meters)


def _axes(record: Reduction, components: Decomposition) -> Section:
    blocks: list[Block] = [
        Chart("scree", _components.scree(components), "The dotted line follows the last one kept."),
        Chart(
            "variance_kept",
            _components.variance_kept(components),
            "Where the curve flattens, further dimensions add little.",
        ),
    ]
    if recalls := record.quality.recall_by_dimensions:
        spec = _components.recall_by_dimensions(recalls, record.quality.metric)
        caption = "What a search of the first few dimensions finds of a row's true nearest rows."
        blocks.append(Chart("recall_by_dimensions", spec, caption))
    if shape := record.table.image_shape:
        blocks += _picture_blocks(record, components, shape)
    elif record.spectra:
        loadings = (record.written_axes or components).loadings
        blocks.append(loading_chart(record.spectra, loadings, record.reduced_names))
    elif not (record.factors or _is_embedding(record)):
        blocks += _column_blocks(record, components)
    if record.variables:
        caption = "A category's share is the sum of its levels'. Each axis sums to 100%."
        blocks.append(Chart("variable_shares", _factors.variable_shares(record.variables), caption))
    if record.outliers and record.outliers.rows:
        caption = (
            "Rows on the right are extreme, and those at the top fit the pattern badly. A row is "
            "unusual beyond a dotted line, if one is in view, or if it is far out in a single "
            "column or a little off in many."
        )
        if len(record.outliers.usual) == USUAL_ROWS:
            caption += f" Of the other rows, {USUAL_ROWS:,} are shown."
        blocks += [
            Chart("outliers", _components.outliers(record, record.outliers), caption),
            _outlier_listing(record, record.outliers),
        ]
    introduction = (
        "Each new dimension, or component, is a blend of the original columns. Its share of the "
        "variance says how much of the differences between rows it captures."
    )
    introduction += " The shares here are from before the rotation." * bool(record.factors)
    return Section("components", "The components", [introduction], blocks)


def _is_embedding(record: Reduction) -> bool:
    """Nobody can read an axis by the numbers of an embedding's coordinates."""
    names = set(record.preparation.names)
    return is_anonymous(record.table) and names <= anonymous_columns(record.table)


def _picture_blocks(
    record: Reduction, components: Decomposition, shape: tuple[int, ...]
) -> list[Block]:
    return [
        Chart(
            "component_images",
            _images.component_images(record, components, shape),
            "Each adds to the blue pixels and takes from the orange, or the reverse.",
        ),
        Chart(
            "reconstructions",
            _images.reconstructions(record, components, shape),
            "What is left of a picture with all the kept components, and with fewer.",
        ),
    ]


def _column_blocks(record: Reduction, components: Decomposition) -> Iterator[Block]:
    if len(components.axes) > 1:
        caption = "An arrow points towards the rows in which its column is high. "
        caption += rows_drawn(record, DETAIL_ROWS)
        yield Chart("biplot", _components.biplot(record, components), caption)
    caption = "Blue columns rise along an axis and orange ones fall; faint ones play no part."
    yield Chart("loadings", _components.loadings(record, components), caption)
    rows = [
        [name, percent(components.variance_shares[axis], 1), *_poles(record, components, axis)]
        for axis, name in enumerate(record.reduced_names[:_DESCRIBED_AXES])
    ]
    header = ["Axis", "Variance", "A high score means more", "and less"]
    caption = "The heaviest columns of each axis, the heaviest first."
    if len(rows) < len(components.axes):
        caption += f" These are the first {len(rows)} of {len(components.axes):,} axes."
    yield Listing("How to read each axis", caption, header, rows, numeric=[1], wide=True)


def _poles(record: Reduction, components: Decomposition, axis: int) -> list[str]:
    weights = components.axes[axis]
    top = components.heaviest(axis)[:5]
    top = top[np.abs(weights[top]) >= abs(weights[top[0]]) / 3]
    return [
        ", ".join(record.preparation.names[column] for column in top[sign * weights[top] > 0])
        or "–"
        for sign in (1, -1)
    ]


def _outlier_listing(record: Reduction, outliers: Outliers) -> Listing:
    found = outliers.rows
    names = row_names(record.table, np.array([outlier.row for outlier in found]))
    rows = [[name, outlier.reason()] for name, outlier in zip(names, found, strict=True)]
    shown = f"The {len(found)} most unusual of {outliers.count:,}. "
    caption = shown * (len(found) < outliers.count) + "Check these for errors of entry."
    if outliers.sample and not record.table.id_name:
        caption += " Rows have their numbers in the whole file."
    if outliers.grouped:
        caption += " Those in a separate group may simply be another kind of row."
    return Listing("Why they are unusual", caption, ["Row", "Reason"], rows)


def _features(record: Reduction, selection: Selection) -> Section:
    target = target_column(record)
    blocks: list[Block] = [_verdict_listing(selection)]
    if target:
        caption = "The features in colour were kept." if record.reduced_names else "None was kept."
        caption += _leading(_selection.RANKED_FEATURES, len(selection.verdicts))
        blocks.insert(0, Chart("relevance", _selection.relevance(selection), caption))
    caption = "1 means that two columns rise together, −1 that one falls as the other rises."
    mapped = set(selection.correlation_names) - {selection.target_name}
    caption += _leading(len(mapped), len(selection.verdicts))
    blocks.append(Chart("correlations", _selection.correlations(selection), caption, wide=True))
    if target and record.reduced_names:
        spec = _selection.features_against_target(record, selection, target)
        panels = min(len(record.reduced_names), _selection.PANELS)
        caption = rows_drawn(record, _selection.panel_rows(panels))
        caption += _leading(panels, len(record.reduced_names), "kept features")
        blocks.append(Chart("features_against_target", spec, caption, wide=True))
    if target and len(record.reduced_names) > 1:
        spec = _selection.target_in_3d(record, selection, target)
        caption = rows_drawn(record, _selection.ROWS_IN_3D)
        caption += " Drag to rotate; on a touch screen, tap it first."
        blocks.append(Chart("target_in_3d", spec, caption, wide=True))
    introduction = f"A selection keeps original columns and blends none. {_dropped(selection)}"
    return Section("features", "The features", [introduction], blocks)


def _leading(shown: int, total: int, what: str = "features") -> str:
    return f" These are the leading {shown:,} of {total:,} {what}." * (shown < total)


def _dropped(selection: Selection) -> str:
    dropped = [verdict for verdict in selection.verdicts if not verdict.kept]
    if not dropped:
        return "Here every column was kept."
    repeats = sum(verdict.dropped_for is not None for verdict in dropped)
    why = f", {repeats:,} for repeating another" * bool(repeats)
    count = some_of(len(dropped), len(selection.verdicts), "column")
    return f"It dropped {count}{why}. The table gives the reasons."


def _verdict_listing(selection: Selection) -> Listing:
    verdicts = selection.kept_first[:_LISTED_FEATURES]
    rows = [
        [
            verdict.name,
            "–" if verdict.score is None else number(verdict.score, 3),
            f"{'Kept' if verdict.kept else 'Dropped'}. {verdict.reason}",
        ]
        for verdict in verdicts
    ]
    total = len(selection.verdicts)
    caption = f"The first {len(rows)} of {total:,} features." if len(rows) < total else ""
    header = ["Feature", capitalised(selection.measure), "Decision"]
    kept = [position for position, verdict in enumerate(verdicts) if verdict.kept]
    return Listing("Kept and dropped", caption, header, rows, numeric=[1], marked=kept)
