"""Where reports go, and how they look."""

from pathlib import Path

from pydantic import Field

from governance.config.base import FilePath, Section


class ReportsSpec(Section):
    dir: FilePath = Field(Path("reports"), validate_default=True)
