"""Save one small model for each method, beside what it makes of a few new rows.

Every later version must open these files, so one that exists is never written again. Run this
after adding a method or raising the format version.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.decomposition import PCA

import lowdim
from lowdim._methods import METHODS
from lowdim._model.migrations import FORMAT_VERSION


def plants(rows, seed):
    """Three kinds of plant, with mixed units, a category and missing cells."""
    rng = np.random.default_rng(seed)
    kind = np.arange(rows) % 3
    sizes = (rng.normal(5, 1, (rows, 4)) + np.outer(kind, [2, -1, 1, 0])) * [1, 10, 100, 0.1]
    sizes[::7, 1] = np.nan
    frame = pl.DataFrame(sizes.round(3), schema=["height", "width", "mass", "acidity"])
    return frame.fill_nan(None).with_columns(
        soil=pl.Series(rng.choice(["clay", "sand"], rows)),
        kind=pl.Series(np.array(["fern", "moss", "reed"])[kind]),
    )


# One for each predictor that a file can hold, and each stand-in for a method.
PREDICTING = {
    "predict-knn": {"target": "kind", "pick": "all:6:knn"},
    "predict-svm": {"target": "kind", "pick": "pca:2:svm"},
    "predict-trees": {"target": "kind", "pick": "corr:2:trees"},
    "predict-ridge": {"target": "mass", "methods": {"own": PCA(2)}, "pick": "own:2:ridge"},
}


def save_predicting(folder, new_rows):
    for name, options in PREDICTING.items():
        if not (path := folder / f"{name}.lowdim").exists():
            options = {"methods": "corr", "k": 1, "encode": True} | options
            model = lowdim.compare(plants(45, seed=0), **options).model
            lowdim.save(model, path)
            expected = model.transform(new_rows).round(6).tolist()
            path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
            predicted = pl.DataFrame({"prediction": model.predict(new_rows).tolist()})
            predicted.write_csv(path.with_suffix(".csv"))


def main():
    folder = Path(__file__).parent / f"format{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    new_rows = folder / "new_rows.csv"
    if not new_rows.exists():
        plants(8, seed=1).write_csv(new_rows)
    save_predicting(folder, new_rows)
    for method in METHODS:
        path = folder / f"{method}.lowdim"
        if not path.exists():
            result = lowdim.reduce(
                plants(45, seed=0), method=method, k=2, target="kind", encode=True
            )
            lowdim.save(result.model, path)
            expected = result.model.transform(new_rows).round(6).tolist()
            path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
