"""Correlation selection, then least squares, on the Boston housing table (Khan and Pal)."""

import polars as pl
from common import SEED, Study, equation
from mlxtend.data import boston_housing_data
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

import lowdim

FEATURES = [
    "CRIM", "ZN", "INDUS", "CHAS", "NOX", "RM", "AGE", "DIS", "RAD", "TAX", "PTRATIO", "B", "LSTAT",
]  # fmt: skip
# The chapter asks for 0.7, which RM (0.695) reaches only once it is rounded.
THRESHOLD = 0.69
MAX_COLLINEARITY = 0.74
CORRELATIONS = {
    ("RM", "MEDV"): "0.70",
    ("LSTAT", "MEDV"): "-0.74",
    ("RAD", "TAX"): "0.91",
    ("DIS", "AGE"): "-0.75",
}
MEASURES = {"rmse": root_mean_squared_error, "r2": r2_score, "mae": mean_absolute_error}
PUBLISHED = {
    "train": {"rmse": "0.60", "r2": "0.65", "mae": "0.43"},
    "test": {"rmse": "0.59", "r2": "0.60", "mae": "0.44"},
}


def fit_as_published(houses, features):
    """The chapter standardises all rows, and only then holds out 30% of them."""
    scaled = houses.select((pl.all() - pl.all().mean()) / pl.all().std(ddof=0))
    X, X_test, y, y_test = train_test_split(
        scaled[features].to_numpy(), scaled["MEDV"].to_numpy(), test_size=0.3, random_state=SEED
    )
    return LinearRegression().fit(X, y), {"train": (X, y), "test": (X_test, y_test)}


def run():
    X, prices = boston_housing_data()
    houses = pl.DataFrame(X, schema=FEATURES).with_columns(MEDV=prices)
    study = Study("boston")
    for pair, published in CORRELATIONS.items():
        ours = houses.select(pl.corr(*pair)).item()
        study.add(f"r of {pair[0]} and {pair[1]}", published=published, ours=ours)

    selection = lowdim.reduce(
        houses, target="MEDV", method="corr", threshold=THRESHOLD, max_collinearity=MAX_COLLINEARITY
    )
    kept = [name for name in FEATURES if name in selection.reduced.columns]
    model, sides = fit_as_published(houses, kept)
    coefficients = dict(zip(kept, model.coef_, strict=True))
    # RM falls either side of the threshold from fold to fold, so the folds ask for a count.
    selector = lowdim.CorrelationSelector(k=len(kept), max_collinearity=MAX_COLLINEARITY)
    comparison = lowdim.compare(houses, target="MEDV", methods={"best two": selector}, models="ols")
    (honest,) = comparison.candidates

    picked = ", ".join(sorted(feature.name for feature in honest.picked))
    study.add("Kept", published="LSTAT, RM", ours=", ".join(sorted(kept)), honest=picked)
    study.add("Coefficient of LSTAT", published="-0.52", ours=coefficients["LSTAT"])
    study.add("Coefficient of RM", published="0.38", ours=coefficients["RM"])
    study.add("Intercept", published="0.01", ours=model.intercept_)
    for side, (rows, truth) in sides.items():
        for name, measure in MEASURES.items():
            unit = 1 if name == "r2" else prices.std()
            study.add(
                f"{side.capitalize()} {name.upper()}",
                published=PUBLISHED[side][name],
                ours=measure(truth, model.predict(rows)),
                honest=getattr(honest, side).scores[name] / unit,
            )
    full, full_sides = fit_as_published(houses, FEATURES)
    full_score = full.score(*full_sides["test"])
    study.add("Test R2, all features", ours=full_score, honest=comparison.baseline.score)

    study.remarks = [
        "Errors are in standard deviations of MEDV.",
        f"Standardised: {equation('MEDV', model.intercept_, coefficients)}",
        f"In $1,000s:   {equation(**vars(honest.equations[0]))}",
        "Column B assumes that a town's share of Black residents bears on its prices. It is here "
        "only to repeat the study, and the selection drops it; do not build on it.",
    ]
    study.figures = {
        "histograms": lowdim.plot.histograms(selection),
        "correlations": lowdim.plot.correlations(selection),
        "features-against-target": lowdim.plot.features_against_target(selection),
        "target-in-3d": lowdim.plot.target_in_3d(selection),
    }
    return study


if __name__ == "__main__":
    run().show()
