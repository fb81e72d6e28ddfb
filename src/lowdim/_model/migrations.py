"""Bring a model file's document, still as JSON, from each earlier format to the next."""

from collections.abc import Callable
from typing import Any

Node = dict[str, Any]


def _to_format_2(content: Node) -> Node:
    """The filler, the scaler and the encoder become a list of steps.

    Format 1's `layout` is renamed `reading`.
    """
    if content["type"] != "model":
        return content
    model = content["fields"]
    model["reading"] = model.pop("layout") | {"type": "reading"}
    preparation = model["preparation"]["fields"]
    filler, scaler, encoder = (preparation.pop(name) for name in ("filler", "scaler", "encoder"))
    scale, row_total = scaler["fields"].pop("kind"), scaler["fields"].pop("row_total")
    if scale in ("log", "counts"):
        total = row_total if scale == "counts" else None
        scaler = {"type": "logarithm", "fields": {"row_total": total}}
    steps = [filler] if scale == "none" else [filler, scaler]
    steps += [encoder] if encoder["fields"]["levels"]["items"] else []
    preparation |= {"steps": steps, "scale": scale, "impute": filler["fields"]["method"]}
    return content


# A new format adds its migration here, and fixtures beside those in tests/workflow/models.
_MIGRATIONS: list[Callable[[Node], Node]] = [_to_format_2]
FORMAT_VERSION = len(_MIGRATIONS) + 1


def migrated(content: Node, version: int) -> Node:
    if version < 1:
        raise ValueError(f"there is no format {version}")
    for migrate in _MIGRATIONS[version - 1 :]:
        content = migrate(content)
    return content
