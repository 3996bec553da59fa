"""Where reports go, and how they look."""

from base64 import b64encode
from pathlib import Path

from pydantic import Field, field_validator

from governance.config.base import FilePath, Section

_IMAGES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_LARGEST_LOGO = 500_000  # bytes, which every report carries


class ReportsSpec(Section):
    dir: FilePath = Field(Path("reports"), validate_default=True)
    explanations: FilePath = Field(Path("explanations"), validate_default=True)
    templates: FilePath | None = None
    logo: FilePath | None = None

    @field_validator("templates")
    @classmethod
    def _is_a_folder(cls, path: Path | None) -> Path | None:
        if path and not path.is_dir():
            raise ValueError(f"there is no folder {path}")
        return path

    @field_validator("logo")
    @classmethod
    def _is_a_small_image(cls, path: Path | None) -> Path | None:
        if path and not path.is_file():
            raise ValueError(f"there is no file {path}")
        if path and (path.suffix.lower() not in _IMAGES or path.stat().st_size > _LARGEST_LOGO):
            raise ValueError("the logo must be a PNG, JPEG or SVG file of at most 500 kB")
        return path

    def embedded_logo(self) -> str:
        """Return the logo as a data URL, so that a report stays one file."""
        if self.logo is None:
            return ""
        return f"data:{_IMAGES[self.logo.suffix.lower()]};base64,{b64encode(self.logo.read_bytes()).decode()}"
