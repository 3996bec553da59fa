# A native file's reader imports its library without the scikit-learn wrappers, which these tests train with.
import lightgbm  # noqa: F401
import pytest
import xgboost  # noqa: F401
from threadpoolctl import threadpool_limits

from governance.explain import compiled, exact, permutation  # noqa: F401  (before a test imports shap)


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    """On models this small, OpenMP's threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def routes(monkeypatch):
    """Send trees down each route in turn, whatever their size."""

    def each():
        yield "plain Python"
        monkeypatch.setattr(exact, "PYTHON_LEAVES", 0)
        monkeypatch.setattr(compiled, "_suits_tables", lambda tree, rows: tree.depth <= compiled.DEEPEST_TABLE)
        yield "tables"
        monkeypatch.setattr(compiled, "_suits_tables", lambda tree, rows: False)
        yield "compiled walk"

    return each()
