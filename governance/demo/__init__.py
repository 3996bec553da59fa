"""A simulated lender with two trained models, one of which goes wrong."""

from governance.demo.folder import Demo, build

__all__ = ["Demo", "build"]
