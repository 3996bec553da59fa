"""Finds the top-level folders that ship inside the package."""

from pathlib import Path


def folder(name: str) -> Path:
    """Return templates/ or migrations/. A wheel holds them in the package; a checkout has them beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
