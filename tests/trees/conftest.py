import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def tables():
    """The benchmarks' generators of tables whose truth is known."""
    return SimpleNamespace(
        **runpy.run_path(
            str(Path(__file__).parents[2] / "benchmarks" / "verdicts/advice_tables.py")
        )
    )
