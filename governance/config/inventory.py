"""A model's entry in the inventory, which its audit reports open with."""

from datetime import date

from governance.config.base import Section, Text


class InventorySpec(Section):
    owner: str | None = None
    validator: str | None = None
    purpose: str | None = None
    risk_tier: Text | None = None
    limitations: tuple[str, ...] = ()
    next_review: date | None = None
