"""Reading governance.toml."""

import tomllib
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator

from governance.config.base import DatabaseUrl, Section
from governance.config.channels import ChannelSpec
from governance.config.model import Monitored
from governance.config.reports import ReportsSpec
from governance.config.retention import RetentionSpec
from governance.config.serve import ServeSpec
from governance.config.variables import expand
from governance.config.web import WebSpec
from governance.config.workers import WorkersSpec
from governance.errors import InputError, suggest

S = TypeVar("S", bound=Section)


class StoreSpec(Section):
    url: DatabaseUrl = Field(SecretStr("sqlite:///governance.db"), validate_default=True)


class Config(Section):
    models: dict[str, Monitored] = Field(min_length=1)
    store: StoreSpec = Field(default_factory=dict, validate_default=True)
    reports: ReportsSpec = Field(default_factory=dict, validate_default=True)
    channels: dict[str, ChannelSpec] = Field(default_factory=dict)
    serve: ServeSpec = Field(default_factory=dict, validate_default=True)
    web: WebSpec = Field(default_factory=dict, validate_default=True)
    workers: WorkersSpec = Field(default_factory=dict, validate_default=True)
    retention: RetentionSpec = Field(default_factory=dict, validate_default=True)

    @field_validator("models")
    @classmethod
    def _name_models(cls, models: dict[str, Monitored]) -> dict[str, Monitored]:
        return {name: model.model_copy(update={"name": name}) for name, model in models.items()}

    @model_validator(mode="after")
    def _store_is_apart(self) -> Self:
        # Two SQLite libraries in one process do not see each other's locks on a file.
        for name, model in self.models.items():
            if model.source.url == self.store.url and self.store.url.get_secret_value().startswith("sqlite"):
                raise ValueError(f"the store is the file that holds the events of {name!r}; set store.url to another")
        return self

    def model(self, name: str) -> Monitored:
        if name not in self.models:
            raise InputError(f"There is no model {name!r} in the configuration. {suggest(name, self.models)}")
        return self.models[name]


def load(path: Path) -> Config:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Write one with `governance init`, or pass --config.") from None
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} cannot be read as TOML in UTF-8: {error}") from None
    return parse(Config, expand(document, path), origin=str(path), folder=path.resolve().parent)


def parse(section: type[S], given: dict[str, Any], *, origin: str, folder: Path = Path()) -> S:
    """Build a section, or say in one message which key is wrong. Values stay out of it: one may be a password."""
    try:
        return section.model_validate(given, context={"folder": folder})
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"])
        text = "this key is required" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [origin, key, text]))) from None
