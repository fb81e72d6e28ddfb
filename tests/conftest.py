import gc
import os
from unittest.mock import patch

import numpy as np
import pytest
import scipy.stats  # noqa: F401  SciPy must read its setting before it is patched.

# Beside anndata's array-api-compat, scikit-learn 1.6's checks import only with this set.
with patch.dict(os.environ, SCIPY_ARRAY_API="1"):
    import sklearn.utils.estimator_checks  # noqa: F401


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "firefox"} & set(item.fixturenames):
            item.add_marker("browser")


def pytest_collection_finish():
    # The libraries' objects live to the end, and every full collection would walk them again.
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes can hold the time, and parallel workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def global_seed():
    """An estimator without a `random_state` draws from NumPy's global generator."""
    np.random.seed(0)
