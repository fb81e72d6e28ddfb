"""The source declares the libraries that it imports, and asks only what they promise to keep."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src"
DISTRIBUTIONS = {"PIL": "pillow", "sklearn": "scikit-learn"}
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


def test_every_imported_library_is_declared_with_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    for_users = [line for name in extras.keys() - {"bench", "dev"} for line in extras[name]]
    required, optional = (
        {re.match(r"[\w-]+", line)[0] for line in lines if ">=" in line}
        for lines in (project["dependencies"], for_users)
    )
    modules = {name.split(".")[0] for path in SOURCE.rglob("*.py") for name in imported_names(path)}
    imported = {DISTRIBUTIONS.get(name, name) for name in modules - sys.stdlib_module_names}
    assert imported - optional == required | {"lowdim"}
