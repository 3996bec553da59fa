"""The configuration file, as typed records."""

from governance.config.columns import Columns
from governance.config.file import Config, load, parse
from governance.config.model import Model, Monitored
from governance.config.source import ReferenceSpec, SourceSpec

__all__ = ["Columns", "Config", "Model", "Monitored", "ReferenceSpec", "SourceSpec", "load", "parse"]
