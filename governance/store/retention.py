"""Erasing and expiring personal data, as far as legal holds allow."""

from datetime import datetime

from governance.config import Config
from governance.errors import GovernanceError, InputError
from governance.store import Store, personal


def erase(store: Store, config: Config, model: str, event_id: str, who: str, now: datetime) -> int:
    """Remove all that is held about an event, from the store's files too. Return how many items that was."""
    for hold in config.retention.holds:
        if hold.model == model and (hold.events is None or event_id in hold.events):
            raise InputError(f"This event is on legal hold ({hold.reason}). Remove it from retention.holds first.")
    with store.writing() as connection:
        erased = personal.erase(connection, model, event_id, who, now)
    if not store.scrub():
        raise GovernanceError(
            f"The event is erased, but another program is reading {store.name}, so a copy lingers in its files. "
            "Run this again when that has finished."
        )
    return erased


def expire(store: Store, config: Config, now: datetime) -> dict[str, int]:
    """Remove what is older than `retention.personal_data`. Return how many items went, by model."""
    length, expired = config.retention.personal_data, {}
    if length is None:
        return {}
    for hold in config.retention.holds:
        config.model(hold.model)  # a misspelt name would leave the real model's records unprotected
    with store.writing() as connection:
        for model in config.models:
            holds = [hold.events for hold in config.retention.holds if hold.model == model]
            if None not in holds:
                spared = [event_id for events in holds for event_id in events or ()]
                expired[model] = personal.expire(connection, model, length.after(now, -1), spared, now)
    return expired
