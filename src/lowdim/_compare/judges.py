"""The predictors that judge a reduction.

Ours weigh every class alike, as the balanced accuracy that scores them does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median_low, mode
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from lowdim._compare.options import named
from lowdim._compare.problem import Problem
from lowdim._compare.record import BOOSTED_TREES
from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.types import Array, Matrix
from lowdim._predictors import Predictor
from lowdim._predictors.foreign import Foreign
from lowdim._predictors.linear import LOG_PENALTIES, fit_least_squares, fit_ridge, predict_ridge
from lowdim._predictors.svm import KERNELS, fit_svms
from lowdim._predictors.voters import Voters
from lowdim._trees.boosting import fit_boosted_trees

SVM_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Judge:
    """A way to predict, with the settings that the search tries, the simplest first."""

    name: str
    fit: Callable[[Matrix, Array, int, Any, int], Predictor]
    """From training rows, their targets, the number of classes, a setting and a seed."""
    predict: Callable[[Matrix, Array, Matrix, Sequence[Any]], Array] | None = None
    """From training rows, their targets, queries and settings: one line for each setting."""
    parameter: str = ""
    settings: Sequence[Any] = (None,)
    most_rows: int | None = None
    most_search_rows: int | None = None
    most_classes: int | None = None
    has_equation: bool = False
    is_foreign: bool = False

    def usual_setting(self, chosen: Sequence[Any]) -> Any:
        """Of those that the folds chose."""
        if not chosen:
            return self.settings[0]
        return mode(chosen) if isinstance(chosen[0], str) else median_low(chosen)


def _predict_knn(X: Matrix, y: Array, queries: Matrix, sizes: Sequence[int]) -> Array:
    return Voters(X, y, int(y.max()) + 1, max(sizes)).predict_each(queries, sizes)


def _predict_svm(X: Matrix, y: Array, queries: Matrix, kernels: Sequence[str]) -> Array:
    return np.array([one.predict(queries) for one in fit_svms(X, y, int(y.max()) + 1, kernels)])


KNN = Judge(
    "knn",
    fit=lambda X, y, classes, k, seed: Voters(X, y, classes, k),
    predict=_predict_knn,
    parameter="k",
    settings=range(1, 21),
)
SVM = Judge(
    "svm",
    fit=lambda X, y, classes, kernel, seed: fit_svms(X, y, classes, [kernel])[0],
    predict=_predict_svm,
    parameter="kernel",
    settings=KERNELS,
    most_rows=SVM_ROWS,
    most_search_rows=600,
    most_classes=100,
    has_equation=True,
)
OLS = Judge("ols", fit=lambda X, y, *_: fit_least_squares(X, y), has_equation=True)
RIDGE = Judge(
    "ridge",
    fit=lambda X, y, _, penalty, seed: fit_ridge(X, y, penalty),
    predict=predict_ridge,
    parameter="log penalty",
    settings=LOG_PENALTIES,
    most_search_rows=2_000,
    has_equation=True,
)
TREES = Judge(
    BOOSTED_TREES,
    fit=lambda X, y, classes, _, seed: fit_boosted_trees(X, y, classes, seed=seed),
    most_classes=100,
)

# Of judges that tie, the earlier is recommended, so the plainest come first.
_JUDGES = {"classify": (SVM, KNN, TREES), "regress": (OLS, RIDGE, TREES)}


def plan_judges(problem: Problem, models: Any) -> tuple[list[Judge], list[Note]]:
    known = {judge.name: judge for judge in _JUDGES[problem.task]}
    asked = known if models is None else named(models, known, "models")
    judges, notes = [], []
    for name, model in asked.items():
        if not isinstance(model, Judge):
            judges.append(_foreign(name, model, problem))
        elif len(problem.classes) <= (model.most_classes or np.inf):
            judges.append(model if name == model.name else replace(model, name=name))
        else:
            message = (
                f"Left out the model {name}: with over {model.most_classes} classes it would take "
                "too much time and memory."
            )
            notes.append(Note("model-skipped", message))
    if not judges:
        raise InputError(f"{notes[0].message} Add knn to the models.")
    return judges, notes


def seeded_copy(estimator: Any, seed: int) -> Any:
    copy = clone(estimator)
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(unseeded, seed))


def _foreign(name: str, model: Any, problem: Problem) -> Judge:
    needed = ("get_params", "fit", "predict", "__sklearn_tags__")
    kind = "classifier" if problem.classes else "regressor"
    is_estimator = not isinstance(model, type) and all(hasattr(model, one) for one in needed)
    if not is_estimator or (is_regressor if problem.classes else is_classifier)(model):
        holds = "classes" if problem.classes else "amounts"
        raise InputError(
            f"{model!r} cannot predict {problem.target.name}, which is taken for {holds}. Give "
            f"`models` an instance of a scikit-learn {kind}, or set `task`."
        )
    # scikit-learn takes fractions for amounts.
    has_fractions = any(isinstance(label, float) and label % 1 for label in problem.labels)
    labels = np.array(problem.classes if has_fractions else problem.labels)
    return Judge(name, partial(_fit_foreign, model, labels), is_foreign=True)


def _fit_foreign(
    model: Any, labels: Array, X: Matrix, y: Array, classes: int, setting: None, seed: int
) -> Foreign:
    fitted = seeded_copy(model, seed)
    fitted.fit(X.copy(), labels[y] if classes else y)
    return Foreign(fitted, X.shape[1], labels)
