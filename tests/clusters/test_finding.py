"""What `--clusters` and a map's verdict write and say."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import mannwhitneyu
from sklearn.metrics import adjusted_rand_score

import lowdim
from lowdim._cli.app import run
from lowdim._findings.agreement import ClassAgreement
from lowdim._report.page import render

TRUTH = np.repeat([2, 1, 0], [40, 80, 120])


@pytest.fixture(scope="module")
def shops():
    """The second largest group spends more, and the smallest is young and in the north."""
    random = np.random.default_rng(0)
    noise = random.normal(size=(3, len(TRUTH)))
    return pl.DataFrame(
        {
            "id": [f"s{row}" for row in range(len(TRUTH))],
            "kind": np.array(["plain", "rich", "young"])[TRUTH],
            "region": np.where(TRUTH == 2, "=north", random.choice(["south", "west"], len(TRUTH))),
            "spend": 1000 + 100 * (noise[0] + 12 * (TRUTH == 1)),
            "age": 50 + 2 * (noise[1] - 12 * (TRUTH == 2)),
            "visits": 10 + noise[2],
        }
    )


def reduce(frame, **options):
    return lowdim.reduce(frame, **{"id": "id", "target": "kind", "clusters": "auto"} | options)


@pytest.mark.parametrize("method", ["pca", "tsne", "lda", "corr"])
def test_any_method_gives_the_same_last_column(shops, method):
    result = reduce(shops, method=method, k=1)
    assert result.reduced.columns[-1] == "cluster"
    np.testing.assert_array_equal(result.reduced["cluster"], TRUTH + 1)
    np.testing.assert_array_equal(result.model.assign(shops[::-7]), TRUTH[::-7] + 1)
    assert result.model.transform(shops).shape == (len(shops), 1)


def test_markers_are_in_the_users_units_with_cliffs_delta(shops):
    gappy = shops.with_columns(pl.when(pl.int_range(pl.len()) != 50).then("spend").alias("spend"))
    result = reduce(gappy, impute="median")
    table, labels = result.clusters, result.reduced["cluster"]
    first = table.filter(cluster=2).row(0, named=True)
    inside, outside = (
        gappy.filter(own)["spend"].drop_nulls() for own in (labels == 2, labels != 2)
    )
    assert (first["column"], first["commonest_class"]) == ("spend", "rich")
    assert first["name"].startswith("high spend")
    assert (first["mean"], first["median_elsewhere"]) == pytest.approx(
        (inside.mean(), outside.median())
    )
    age = table.filter(cluster=1, column="age")["effect"].item()
    own, rest = shops.filter(labels == 1)["age"], shops.filter(labels != 1)["age"]
    assert age == pytest.approx(2 * mannwhitneyu(own, rest).statistic / len(own) / len(rest) - 1)
    north = table.filter(cluster=3, kind="category").row(0, named=True)
    assert (north["value"], north["mean"], north["mean_elsewhere"]) == ("=north", 1, 0)
    assert "visits" not in table["column"]


def test_the_command_writes_says_and_applies_one_finding(shops, tmp_path, capsys):
    shops.write_csv(source := tmp_path / "shops.csv")
    where = [str(source), "--target", "kind", "-o", str(out := tmp_path / "out")]
    assert run(["reduce", *where, "--clusters", "auto"]) == 0
    summary = json.loads((out / "summary.json").read_text())
    (verdict,) = [line for line in summary["headline"] if "3 clusters" in line]
    assert "match kind closely (adjusted Rand index 1.00)" in verdict
    for shown in (capsys.readouterr().out, (out / "report.html").read_text(), str(reduce(shops))):
        assert verdict in shown
    assert [one["size"] for one in summary["clusters"]["clusters"]] == [120, 80, 40]
    assert ",'=north," in (out / "clusters.csv").read_text()
    again = tmp_path / "again.csv"
    assert run(["apply", str(out / "model.lowdim"), str(source), "-o", str(again)]) == 0
    assert again.read_text() == (out / "reduced.csv").read_text()

    assert run(["reduce", *where, "--force", "--no-report"]) == 0
    assert not (out / "clusters.csv").exists()
    assert "cluster" not in pl.read_csv(out / "reduced.csv").columns


@pytest.mark.parametrize(
    ("count", "words"),
    [
        (1, "left in one segment, and hold 3 real clusters"),
        (2, "A real gap parts the 2 segments, but the data holds 3 real clusters"),
        (4, "cut from 3 real clusters: there is no real gap between segments 2 and 3."),
    ],
)
def test_segments_say_which_boundaries_are_real(shops, count, words):
    result = reduce(shops, clusters=count)
    assert result.reduced["cluster"].n_unique() == count
    assert words in repr(result)


def test_segments_of_noise_are_called_cuts():
    result = lowdim.reduce(np.random.default_rng(0).normal(size=(200, 4)), clusters=3)
    assert "3 segments are cuts through one cloud" in repr(result)
    assert result.clusters["no_gap_to"][0] == "2; 3"


@pytest.mark.parametrize("count", [0, -1, 2.5, "many", True])
def test_a_bad_count_is_refused(shops, count):
    with pytest.raises(lowdim.InputError, match="--clusters cannot be"):
        reduce(shops, clusters=count)


def test_the_users_own_column_called_cluster_is_kept(shops):
    as_target = reduce(shops.rename({"kind": "cluster"}), target="cluster", k=1)
    assert as_target.reduced.columns == ["id", "cluster_input", "pc1", "cluster"]
    as_feature = reduce(shops.rename({"age": "cluster"}), method="corr", k=3)
    assert as_feature.reduced["cluster"].equals(shops["age"])
    np.testing.assert_array_equal(as_feature.reduced["cluster_2"], TRUTH + 1)


def test_agreement_is_measured_on_the_rows_that_have_a_target(shops):
    classes = np.where(np.arange(len(TRUTH)) % 4 == 0, 0, TRUTH)
    known = np.arange(len(TRUTH)) % 9 > 0
    frame = shops.with_columns(kind=pl.Series(np.where(known, classes, np.nan)))
    found = reduce(frame)._record.clusters.agreement
    assert found.adjusted_rand == pytest.approx(adjusted_rand_score(classes[known], TRUTH[known]))
    amounts = shops.with_columns(kind=pl.Series(TRUTH + np.resize([0.75, -0.75], len(TRUTH))))
    assert "account for 50% of the variance of kind" in repr(reduce(amounts))


def test_embeddings_are_named_by_words_and_never_by_their_columns():
    random = np.random.default_rng(0)
    X = random.normal(size=(3, 40))[TRUTH] + random.normal(0, 0.5, (len(TRUTH), 40))
    topics = ["Refund", "parcel", "contraseña"]
    texts = [f"Hello, the {topics[group]} {row} please" for row, group in enumerate(TRUTH)]
    frame = pl.DataFrame(X, [f"embedding_{at}" for at in range(40)])
    named = lowdim.reduce(frame.with_columns(text=pl.Series(texts)), clusters="auto").clusters
    assert named["name"].unique(maintain_order=True).to_list() == ["refund", "parcel", "contraseña"]
    assert lowdim.reduce(frame, clusters="auto").clusters["name"].is_null().all()
    reviews = frame.with_columns(text=pl.Series(texts)).with_row_index("id")
    chosen = {"columns": "embedding", "clusters": "auto"}
    assert lowdim.reduce(reviews, **chosen).clusters["name"].equals(named["name"])
    assert lowdim.reduce(reviews, drop="TEXT", **chosen).clusters["name"].is_null().all()


def test_a_word_that_few_rows_hold_does_not_pass_for_the_topic():
    group = np.repeat([0, 1], [300, 200])
    X = np.random.default_rng(0).normal(size=(500, 40)) + 3 * group[:, None] * np.tile([1, -1], 20)
    words = np.where(group, "parcel", np.where(np.arange(500) < 40, "refund", "the"))
    frame = pl.DataFrame(X, [f"embedding_{at}" for at in range(40)])
    frame = frame.with_columns(text=pl.Series([f"{word} {row}" for row, word in enumerate(words)]))
    names = lowdim.reduce(frame, k=2, clusters=2).clusters["name"].unique(maintain_order=True)
    assert names.to_list() == ["mixed, partly refund", "parcel"]


def test_cells_are_named_by_the_genes_that_they_have():
    import anndata

    # The smaller kind lacks 40 genes, and has two of its own that tell less.
    is_large = TRUTH > 0
    X = np.random.default_rng(0).normal(size=(len(TRUTH), 400))
    X[is_large, :40] += 6
    X[~is_large, 40:42] += 2
    X[-1, :40] += 6
    cells = anndata.AnnData(X)
    cells.var_names = [f"{'ABCD'[at % 4]}gene{at}" for at in range(400)]
    cells.obs["louvain"] = np.where(X[:, 0] + X[:, 1] > 6, "0", "1")
    found = lowdim.reduce(cells, k=2, clusters=2).clusters
    names = list(dict.fromkeys(found["name"]))
    assert set(names[1].split(", ")) == {"high Agene40", "high Bgene41"}
    assert names[0].count("high ") == 2 and "louvain" not in names[0]


def test_pictures_are_shown_by_their_mean():
    result = lowdim.reduce("sample:digits", k=2, sample=400, clusters=3)
    assert render(result._record).count('<img src="data:image/png') == 3


def test_wide_sparse_counts_are_marked_by_their_raised_columns():
    rates = np.full((3, 600), 0.2)
    for group in range(3):
        rates[group, 100 * group : 100 * group + 12] = 6
    X = sparse.csr_array(np.random.default_rng(0).poisson(rates[TRUTH]))
    table = lowdim.reduce(X, k=2, scale="counts", clusters="auto").clusters
    assert len(table) == 30
    assert (table["column"].str.slice(3).cast(int) // 100 + 1 == table["cluster"]).all()


@pytest.mark.parametrize("method", ["tsne", "umap", "isomap", "kpca"])
def test_a_map_is_judged_by_its_clusters_and_writes_what_it_did(shops, method, tmp_path):
    reduce(shops, method=method, clusters=None).write(tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text())["noise_test"] == {
        "test": "groups",
        "separation": 0.5,
        "noise_separations": [0.0],
        "groups": 3,
        "real": True,
        "rows": 240,
    }
    assert not (tmp_path / "clusters.csv").exists()
    assert "cluster" not in pl.read_csv(tmp_path / "reduced.csv").columns


def test_islands_of_a_discrete_column_are_called_that():
    random = np.random.default_rng(0)
    coins = pl.DataFrame(random.integers(2, size=(400, 3)), ["a", "b", "c"])
    said = str(lowdim.reduce(coins, method="tsne"))
    assert "Do not trust groups" in said and "only the values of a, b and c." in said
    X = random.normal(size=(400, 2)) + np.repeat([[0], [9]], 200, axis=0)
    frame = pl.DataFrame(X).with_columns(member=random.integers(2, size=400))
    said = str(lowdim.reduce(frame, method="tsne", scale="standard"))
    assert "breaks clusters 1 and 2 into islands that are only the values of member" in said


def test_a_torn_curve_is_called_torn_and_one_cloud_is_not():
    random = np.random.default_rng(0)
    t = random.random(500)
    curve = np.column_stack([np.cos(5 * t), np.sin(5 * t), t])
    torn = lowdim.reduce(curve, method="tsne", perplexity=4)
    assert "no real gap in the data. The map draws islands" in str(torn)
    assert "islands" not in str(lowdim.reduce(random.normal(size=(300, 8)), method="tsne"))


def test_clusters_are_reported_when_no_column_is_kept(shops):
    coin = pl.Series(np.random.default_rng(1).choice(["heads", "tails"], len(shops)))
    result = reduce(shops.with_columns(kind=coin), method="trees")
    page = render(result._record)
    assert "No column is kept." in page and "What sets each apart" in page


def test_one_mixed_cluster_is_not_called_mostly_one_class():
    def verdict(last):
        counts = np.array([[300, 0], [300, 0], [0, 300], [0, 300], last])
        return ClassAgreement("kind", ["a", "b"], counts, 0.45).verdict("cluster")

    assert "each mostly one class" in verdict([95, 5])
    assert "match kind in part" in verdict([50, 50])


def test_stock_phrases_name_an_embeddings_clusters():
    random = np.random.default_rng(0)
    X = random.normal(size=(3, 40))[TRUTH] + random.normal(0, 0.5, (len(TRUTH), 40))
    topics = ["refund", "parcel", "password"]
    texts = [f"About my {topics[group]}, case {row % 9}" for row, group in enumerate(TRUTH)]
    frame = pl.DataFrame(X, [f"embedding_{at}" for at in range(40)])
    named = lowdim.reduce(frame.with_columns(text=pl.Series(texts)), clusters="auto").clusters
    assert named["name"].unique(maintain_order=True).to_list() == topics


def test_islands_of_a_category_are_named_by_its_column():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({"size": random.normal(size=300), "town": random.choice([*"abc"], 300)})
    said = str(lowdim.reduce(frame, method="tsne", encode=True))
    assert "only the values of town." in said


def test_the_clusters_of_a_drifting_series_are_doubted():
    walk = np.random.default_rng(0).normal(size=(1000, 5)).cumsum(axis=0)
    said = repr(lowdim.reduce(walk, k=2, clusters="auto"))
    assert "a drifting series" in said and "are real" not in said


def test_a_verdict_is_hedged_just_where_its_gap_is_near_the_threshold():
    noise = np.random.default_rng(0).normal(size=(200, 6))
    said = []
    for distance in (0, *np.arange(3, 5.1, 0.25), 9):
        X = noise + distance * np.outer(np.arange(200) % 2, np.ones(6)) / np.sqrt(6)
        finding = lowdim.reduce(X, k=2, scale="none", clusters="auto")._record.clusters
        strength = max([finding.nearest_miss, *(each.strength for each in finding.boundaries)])
        said.append(finding.verdict())
        assert ("only just" in said[-1]) == (1.5 < strength < 3.5)
    for words in ("one cluster", "No clusters are proven", "seem to fall into 2", "are real"):
        assert any(words in verdict for verdict in said)
