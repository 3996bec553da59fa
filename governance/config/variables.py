"""${NAME} in the configuration. Its value may be a secret, so a query that uses one is kept as it was written."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import PlainSerializer, PlainValidator

from governance.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Template:
    """Text that is stored and shown with its variables' names, and used with their values."""

    written: str
    values: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return self.written

    @classmethod
    def parse(cls, given: object) -> Self:
        if not isinstance(given, str):
            raise ValueError("this should be text in quotes")
        return cls(given.written, given.values) if isinstance(given, _Filled) else cls(given)

    def filled(self) -> str:
        values = dict(self.values)
        return _VARIABLE.sub(lambda match: values.get(match[1], match[0]), self.written)

    def concealed(self, message: str) -> str:
        """Put the names back in a message that quotes the values, as a database's may."""
        known = sorted(((name, value) for name, value in self.values if value.strip()), key=lambda each: -len(each[1]))
        quoted = re.compile("|".join(f"({re.escape(value)})" for _, value in known), re.IGNORECASE)  # SQL folds names
        return quoted.sub(lambda match: f"${{{known[(match.lastindex or 1) - 1][0]}}}", message) if known else message


class _Filled(str):
    """Plain text to every key but one whose type is `Query`."""

    written: str
    values: tuple[tuple[str, str], ...]


def expand(value: Any, path: Path) -> Any:
    """Replace each ${NAME} in a document with the environment's value."""
    if isinstance(value, dict):
        return {key: expand(item, path) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item, path) for item in value]
    if not isinstance(value, str) or not (names := _VARIABLE.findall(value)):
        return value
    if unset := [name for name in names if name not in os.environ]:
        raise InputError(f"{path} uses ${{{unset[0]}}}, but {unset[0]} is not set in the environment.")
    template = Template(value, tuple((name, os.environ[name]) for name in names))
    text = _Filled(template.filled())
    text.written, text.values = template.written, template.values
    return text


Query = Annotated[Template, PlainValidator(Template.parse), PlainSerializer(str)]
