"""Watch models in production: drift, calibration, explanations, audit reports and alerts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from governance.api import check, run

__all__ = ["check", "run"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `governance --help` does not wait for NumPy and Arrow.
    if name in __all__:
        return getattr(import_module("governance.api"), name)
    raise AttributeError(f"module 'governance' has no attribute {name!r}")
