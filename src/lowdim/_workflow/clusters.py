"""Cluster the prepared rows: when asked to, and to judge a map."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from lowdim._core.notes import Note
from lowdim._core.options import ClusterCount
from lowdim._core.table import Table
from lowdim._core.types import Array, Matrix
from lowdim._findings.agreement import find_agreement
from lowdim._findings.anonymous import is_anonymous
from lowdim._findings.clusters import ClusterFinding, describe_clusters
from lowdim._findings.islands import false_islands
from lowdim._findings.noise import group_test
from lowdim._findings.record import Reduction
from lowdim._linalg.moments import column_scatter
from lowdim._model.model import FittedModel
from lowdim._model.reducer import Reducer
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.survey import Survey
from lowdim._tables.pieces.passes import Passes

if TYPE_CHECKING:
    from lowdim._clusters.assigner import Assigner
    from lowdim._clusters.find import Clustering

_FEWEST_JUDGED_ROWS = 30


@dataclass(frozen=True, eq=False)
class ClusterFit:
    found: Clustering
    """Of the survey's sample."""
    sizes: Array
    """Among all rows."""
    count: ClusterCount
    metric: str
    seed: int

    def numbers(self, sample: Table) -> Array:
        """What the model would assign to the survey's sample."""
        return self.found.labels + 1

    def added_to(self, model: FittedModel) -> FittedModel:
        from lowdim._estimators.clusters import Clusters

        estimator = Clusters(self.count, metric=self.metric, random_state=self.seed)
        return replace(model, clusters=estimator._keep(self.found))


def fit_clusters(
    passes: Passes,
    survey: Survey,
    model: FittedModel,
    prepared: Matrix,
    count: ClusterCount,
    metric: str,
) -> ClusterFit:
    """Cluster the sample. If there are more rows, count them all, so that 1 is the largest."""
    fit = _cluster(prepared, model.reducer, count, metric, survey.plan.seed)
    if survey.is_whole:
        return fit
    count_piece = partial(_count_piece, model.preparation, fit.found.assigner)
    sizes = passes.merged("Finding clusters", count_piece, add)
    return replace(fit, found=fit.found.ordered_by(sizes), sizes=np.sort(sizes)[::-1])


def with_clusters(record: Reduction, fit: ClusterFit) -> Reduction:
    """The record with the finding on its clusters, which for a map is also its test."""
    table, found, is_map = record.table, fit.found, record.method.kind.is_map
    labels, prepared, preparation = found.labels, record.prepared, record.preparation
    clouds, agreement, islands = found.assigner.centre_groups, None, None
    if record.target and len(fit.sizes) > 1:
        agreement = find_agreement(table, record.target, labels)
    if is_map:
        names = preparation.sources
        islands = false_islands(record.reduced, found.groups, labels, prepared, names, fit.seed)
    described = replace(table, other_columns=table.other_columns.drop(record.dropped))
    finding = ClusterFinding(
        labels,
        describe_clusters(described, prepared, labels, fit.sizes, clouds, preparation, fit.seed),
        found.boundaries,
        found.supported,
        apart=float(1 - np.bincount(found.groups).max() / len(labels)),
        nearest_miss=found.nearest_miss,
        doubts=found.doubts,
        are_segments=fit.count != "auto",
        of_map=is_map,
        anonymous=is_anonymous(table),
        agreement=agreement,
        islands=islands,
    )
    test = group_test(prepared, finding, fit.metric, fit.seed) if is_map else record.noise_test
    notes = record.notes + _notes(record, fit) if record.model.clusters else record.notes
    return replace(record, clusters=finding, noise_test=test, notes=notes)


def with_map_verdict(record: Reduction) -> Reduction:
    """A map's record with the clusters that its data supports, unless it has clusters already."""
    X, parameters = record.prepared, record.parameters
    if record.clusters or X.shape[0] < _FEWEST_JUDGED_ROWS or not column_scatter(X)[1].any():
        return record
    metric = parameters.get("metric", "euclidean")
    return with_clusters(
        record, _cluster(X, record.model.reducer, "auto", metric, parameters["seed"])
    )


def _cluster(
    X: Matrix, reducer: Reducer, count: ClusterCount, metric: str, seed: int
) -> ClusterFit:
    from lowdim._clusters.find import find_clusters

    own = "cosine" if metric == "cosine" else "euclidean"
    # Neighbours by another metric, or in a few components, are not those of the rows.
    lead_in = reducer.parameters.get("pca_dims", 0)
    is_shared = own == metric and not 0 < lead_in < reducer.method.lead_in
    neighbors = reducer.estimator._nearest_rows() if is_shared else None
    found = find_clusters(X, neighbors, count=count, metric=own, seed=seed)
    return ClusterFit(found, np.bincount(found.labels), count, own, seed)


def _count_piece(preparation: Preparation, assigner: Assigner, table: Table) -> Array:
    labels = assigner.assign(preparation.transform(table))
    return np.bincount(labels, minlength=len(assigner.centres))


def _notes(record: Reduction, fit: ClusterFit) -> list[Note]:
    notes, sampled = [], len(fit.found.labels)
    if sampled < record.total_rows:
        message = (
            f"Found the clusters and their markers in a random sample of {sampled:,} rows, then "
            f"assigned and counted all {record.total_rows:,}."
        )
        notes.append(Note("clusters-on-sample", message))
    if (name := record.model.cluster_name) != "cluster":
        message = f"A kept column is called cluster, so the clusters are in {name}."
        notes.append(Note("cluster-column-renamed", message, "--drop cluster"))
    return notes
