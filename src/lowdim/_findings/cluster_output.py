"""The clusters as clusters.csv and as a part of summary.json."""

from dataclasses import asdict
from typing import Any

import polars as pl

from lowdim._findings.agreement import AmountAgreement, ClassAgreement
from lowdim._findings.clusters import Cluster, ClusterFinding

_MARKER_COLUMNS = {
    **dict.fromkeys(("kind", "column", "value"), pl.String),
    **dict.fromkeys(("effect", "mean", "mean_elsewhere", "median", "median_elsewhere"), pl.Float64),
}


def cluster_table(finding: ClusterFinding) -> pl.DataFrame:
    """A line for each marker of each cluster, or one for a cluster that has none."""
    lines = [
        _about(finding, cluster) | marker
        for cluster in finding.clusters
        for marker in [asdict(marker) for marker in cluster.markers] or [{}]
    ]
    first = pl.DataFrame(
        [_about(finding, one) for one in finding.clusters], infer_schema_length=None
    )
    own = {name: pl.String if kind == pl.Null else kind for name, kind in first.schema.items()}
    return pl.DataFrame(lines, schema=own | _MARKER_COLUMNS).fill_nan(None)


def cluster_summary(finding: ClusterFinding) -> dict[str, Any]:
    return {
        "count": len(finding.clusters),
        "supported": finding.supported,
        "rows": len(finding.labels),
        "clusters": finding.clusters,
        "boundaries": [
            {"clusters": [at + 1 for at in each.pair], "strength": each.strength, "real": each.real}
            for each in finding.boundaries
        ],
        "doubts": finding.doubts,
        "agreement": finding.agreement,
        "islands": finding.islands,
    }


def _about(finding: ClusterFinding, cluster: Cluster) -> dict[str, Any]:
    share, at = cluster.size / finding.total_rows, cluster.number - 1
    about = {"cluster": cluster.number, "size": cluster.size, "share": share}
    more: dict[str, Any] = {"name": cluster.name or None}
    if finding.are_segments:
        more["no_gap_to"] = "; ".join(map(str, cluster.no_gap_to)) or None
    if isinstance(finding.agreement, ClassAgreement):
        commonest = finding.agreement.commonest(at)
        more["commonest_class"], more["class_share"] = commonest or (None, None)
    elif isinstance(finding.agreement, AmountAgreement):
        more["target_mean"] = float(finding.agreement.means[at])
    return about | more
