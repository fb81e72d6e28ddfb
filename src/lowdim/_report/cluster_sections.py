"""The section on clusters, and what the page says of the test behind them."""

from collections.abc import Iterator

import numpy as np

from lowdim._core.matrices import dense
from lowdim._core.sampling import sample_rows
from lowdim._core.table import Table
from lowdim._core.types import Array
from lowdim._core.wording import digits_apart, listed, number, percent, plural, shorten
from lowdim._findings.agreement import AmountAgreement, ClassAgreement
from lowdim._findings.clusters import Cluster, ClusterFinding
from lowdim._findings.markers import Marker
from lowdim._findings.record import Reduction
from lowdim._report.blocks import Block, Chart, ClusterCard, ClusterCards, Section, Trait
from lowdim._report.common_sections import rows_used
from lowdim._report.excerpt import SHOWN_MARKERS
from lowdim.plot import _clusters
from lowdim.plot._columns import cluster_column
from lowdim.plot._images import data_url, picture, pixel_range
from lowdim.plot._style import class_colours

_PICTURE_CELLS, _PICTURE_SIDE = 2_000_000, 112


def cluster_section(record: Reduction, finding: ClusterFinding) -> Section:
    shown, total = finding.clusters[: _clusters.MOST_CLUSTERS], len(finding.clusters)
    cards = list(_cards(record.table, finding, shown, bool(record.reduced_names)))
    caption = f"The {len(shown)} largest of {total:,}. " * (len(shown) < total)
    if record.table.image_shape:
        caption += "Each picture is the average of the rows. "
    if any(card.traits for card in cards):
        caption += (
            f"Figures compare a {finding.noun} with all other rows, in the table's own units. "
            "A full bar means no overlap with them."
        )
        if any(trait.column for card in cards for trait in card.traits):
            caption += " Click a column to colour the map by it."
    elif not record.table.image_shape:
        caption += "No single column means much here. A column of text would lend them names."
    blocks: list[Block] = [ClusterCards("What sets each apart", caption, cards)]
    # Without a target, the map at the top is coloured by cluster.
    if record.target and record.reduced_names and (column := cluster_column(record)):
        caption = "The map again, by cluster. Choose it under Colour by to explore them above."
        spec = _clusters.cluster_map(record, column)
        if (drawn := sum(len(trace["x"]) for trace in spec["data"])) < record.input_rows:
            caption += f" It shows a sample of {drawn:,} rows."
        blocks.append(Chart("cluster_map", spec, caption))
    if isinstance(finding.agreement, ClassAgreement):
        caption = f"{finding.agreement.verdict(finding.noun)} The classes played no part."
        blocks.append(Chart("cluster_agreement", _clusters.agreement(finding.agreement), caption))
    name = record.model.cluster_name
    source = f"Each row's is in the column {name}, and clusters.csv lists more markers."
    if record.model.clusters is None:
        source = "To get each row's cluster as a column, run again with --clusters auto."
    introduction = f"They were found in the table's own columns, not in the reduced ones. {source}"
    return Section("clusters", f"The {finding.noun}s", [introduction], blocks)


def gap_explanation(record: Reduction, finding: ClusterFinding) -> list[str]:
    rows = rows_used(record, len(finding.labels))
    method = (
        f"To tell, lowdim cut {rows} into patches of neighbours, and joined the patches "
        "wherever the rows do not thin out between them. The steps of a rating or a flag are no "
        "gap. Classes that touch leave none either, so they can differ and still be one cluster."
    )
    verdicts = filter(None, [finding.gap_verdict(), finding.island_verdict()])
    return [" ".join(verdicts), method]


def gap_chart(record: Reduction, finding: ClusterFinding) -> Chart:
    name = "noise_test" if record.method.kind.is_map else "cluster_gaps"
    return Chart(name, _clusters.gaps(finding), "A gap is real if it passes the dotted line.")


def _cards(
    table: Table, finding: ClusterFinding, shown: list[Cluster], is_mapped: bool
) -> Iterator[ClusterCard]:
    limits = pixel_range(table) if table.image_shape else None
    for cluster, colour in zip(shown, class_colours(len(shown)), strict=True):
        markers = [one for one in cluster.markers if one.kind != "number" or not finding.anonymous]
        rows = np.flatnonzero(finding.labels == cluster.number - 1)
        yield ClusterCard(
            cluster.number,
            colour,
            cluster.name,
            list(_facts(finding, cluster)),
            _mean_picture(table, rows, limits) if limits else None,
            [_trait(one, is_mapped) for one in markers[:SHOWN_MARKERS]],
        )


def _trait(marker: Marker, is_mapped: bool) -> Trait:
    column = marker.column if is_mapped and marker.kind != "word" else None
    return Trait(marker.phrase, marker.effect, _figures(marker), column)


def _facts(finding: ClusterFinding, cluster: Cluster) -> Iterator[str]:
    yield f"{plural(cluster.size, 'row')} · {percent(cluster.size / finding.total_rows)}"
    agreement, at = finding.agreement, cluster.number - 1
    if isinstance(agreement, ClassAgreement) and (commonest := agreement.commonest(at)):
        target, name = shorten(agreement.target, 24), shorten(commonest[0], 24)
        yield f"{target} is {name} in {percent(commonest[1])}"
    elif isinstance(agreement, AmountAgreement) and np.isfinite(agreement.means[at]):
        digits = digits_apart(np.nanquantile(agreement.means, [0, 0.5, 1]))
        yield f"{shorten(agreement.target, 24)} averages {number(agreement.means[at], digits)}"
    if cluster.no_gap_to:
        yield f"No real gap to {listed([str(other) for other in cluster.no_gap_to])}"


def _figures(marker: Marker) -> str:
    if marker.median is None or marker.median_elsewhere is None:
        return f"{percent(marker.mean)} of its rows, against {percent(marker.mean_elsewhere)}"
    kind, pair = "mean", (marker.mean, marker.mean_elsewhere)
    # A few wild cells can turn the means against the bulk of the rows.
    if (pair[0] - pair[1]) * marker.effect <= 0:
        kind, pair = "median", (marker.median, marker.median_elsewhere)
    digits = digits_apart(pair)
    return f"{kind} {number(pair[0], digits)}, against {number(pair[1], digits)}"


def _mean_picture(table: Table, rows: Array, limits: tuple[float, float]) -> str:
    assert table.image_shape is not None
    rows = rows[sample_rows(len(rows), max(50, _PICTURE_CELLS // table.X.shape[1]))]
    pixels = np.ma.masked_invalid(dense(table.X[rows]).astype(np.float32))
    image = picture(pixels.mean(axis=0).filled(limits[0]), table.image_shape, limits)
    image.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    return data_url(image)
