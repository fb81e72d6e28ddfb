"""Fitted state as JSON and arrays. Stored names stand for classes; no module path is stored."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._core.errors import InputError
from lowdim._core.notes import Note
from lowdim._core.types import Array
from lowdim._methods.builtin import model_methods
from lowdim._model.model import FittedModel
from lowdim._model.outcome import Outcome
from lowdim._model.reading import Reading
from lowdim._model.reducer import Reducer, method_of
from lowdim._prepare.drift import Profile
from lowdim._prepare.preparation import Preparation
from lowdim._prepare.steps import STEPS
from lowdim._tables.formats.soundness import check_sparse

# These names, and the fields of these records, are the file format: see docs/model.md.
_RECORDS: dict[str, Any] = {
    "model": FittedModel,
    "reading": Reading,
    "preparation": Preparation,
    **STEPS,
    "profile": Profile,
    "reducer": Reducer,
    "outcome": Outcome,
    "note": Note,
}
# These load only with a model that predicts.
_PREDICTORS = {
    "linear": "lowdim._predictors.linear:Linear",
    "voters": "lowdim._predictors.voters:Voters",
    "support vectors": "lowdim._predictors.svm:SupportVectors",
    "boosted trees": "lowdim._trees.ensemble:BoostedTrees",
}
_CLUSTERS = "clusters"


def estimator_name(value: object) -> str | None:
    """The name under which an estimator is stored; None for any other object."""
    if method := method_of(value):
        return method.name
    # Comparing the names first spares loading the compiler.
    is_named = type(value).__name__ == "Clusters"
    return _CLUSTERS if is_named and type(value) is _estimator_class(_CLUSTERS) else None


def _estimator_class(name: str) -> type:
    if name != _CLUSTERS:
        return model_methods()[name].estimator_class()
    from lowdim._estimators.clusters import Clusters

    return Clusters


def encode(value: Any, store: Callable[[Array], str]) -> Any:
    """`value` as JSON. Each array goes to `store`, which returns the name it is kept under."""

    def each(values: dict[str, Any]) -> dict[str, Any]:
        return {name: encode(item, store) for name, item in values.items()}

    if isinstance(value, np.generic):
        return {"type": "scalar", "dtype": value.dtype.str, "value": encode(value.item(), store)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item, store) for item in value]
    if isinstance(value, tuple):
        return {"type": "tuple", "items": encode(list(value), store)}
    if isinstance(value, dict):
        return {"type": "dict", "items": encode([list(pair) for pair in value.items()], store)}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"type": "objects", "items": encode(value.tolist(), store)}
    if isinstance(value, np.ndarray):
        return {"type": "array", "file": store(value), "shape": list(value.shape)}
    if sparse.issparse(value):
        csr = value.tocsr()
        parts = each({"data": csr.data, "indices": csr.indices, "indptr": csr.indptr})
        return {"type": "csr", "shape": [int(size) for size in csr.shape], **parts}
    if foreign := getattr(value, "foreign", None):
        raise InputError(
            f"Only a pickle could hold your {foreign}, and a model file has none. Pick a candidate "
            "of lowdim's own, or one that is linear."
        )
    if record := _record_name(type(value)):
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"type": record, "fields": each(state)}
    if name := estimator_name(value):
        return {"type": "estimator", "method": name, "state": each(_saved_state(value))}
    raise InputError(
        f"A model file holds only numbers and text, so it cannot hold a {type(value).__name__}. "
        "Give the estimator's parameters as names and numbers."
    )


def decode(node: Any, fetch: Callable[[str], Array]) -> Any:
    """The inverse of `encode`. Only the classes named in this module can come of it."""

    def each(nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: decode(item, fetch) for name, item in nodes.items()}

    if isinstance(node, list):
        return [decode(item, fetch) for item in node]
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "scalar":
            return _scalar(decode(node["value"], fetch), np.dtype(node["dtype"]))
        case "float":
            return float(node["value"])
        case "tuple":
            return tuple(decode(node["items"], fetch))
        case "dict":
            return dict(decode(node["items"], fetch))
        case "objects":
            return np.array(decode(node["items"], fetch), dtype=object)
        case "array":
            return _of_shape(fetch(node["file"]), node["shape"])
        case "csr":
            parts = [decode(node[part], fetch) for part in ("data", "indices", "indptr")]
            matrix = sparse.csr_array(tuple(parts), shape=tuple(node["shape"]))
            check_sparse(matrix)
            return matrix
        case "estimator":
            return _restored(_estimator_class(node["method"])(), each(node["state"]))
        case record:
            kind = _RECORDS.get(record) or resolve_name(_PREDICTORS[record])
            return kind(**each(node["fields"]))


def _record_name(kind: type) -> str | None:
    names = {known: name for name, known in (_RECORDS | _PREDICTORS).items()}
    return names.get(kind) or names.get(f"{kind.__module__}:{kind.__name__}")


def _saved_state(estimator: Any) -> dict[str, Any]:
    """A progress callback and a live random generator matter only while fitting."""
    state = {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name != "callback" and not isinstance(value, np.random.RandomState | np.random.Generator)
    }
    for name, attribute in _state_attributes(estimator).items():
        if hasattr(estimator, attribute):
            state[name] = getattr(estimator, attribute)
    return state


def _restored(estimator: Any, state: dict[str, Any]) -> Any:
    """A parameter that is newer than the file keeps its default."""
    attributes = {name: name for name in estimator.get_params(deep=False)}
    attributes |= _state_attributes(estimator)
    for name in attributes.keys() & state.keys():
        setattr(estimator, attributes[name], state[name])
    estimator._check_state()
    return estimator


def _state_attributes(estimator: Any) -> dict[str, str]:
    """For each name in the file, the attribute that holds it."""
    return {name: saved.attribute or name for name, saved in estimator._whole_state().items()}


def _scalar(value: Any, dtype: np.dtype[Any]) -> Any:
    if dtype.kind not in "biufU":
        raise ValueError(f"a scalar of type {dtype}")
    return dtype.type(value)


def _of_shape(array: Array, shape: list[int]) -> Array:
    if list(array.shape) != shape:
        raise ValueError(f"an array of shape {array.shape} stands for one of {tuple(shape)}")
    return array
