"""Scores of predictions. Classes are numbered from 0."""

import numpy as np

from lowdim._compare.record import Evaluation
from lowdim._core.types import Array

# Every candidate has two matrices, which grow with the square of this.
_MOST_CONFUSED_CLASSES = 200


def balanced_accuracy(truth: Array, predicted: Array) -> Array:
    """The mean recall of the classes in `truth`, for each line of `predicted`."""
    counts = np.bincount(truth)
    recalled = (predicted == truth) @ (1 / counts[truth])
    # Rounding makes equal scores tie, whatever the order of their sums.
    return np.asarray(np.round(recalled / np.count_nonzero(counts), 12))


def r2(truth: Array, predicted: Array, variance: float) -> Array:
    """For each line of `predicted`."""
    return np.asarray(1 - np.mean((truth - predicted) ** 2, axis=-1) / variance)


def evaluate_numbers(truth: Array, predicted: Array, variance: float | None = None) -> Evaluation:
    """RMSE and MAE in the target's units, and R²."""
    errors = truth - predicted
    return Evaluation(
        {
            "rmse": float(np.sqrt(np.mean(errors**2))),
            "mae": float(np.mean(np.abs(errors))),
            "r2": float(r2(truth, predicted, variance or float(truth.var()))),
        }
    )


def evaluate_classes(truth: Array, predicted: Array, classes: list[str]) -> Evaluation:
    """The confusion matrix and all that follows from it. Averages weigh a class by its rows."""
    size = len(classes)
    right, actual, called = (
        np.bincount(rows, minlength=size) for rows in (truth[truth == predicted], truth, predicted)
    )
    confusion = None
    if size <= _MOST_CONFUSED_CLASSES:
        confusion = np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)
    measures = {
        "precision": right / np.maximum(called, 1),
        "recall": right / np.maximum(actual, 1),
        "f1": 2 * right / np.maximum(actual + called, 1),
    }
    scores = {
        "accuracy": right.sum() / len(truth),
        "balanced_accuracy": balanced_accuracy(truth, predicted),
        **{name: np.average(values, weights=actual) for name, values in measures.items()},
        "jaccard": right.sum() / (2 * len(truth) - right.sum()),
    }
    measures |= {"jaccard": right / np.maximum(actual + called - right, 1), "support": actual}
    per_class = {
        label: {name: values[position].item() for name, values in measures.items()}
        for position, label in enumerate(classes)
    }
    return Evaluation({name: float(value) for name, value in scores.items()}, per_class, confusion)
