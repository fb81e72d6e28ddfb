"""The public figures. Each checks its arguments and wraps the drawing that the report uses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lowdim._compare.record import Candidate
from lowdim._findings.agreement import ClassAgreement
from lowdim._findings.noise import ParallelAnalysis
from lowdim._findings.record import Reduction
from lowdim.plot import _arguments as take
from lowdim.plot import (
    _calibration,
    _clusters,
    _comparison,
    _components,
    _data,
    _factors,
    _images,
    _points,
    _selection,
    _spectra,
)
from lowdim.plot._columns import (
    cluster_column,
    leading_features,
    map_axes,
    named_column,
    table_of,
    target_column,
)
from lowdim.plot._style import TEMPLATE, Spec

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def embedding(result: Any, *, color: str | None = None, dimensions: int | None = None) -> Figure:
    """The map: one point for each row, or for a sample of 100,000.

    `color` names any column of the table, or `cluster`. It defaults to the target, or else to the
    clusters that were asked for. `dimensions` is 2 or 3; it defaults to 3 for a t-SNE, UMAP,
    Isomap or kernel PCA made in three, and otherwise to 2.
    """
    record = take.any_record(take.tested(result) if color == "cluster" else result)
    take.needed(map_axes(record)[1] or None, take.KEEPS_A_COLUMN)
    colouring = target_column(record) if color is None else named_column(record, color)
    if colouring is None and isinstance(record, Reduction) and record.model.clusters:
        colouring = cluster_column(record)
    return _finish(_points.embedding(record, colouring, dimensions))


def drivers(result: Any) -> Figure:
    """The columns that a map follows most: those that a row's neighbours on it predict best.

    If it follows none beyond chance, the title says so, above the columns that come nearest.
    """
    what = "a t-SNE, UMAP, Isomap, kernel PCA or LDA map of 12 or more rows"
    what += ", and not of pictures or distances"
    return _finish(_components.drivers(take.needed(take.reduction(result).best_predicted, what)))


def noise_test(result: Any) -> Figure:
    """A PCA's components against noise, or the gaps between a map's clusters."""
    record = take.reduction(take.tested(result))
    if isinstance(record.noise_test, ParallelAnalysis):
        return _finish(_components.parallel_analysis(record.noise_test))
    return _finish(_clusters.gaps(take.needed(record.clusters, "a PCA or a map, of enough rows")))


def cluster_agreement(result: Any) -> Figure:
    """The rows of each class in each cluster."""
    clusters = take.reduction(take.tested(result)).clusters
    found = clusters.agreement if clusters else None
    by_class = found if isinstance(found, ClassAgreement) else None
    what = "a target of classes, and several clusters: reduce with clusters=, or to a map"
    return _finish(_clusters.agreement(take.needed(by_class, what)))


def scree(result: Any) -> Figure:
    """Each component's share of the variance, with the cut after the kept ones."""
    return _finish(_components.scree(take.components(result)))


def variance_kept(result: Any) -> Figure:
    """The share of the variance kept against the number of dimensions, with the chosen cut."""
    return _finish(_components.variance_kept(take.components(result)))


def recall_by_dimensions(result: Any) -> Figure:
    """The share of a row's nearest rows that the first 2, 4, 8… components keep."""
    quality = take.reduction(result).quality
    what = 'a result of method="pca" or "svd" with a metric, such as metric="cosine"'
    recalls = take.needed(quality.recall_by_dimensions, what)
    return _finish(_components.recall_by_dimensions(recalls, quality.metric))


def biplot(result: Any) -> Figure:
    """The rows on the first two components, with an arrow for each of the strongest columns."""
    components = take.reduction(result).written_axes or take.components(result)
    take.needed(len(components.axes) > 1 or None, "two components: reduce with k=2 or more")
    return _finish(_components.biplot(take.reduction(result), components))


def loadings(result: Any) -> Figure:
    """The loadings of the heaviest columns on the first nine components, or on the factors."""
    if factors := take.reduction(result).factors:
        return _finish(_factors.loadings(factors))
    return _finish(_components.loadings(take.reduction(result), take.components(result)))


def variable_shares(result: Any) -> Figure:
    """Each amount's and each category's share of the first six components."""
    what = 'a PCA with categories: reduce with scale="mixed"'
    return _finish(_factors.variable_shares(take.needed(take.reduction(result).variables, what)))


def spectra(result: Any, *, pretreated: bool = False) -> Figure:
    """Some rows of a result or a comparison against wavelength, with noisy channels shaded."""
    record = take.any_record(result)
    return _finish(_spectra.spectra(record, take.spectra(record), pretreated=pretreated))


def loading_curves(result: Any) -> Figure:
    """The loadings of the first four components or PLS axes against wavelength."""
    record = take.any_record(result)
    axes = record.written_axes if isinstance(record, Reduction) else None
    values = (axes or take.influence(record)).loadings
    names = record.model.reduced_names if record.model else []
    return _finish(_spectra.loadings(take.spectra(record), values, names))


def vip(result: Any) -> Figure:
    """Each column's importance in a PLS: against wavelength for spectra, and otherwise ranked."""
    record = take.any_record(result)
    return _finish(_calibration.vip(take.influence(record), record.spectra))


