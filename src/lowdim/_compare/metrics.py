"""Scores of predictions. Classes are numbered from 0."""

import numpy as np

from lowdim._compare.record import Evaluation
from lowdim._core.types import Array


def balanced_accuracy(truth: Array, predicted: Array) -> Array:
    """The mean recall of the classes in `truth`, for each line of `predicted`."""
    counts = np.bincount(truth)
    recalled = (predicted == truth) @ (1 / counts[truth])
    # Rounding makes equal scores tie, whatever the order of their sums.
    return np.asarray(np.round(recalled / np.count_nonzero(counts), 12))


def r2(truth: Array, predicted: Array, variance: float) -> float:
    """R² against the whole target's `variance`, as that of one small fold is unsteady."""
    return float(1 - np.mean((truth - predicted) ** 2) / variance)


def balanced_accuracy_error(truth: Array, predicted: Array) -> float:
    """The standard error that comes from having only these rows."""
    counts = np.bincount(truth)
    recalls = np.bincount(truth, predicted == truth) / counts
    return float(np.sqrt(np.sum(recalls * (1 - recalls) / counts)) / len(counts))


def r2_error(truth: Array, predicted: Array) -> float:
    """The standard error that comes from having only these rows."""
    return float(np.std((truth - predicted) ** 2) / truth.var() / np.sqrt(len(truth)))


def evaluate_numbers(truth: Array, predicted: Array) -> Evaluation:
    """RMSE and MAE in the target's units, and R²."""
    errors = truth - predicted
    return Evaluation(
        {
            "rmse": float(np.sqrt(np.mean(errors**2))),
            "mae": float(np.mean(np.abs(errors))),
            "r2": r2(truth, predicted, float(truth.var())),
        }
    )


def evaluate_classes(truth: Array, predicted: Array, classes: list[str]) -> Evaluation:
    """The confusion matrix and all that follows from it. Averages weigh a class by its rows."""
    size = len(classes)
    confusion = np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)
    right, actual, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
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
