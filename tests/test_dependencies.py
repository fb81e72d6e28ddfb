"""The source asks of other libraries only what they promise to keep."""

import ast
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
# scikit-learn's utilities are private unless its API reference lists them, as it does these.
LISTED_UTILITIES = {
    "ClassifierTags",
    "RegressorTags",
    "Tags",
    "check_array",
    "check_is_fitted",
    "check_random_state",
    "safe_sparse_dot",
    "type_of_target",
    "validate_data",
}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_private(name):
    if name.startswith("sklearn.utils"):
        return "._" in name or name.rpartition(".")[2] not in LISTED_UTILITIES
    return "._" in name and not name.startswith("lowdim.")


def test_nothing_private_is_imported():
    names = {name for path in SOURCE.rglob("*.py") for name in imported_names(path)}
    assert "sklearn.base.clone" in names
    assert sorted(filter(is_private, names)) == []
