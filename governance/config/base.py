"""What every table of the configuration file has in common."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from governance.errors import suggest
from governance.windows import Length


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls.model_fields)}")
        return given


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def _database_beside_file(url: SecretStr, info: ValidationInfo) -> SecretStr:
    scheme, separator, rest = url.get_secret_value().partition("://")
    if not separator:
        raise ValueError("this is not a database URL; write one such as sqlite:///events.db or postgresql://host/db")
    if scheme.startswith("sqlite") and rest[1:]:
        return SecretStr(f"{scheme}:///{_beside_file(Path(rest[1:]), info)}")
    return url


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int | float) else value


FilePath = Annotated[Path, AfterValidator(_beside_file)]
DatabaseUrl = Annotated[SecretStr, AfterValidator(_database_beside_file)]
Duration = Annotated[Length, PlainValidator(lambda text: Length.parse(str(text))), PlainSerializer(str)]
Text = Annotated[str, BeforeValidator(_as_text)]  # a value from the data, which TOML may hold as 1 or true