def predicted(result: Any) -> Figure:
    """Predicted against measured amounts, of a PLS or a comparison."""
    record = take.any_record(result)
    source = record.calibration if isinstance(record, Reduction) else record
    what = 'a target of amounts, and method="pls" or lowdim.compare'
    return _finish(_calibration.predicted(take.needed(source.predicted if source else None, what)))


def outliers(result: Any) -> Figure:
    """The unusual rows of a PCA by T² and residual, beside the others and any limit near them."""
    record = take.reduction(result)
    return _finish(_components.outliers(record, take.needed(record.outliers, take.HAS_COMPONENTS)))


def component_images(result: Any) -> Figure:
    """The leading components of a PCA of pictures, as pictures."""
    parts = take.reduction(result), take.components(result), take.image_shape(result)
    return _finish(_images.component_images(*parts))


def reconstructions(result: Any) -> Figure:
    """Sample pictures above the same ones rebuilt from all kept components and from a quarter."""
    parts = take.reduction(result), take.components(result), take.image_shape(result)
    return _finish(_images.reconstructions(*parts))


def correlations(result: Any) -> Figure:
    """The annotated correlation heat map of a selection's leading features and numeric target."""
    return _finish(_selection.correlations(take.selection(result)))


def relevance(result: Any) -> Figure:
    """A selection's leading features by their tie to the target, the kept ones in colour."""
    take.target(result)
    return _finish(_selection.relevance(take.selection(result)))


def features_against_target(result: Any) -> Figure:
    """One panel for each kept feature of a selection, up to 24, against the target."""
    parts = take.reduction(result), take.selection(result), take.target(result)
    take.needed(parts[0].reduced_names or None, take.KEEPS_A_COLUMN)
    return _finish(_selection.features_against_target(*parts))


def target_in_3d(result: Any) -> Figure:
    """The top two features of a selection against the target, rotatable."""
    record, selection, target = take.reduction(result), take.selection(result), take.target(result)
    take.needed(len(record.reduced_names) > 1 or None, "two kept features: reduce with k=2 or more")
    return _finish(_selection.target_in_3d(record, selection, target))


def scores(comparison: Any) -> Figure:
    """Each method's held-out score against dimensions, beside all columns and chance."""
    return _finish(_comparison.scores(take.comparison(comparison)))


def search_curve(source: Any, *, candidate: Candidate | None = None) -> Figure:
    """Training and held-out score against k or kernel, with one standard deviation either side.

    `source` is a result of `lowdim.compare`, with `candidate` one of its candidates (by default
    the recommended or else the best). For a search of your own, give a mapping of `parameter` to
    its name, and of `values`, `train`, `train_sd`, `test` and `test_sd` to lists.
    """
    if isinstance(source, Mapping):
        return _finish(_comparison.search_curve(take.search_curve(source), "score"))
    search = take.needed(
        take.candidate(source, candidate).search, "a leading k-NN or SVM candidate"
    )
    return _finish(_comparison.search_curve(search, take.comparison(source).metric))


def confusion_matrix(
    source: Any, *, candidate: Candidate | None = None, labels: Sequence[object] | None = None
) -> Figure:
    """Counts, and shares of each true class, with the true class down and the predicted across.

    `source` is a result of `lowdim.compare`, whose held-out rows are shown for `candidate` (by
    default the recommended or else the best), or a square array of counts, named by `labels`.
    """
    of = ""
    if hasattr(source, "_record"):
        candidate = take.candidate(source, candidate)
        test, of = candidate.test, candidate.describe()
        labels = take.comparison(source).classes if labels is None else labels
        source = take.needed(test and test.confusion, "a target of classes")
    return _finish(_comparison.confusion_matrix(*take.confusion(source, labels), of))


def histograms(source: Any, *, columns: Sequence[str] | None = None) -> Figure:
    """A histogram for each of `columns` in a table or a result.

    By default these are a numeric target and every feature, or the leading 15 of more than 40.
    """
    names = _data.histogram_names(take.any_source(source)) if columns is None else columns
    return _finish(_data.histograms(take.numeric_columns(source, names, fewest=1)))


def class_counts(source: Any) -> Figure:
    """The number of rows in each class of the target of a table or a result."""
    target = take.target(source)
    return _finish(_data.class_counts(target, take.needed(target.levels, "a target of classes")))


def pairs(source: Any, *, columns: Sequence[str] | None = None) -> Figure:
    """A scatter plot for each pair of `columns`, by default the four leading features."""
    found = take.any_source(source)
    names = leading_features(found)[: _data.PAIRED_FEATURES] if columns is None else columns
    chosen = take.numeric_columns(source, names, fewest=2)
    return _finish(_data.pairs(table_of(found), chosen, target_column(found)))


def sample_images(source: Any) -> Figure:
    """A grid of pictures drawn at random from a table or a result, each with its class."""
    return _finish(_images.sample_images(take.any_source(source), take.image_shape(source)))


def missing_cells(source: Any) -> Figure:
    """The features of a table or a result with the most missing cells, before any filling."""
    return _finish(_data.missing_cells(table_of(take.any_source(source))))


def _finish(spec: Spec) -> Figure:
    # The report imports this package for its dictionaries alone, and must not wait for Plotly.
    from plotly.graph_objects import Figure

    return Figure(spec["data"], {**spec["layout"], "template": TEMPLATE})
