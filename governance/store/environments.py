"""The code and libraries that made each run, stored once for each distinct set."""

import json
import platform
from collections.abc import Collection
from datetime import datetime
from functools import cache
from hashlib import sha256
from importlib import metadata as installed
from pathlib import Path

import sqlalchemy as sa

from governance.store.schema import EVIDENCE, Id, Instant, metadata

environments = sa.Table(
    "environments",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("body", sa.Text, nullable=False),  # JSON, from a name to its version
    info=EVIDENCE,
)

# Those that can move a result.
_LIBRARIES = (
    *("model-governance", "numpy", "scipy", "pyarrow", "pandas", "sqlalchemy", "scikit-learn", "shap", "numba"),
    *("treelite", "lightgbm", "xgboost", "xgboost-cpu"),
)


def record(connection: sa.Connection, now: datetime) -> int:
    """Return the id of this process's environment, storing it first if it is new."""
    found = connection.scalar(sa.select(environments.c.id).where(environments.c.body == _present()).limit(1))
    if found is None:
        row = {"created_at": now, "body": _present()}
        found = connection.execute(environments.insert().returning(environments.c.id), row).scalar_one()
    return int(found)


def load(connection: sa.Connection, ids: Collection[int]) -> dict[int, dict[str, str]]:
    query = sa.select(environments).where(environments.c.id.in_(ids)).order_by(environments.c.id)
    return {row.id: json.loads(row.body) for row in connection.execute(query)}


@cache
def _present() -> str:
    versions = {name: found.version for name in _LIBRARIES for found in installed.distributions(name=name)}
    return json.dumps({"code": _code_digest(), "python": platform.python_version(), **versions})


def _code_digest() -> str:
    """A release's number does not show a patched installation, or a checkout between releases."""
    package, digest = Path(__file__).parents[1], sha256()
    for path in sorted(package.rglob("*.py")):
        if path.relative_to(package).parts[0] != "migrations":  # only a wheel has them here
            digest.update(path.read_bytes())
    return digest.hexdigest()
