"""What changed in a model's settings and inventory entry, and when."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from governance.store.provenance import Made
from governance.store.settings import Edition
from governance.windows import Window

_UNSET = "(default)"


@dataclass(frozen=True)
class Change:
    at: datetime
    key: str
    before: str
    after: str
    first_window: Window | None = None  # of the period's that were judged under it


def of_settings(editions: Sequence[Edition], made: Sequence[Made], period: Window) -> Iterator[Change]:
    """Yield the changes made during a period, and any later ones that came between its runs."""
    used = [each.run.settings_id for each in made]
    for old, new in pairwise(editions):
        if period.start <= new.created_at < period.end or min(used) < new.id <= max(used):
            first = min((each.run.window for each in made if each.run.settings_id == new.id), default=None)
            yield from (Change(new.created_at, *each, first) for each in _differences(old.body, new.body))


def of_inventory(editions: Sequence[Edition], period: Window) -> Iterator[Change]:
    for old, new in pairwise(editions):
        if period.start <= new.created_at < period.end:
            differences = _differences({"inventory": old.body}, {"inventory": new.body})
            yield from (Change(new.created_at, *each) for each in differences)


def flat(body: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Write settings under the dotted keys that the configuration gives them."""
    written: dict[str, str] = {}
    for key, value in body.items():
        if isinstance(value, dict):
            written |= flat(value, f"{prefix}{key}.")
        elif value is not None:
            written[prefix + key] = _text(value)
    return written


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    before, after = flat(old), flat(new)
    for key in sorted(before | after):
        if before.get(key) != after.get(key):
            yield key, before.get(key, _UNSET), after.get(key, _UNSET)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {text}" for key, text in flat(value).items()) + " }"
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
