from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def tables():
    """The benchmarks' generators of tables whose truth is known."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "verdicts")
        modules = map(import_module, ("relation_tables", "unrelated_tables"))
        return SimpleNamespace(**{k: v for module in modules for k, v in vars(module).items()})
