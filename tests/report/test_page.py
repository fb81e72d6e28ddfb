"""What the page says, and what it holds when a table is too large for it."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import lowdim
from lowdim._core.sampling import affordable_rows
from lowdim._core.wording import percent
from lowdim._report import excerpt
from lowdim._report.page import render


def sections(record):
    return re.findall(r'<section id="([\w-]+)"', render(record))


def test_the_headline_gives_the_answer_first(selection, comparison):
    cancer = lowdim.reduce("sample:cancer")._record
    assert cancer.headline()[0] == "7 of 30 dimensions keep 91% of the variance."
    assert selection._record.headline()[0] == "2 of 3 columns are kept: echo and second."
    assert comparison._record.headline()[0] == "2 of 4 dimensions are enough to predict kind."
    hopeless = replace(comparison._record, recommended=None)
    assert hopeless.headline()[0] == "Nothing predicts kind better than chance."


def test_a_map_shows_its_clusters_unasked(blobs):
    page = render(lowdim.reduce(blobs, method="tsne", id="id")._tested_record)
    assert "3 clusters, and the gaps between them are real" in page
    assert "gaps between them mean little" in page
    assert page.count("<article style=") == 3
    assert "high marker" in page and "kind = beech" in page


def test_the_headline_names_the_columns_that_a_map_follows(kernel_map):
    assert (
        kernel_map._record.headline()[1] == "The map follows marker, second and echo most closely."
    )


def test_a_blend_comes_with_the_smallest_selection_that_does_as_well(comparison):
    record = comparison._record
    selections = [
        replace(record.recommended, title="Correlation selection", selects=True, k=k, score=score)
        for k, score in [(1, 0.7), (2, 1.0), (3, 1.0)]
    ]
    sentence = replace(record, candidates=selections).headline()[-1]
    assert sentence.endswith("correlation selection of 2 scores 100.0%.")


def test_only_sections_that_apply_appear(pca, selection, comparison):
    closing = ["data", "decisions"]
    assert sections(pca._record) == ["map-section", "real", "components", *closing]
    assert sections(selection._record) == ["map-section", "real", "features", *closing]
    assert sections(comparison._record) == ["map-section", "methods", "choice", *closing]


@pytest.mark.parametrize("method", ["pca", "svd", "corr", "chi2", "lda", "kpca"])
def test_sparse_rows_in_one_dimension_get_a_report(method):
    X = sparse.random_array((60, 8), density=0.5, rng=0, format="csr")
    result = lowdim.reduce(X, method=method, k=1, labels=["a", "b"] * 30)
    assert "There is one dimension" in render(result._tested_record)


def test_a_notebook_gets_the_report_in_a_frame(pca):
    frame = pca._repr_html_()
    assert frame.count("<") == 2
    assert pca._record.headline()[0] in frame


def test_a_large_table_is_sampled_and_the_page_says_so(pca, monkeypatch):
    monkeypatch.setattr(excerpt, "MAP_ROWS", 50)
    monkeypatch.setattr(excerpt, "PACKED_BYTES", 1000)
    page = render(pca._record)
    assert "a sample of 50 of the 120 rows" in page
    assert "holds 4 of the 6 columns" in page


@pytest.mark.parametrize(("odd_cell", "stored"), [(1.0, np.uint8), (0.123, np.float32)])
def test_pixels_are_packed_as_bytes_only_if_every_one_fits(pca, odd_cell, stored):
    X = np.random.default_rng(0).integers(256, size=(9000, 64)) / 255
    X[np.setdiff1d(np.arange(9000), affordable_rows(X))[0], 0] = odd_cell
    packed = excerpt.choose_excerpt(replace(pca._record, table=lowdim.read(X)))
    assert packed.values.dtype == stored
    np.testing.assert_allclose(packed.values * packed.step, X, atol=1e-7)


def test_a_share_is_never_rounded_to_all_or_nothing():
    shares = [0, 0.0001, 0.004, 0.914, 0.996, 0.99999, 1]
    assert " ".join(map(percent, shares)) == "0% <0.1% 0.4% 91% 99.6% >99.9% 100%"
