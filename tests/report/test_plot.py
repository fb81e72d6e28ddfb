"""The figures of `lowdim.plot` show the right numbers, and say what they need."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from trade_tables import mixtures

import lowdim
from lowdim import plot
from lowdim._paper.render import draw
from lowdim.plot._clusters import cluster_map
from lowdim.plot._columns import cluster_column
from lowdim.plot._components import outliers

FIGURES = {
    "pca": "embedding noise_test scree variance_kept biplot loadings outliers "
    "histograms class_counts pairs missing_cells",
    "kernel_map": "drivers",
    "searched": "recall_by_dimensions",
    "clustered": "cluster_agreement",
    "pictures": "component_images reconstructions sample_images",
    "selection": "correlations relevance features_against_target target_in_3d",
    "comparison": "scores search_curve confusion_matrix",
    "calibration": "spectra loading_curves vip predicted",
    "mixed": "variable_shares",
}
CASES = [(kind, name) for kind, names in FIGURES.items() for name in names.split()]


@pytest.fixture
def searched(blobs):
    return lowdim.reduce(blobs, k=3, target="kind", id="id", metric="cosine")


@pytest.fixture(scope="module")
def calibration():
    return lowdim.reduce(mixtures(), method="pls", target="y", spectra="snv")


@pytest.fixture
def mixed(blobs):
    return lowdim.reduce(blobs, id="id", scale="mixed")


def test_the_public_names_are_these():
    assert plot.__all__ == sorted(name for _, name in CASES)


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_each_figure_is_valid_and_refuses_other_objects(request, kind, name):
    figure = getattr(plot, name)(request.getfixturevalue(kind))
    assert figure.data
    assert figure.layout.title.text
    with pytest.raises(lowdim.InputError, match="lowdim"):
        getattr(plot, name)("table.csv")


@pytest.mark.parametrize(("kind", "name"), [case for case in CASES if case[1] != "target_in_3d"])
def test_each_flat_figure_can_be_drawn_for_print(request, monkeypatch, kind, name):
    monkeypatch.setattr(plot._figures, "_finish", lambda spec: spec)
    spec = getattr(plot, name)(request.getfixturevalue(kind))
    panels = draw(Figure(), spec)[0]
    assert sum(len(panel.traces) for panel in panels) == len(spec["data"])
    # The table has no missing cells to draw.
    is_drawn = [bool(panel.dots or panel.axes.has_data()) for panel in panels]
    assert set(is_drawn) == {name != "missing_cells"}


def test_the_map_shows_each_class_at_its_reduced_rows(pca):
    beech = plot.embedding(pca, dimensions=3).data[1]
    assert beech.name == "beech"
    np.testing.assert_allclose(beech.z, pca.reduced["pc3"][40:80])


def test_the_map_takes_its_colour_from_any_column(pca, blobs):
    np.testing.assert_allclose(
        plot.embedding(pca, color="echo").data[0].marker.color, blobs["echo"]
    )
    with pytest.raises(lowdim.InputError, match="no column named 'ecco'"):
        plot.embedding(pca, color="ecco")


def test_the_cut_lies_at_the_variance_kept(pca):
    cut = plot.variance_kept(pca).data[1]
    assert (cut.x[0], cut.y[0]) == pytest.approx((3, pca.quality["variance_kept"]))


def test_histograms_count_every_row(blobs):
    table = lowdim.read(blobs, id="id")
    assert [sum(bars.y) for bars in plot.histograms(table).data] == [120] * 4


def test_one_column_needs_no_list(pca):
    assert plot.histograms(pca, columns="echo") == plot.histograms(pca, columns=["echo"])


def test_a_confusion_matrix_has_the_true_class_down():
    figure = plot.confusion_matrix([[3, 1], [0, 6]], labels=["no", "yes"])
    assert figure.layout.yaxis.title.text == "True class"
    assert list(figure.data[0].text[0]) == ["3<br>75%", "1<br>25%"]


def test_a_band_spans_one_standard_deviation():
    curve = {"parameter": "k", "values": [1, 2], "train": [1.0, 0.9], "train_sd": [0.0, 0.0]}
    figure = plot.search_curve(curve | {"test": [0.7, 0.8], "test_sd": [0.1, 0.05]})
    np.testing.assert_allclose(figure.data[2].y, [0.8, 0.85, 0.75, 0.6])


def test_a_figure_of_another_method_names_the_right_one(selection):
    with pytest.raises(lowdim.InputError, match='method="pca"'):
        plot.scree(selection)


@pytest.mark.parametrize(("count", "named"), [(13, 13), (70, 60)])
def test_a_map_of_many_classes_has_a_key_to_the_largest(count, named):
    kinds = np.repeat([f"kind {at}" for at in range(count)], 2 + np.arange(count) // 10)
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(len(kinds), 3)))
    figure = plot.embedding(lowdim.reduce(frame.with_columns(kind=kinds), k=2, target="kind"))
    keys = {trace.name for trace in figure.data if trace.showlegend}
    assert keys == {f"kind {at}" for at in range(count - named, count)}
    assert sum(len(trace.x) for trace in figure.data) == len(kinds)
    assert ("the largest 60 of 70" in figure.layout.legend.title.text) == (count > named)


def test_the_numbers_of_a_cluster_map_stand_clear_and_point_at_their_own(clustered):
    record = clustered._record
    notes = cluster_map(record, cluster_column(record))["layout"]["annotations"]
    places, labels = record.reduced, record.clusters.labels
    assert len(notes) == labels.max() + 1 > 1
    for note in notes:
        gaps = np.linalg.norm((places - [note["ax"], note["ay"]]) / np.ptp(places, axis=0), axis=1)
        assert 0.035 < gaps.min() < 0.1
        row = np.linalg.norm(places - [note["x"], note["y"]], axis=1).argmin()
        assert note["text"] == f"<b>{labels[row] + 1}</b>"


def test_unusual_rows_stand_among_the_others_and_a_far_limit_is_left_out():
    X = np.random.default_rng(0).normal(size=(200, 4))
    X[7, 0] = 90
    record = lowdim.reduce(X, k=2)._record
    found = record.outliers
    spec = outliers(record, found)
    others, unusual = spec["data"]
    assert len(others["x"]) == 199 and unusual["text"] == ["Row 8"]
    assert "log" in (spec["layout"]["xaxis"].get("type"), spec["layout"]["yaxis"].get("type"))
    assert found.t2_limit in [line["x0"] for line in spec["layout"]["shapes"]]
    assert not outliers(record, replace(found, t2_limit=1e9, residual_limit=1e9))["layout"][
        "shapes"
    ]
