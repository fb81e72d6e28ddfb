import io
import json
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_series_equal
from scipy import sparse
from sklearn.datasets import load_wine

import lowdim
from lowdim._methods import METHODS
from lowdim._model.migrations import FORMAT_VERSION

MODELS = Path(__file__).parent / "models"
FIXTURES = sorted(MODELS.glob("format*/*.lowdim"))
PCA_MODEL = MODELS / "format1" / "pca.lowdim"
X, y = load_wine(return_X_y=True)


def repacked(tmp_path, change, model=PCA_MODEL):
    with ZipFile(model) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with ZipFile(tmp_path / "changed.lowdim", "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return tmp_path / "changed.lowdim"


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def edit_document(old, new):
    def change(members):
        assert old in members["model.json"]
        members["model.json"] = members["model.json"].replace(old, new)

    return change


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_saved_models_still_open_and_give_what_they_gave(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    reduced = lowdim.load(path).transform(path.with_name("new_rows.csv"))
    # t-SNE places new rows by optimising, which magnifies a processor's own rounding.
    np.testing.assert_allclose(reduced, expected, atol=0.05 if path.stem == "tsne" else 1e-5)


@pytest.mark.parametrize(
    "path", sorted(MODELS.glob("format*/predict-*.lowdim")), ids=lambda path: path.stem
)
def test_a_stored_predictor_still_gives_its_predictions(path):
    predicted = pl.Series(lowdim.load(path).predict(path.with_name("new_rows.csv")).tolist())
    assert_series_equal(
        predicted, pl.read_csv(path.with_suffix(".csv")).to_series(), check_names=False
    )


def test_every_format_and_method_has_a_fixture():
    assert {path.parent.name for path in FIXTURES} == {
        f"format{version + 1}" for version in range(FORMAT_VERSION)
    }
    assert {path.stem for path in FIXTURES} >= set(METHODS)


def test_a_renamed_attribute_is_still_filled_from_an_old_file(monkeypatch):
    path = MODELS / "format1" / "tsne.lowdim"
    points = lowdim.load(path)._fitted.reducer.estimator._points
    renamed = replace(lowdim.TSNE._state["_points"], attribute="_rows")
    monkeypatch.setattr(lowdim.TSNE, "_state", lowdim.TSNE._state | {"_points": renamed})
    monkeypatch.setattr(lowdim.TSNE, "_points", property(lambda self: self._rows), raising=False)
    np.testing.assert_array_equal(
        vars(lowdim.load(path)._fitted.reducer.estimator)["_rows"], points
    )
    test_saved_models_still_open_and_give_what_they_gave(path)


def array_nodes(node):
    if isinstance(node, dict) and node.get("type") == "array":
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from array_nodes(child)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_an_array_that_disagrees_with_the_rest_is_refused_or_unused(path, tmp_path):
    """Each array in turn is cut or put out of range, with the document changed to match."""
    new_rows = path.with_name("new_rows.csv")

    def answers(model):
        predicts = path.stem.startswith("predict")
        return model.transform(new_rows), model.predict(new_rows) if predicts else None

    expected = answers(lowdim.load(path))
    with ZipFile(path) as archive:
        count = len(list(array_nodes(json.loads(archive.read("model.json")))))

    def tamper(position, change, members):
        document = json.loads(members["model.json"])
        node = list(array_nodes(document))[position]
        array = change(np.load(io.BytesIO(members[node["file"]])))
        node["shape"] = list(array.shape)
        members.update({"model.json": json.dumps(document), node["file"]: npy(array)})

    def out_of_range(array):
        return array + 10**6 if array.dtype.kind == "i" else array[:, None]

    refused = 0
    for position, change in product(range(count), [lambda array: array[..., :-1], out_of_range]):
        try:
            model = lowdim.load(repacked(tmp_path, partial(tamper, position, change), path))
        except lowdim.InputError:
            refused += 1
        else:
            np.testing.assert_equal(answers(model), expected)
    assert refused > count


@pytest.mark.parametrize("method", METHODS)
def test_an_estimator_comes_back_whole(method, tmp_path):
    frame = pd.DataFrame(X / X.std(axis=0)).add_prefix("x")
    estimator = METHODS[method].estimator_class()().fit(frame[::2], y[::2].astype(str))
    lowdim.save(estimator, tmp_path / "e.lowdim")
    loaded = lowdim.load(tmp_path / "e.lowdim")
    assert type(loaded) is type(estimator)
    assert loaded.get_params() == estimator.get_params()
    np.testing.assert_array_equal(loaded.transform(frame[1::2]), estimator.transform(frame[1::2]))


def test_sparse_training_rows_survive(tmp_path):
    rows = sparse.csr_array(X)
    estimator = lowdim.KernelPCA(2, kernel="cosine").fit(rows)
    lowdim.save(estimator, tmp_path / "e.lowdim")
    loaded = lowdim.load(tmp_path / "e.lowdim")
    np.testing.assert_array_equal(loaded.transform(rows), estimator.transform(rows))


def test_the_file_names_no_module_and_is_the_same_each_time(tmp_path):
    for name in ("a", "b"):
        lowdim.save(lowdim.reduce(X).model, tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert b"lowdim._" not in (tmp_path / "a").read_bytes()


@pytest.mark.parametrize("thing", [lowdim.PCA(), np.eye(2), None])
def test_what_cannot_be_saved_leaves_the_old_file(thing, tmp_path):
    (tmp_path / "m").write_text("old")
    with pytest.raises(lowdim.InputError, match=r"not fitted|Cannot save"):
        lowdim.save(thing, tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (edit_document(b'"format_version": 1', b'"format_version": 99'), "Upgrade lowdim"),
        (edit_document(b'"method": "pca"', b'"method": "collections.Counter"'), "damaged"),
        (edit_document(b'"height", ', b""), "disagrees with the rest"),
        (edit_document(b'"height", "width"', b'"width", "width"'), "name repeats"),
        (edit_document(b'"na": []', b'"na": null'), "wrong type"),
        (lambda members: members.pop("arrays/0.npy"), "damaged"),
        (lambda members: members.pop("model.json"), "not a lowdim model"),
        (lambda members: members.update({"arrays/0.npy": npy(np.ones(3))}), "shape"),
        (lambda members: members.update({"arrays/0.npy": npy(np.array([{}]))}), "damaged"),
        (lambda members: members.update(padding=bytes(20_000_000)), "beyond the limits"),
    ],
)
def test_a_changed_file_is_refused(change, message, tmp_path):
    with pytest.raises(lowdim.InputError, match=message):
        lowdim.load(repacked(tmp_path, change))


def test_a_cut_or_corrupted_file_is_refused_or_unharmed(tmp_path):
    whole, path = PCA_MODEL.read_bytes(), tmp_path / "m"
    lowdim.save(lowdim.load(PCA_MODEL), tmp_path / "intact")
    refused = 0
    for at in range(0, len(whole), 97):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]):
            path.write_bytes(content)
            try:
                model = lowdim.load(path)
            except lowdim.InputError:
                refused += 1
            else:
                lowdim.save(model, path)
                assert path.read_bytes() == (tmp_path / "intact").read_bytes()
    assert refused > len(whole) // 97
