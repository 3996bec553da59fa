"""A model's entry in the inventory, which its audit reports open with."""

from datetime import date
from typing import Annotated

from pydantic import BeforeValidator

from governance.config.base import Section, Text


def _one_or_more(given: object) -> object:
    return [given] if isinstance(given, str) else given


class InventorySpec(Section):
    owner: str | None = None
    validator: str | None = None
    purpose: str | None = None
    risk_tier: Text | None = None
    limitations: Annotated[tuple[str, ...], BeforeValidator(_one_or_more)] = ()
    next_review: date | None = None
