"""Erasing and expiring personal data, as far as legal holds allow."""

from collections.abc import Sequence
from datetime import datetime

from governance.config import Config
from governance.errors import GovernanceError, InputError
from governance.reports import files
from governance.store import Store, holds, personal, pseudonyms


def erase(
    store: Store, config: Config, model: str, event_ids: Sequence[str], who: str, now: datetime
) -> dict[str, int]:
    """Remove all that is held about some events, on the disk too. Return how many items, by event."""
    with store.writing() as connection:
        names = {pseudonyms.of(connection, model, event_id): event_id for event_id in event_ids}
        for hold in holds.in_force(connection, model):
            if hold.pseudonym is None or hold.pseudonym in names:
                what = f"event {names[hold.pseudonym]}" if hold.pseudonym else f"all of {model}"
                raise InputError(
                    f"Nothing was erased: legal hold {hold.id} ({hold.why}) covers {what}. "
                    f"`governance holds release {hold.id}` ends it."
                )
        erased = {event_id: personal.erase(connection, model, event_id, who, now) for event_id in names.values()}
    files.remove_explanations(config, model, erased)
    if not store.scrub():
        raise GovernanceError(
            f"The erasure is made, but another program is reading {store.name}, so a copy lingers in its files. "
            "Run this again when that has finished."
        )
    return erased


def expire(store: Store, config: Config, now: datetime) -> dict[str, int]:
    """Remove what is older than `retention.personal_data`. Return how many items went, by model."""
    length, expired = config.retention.personal_data, {}
    if length is None:
        return {}
    with store.writing() as connection:
        for model in config.models:
            spared = {hold.pseudonym for hold in holds.in_force(connection, model)}
            held_whole = None in spared
            expired[model] = (
                [] if held_whole else personal.expire(connection, model, length.after(now, -1), spared, now)
            )
    for model, event_ids in expired.items():
        files.remove_explanations(config, model, event_ids)
    return {model: len(event_ids) for model, event_ids in expired.items()}
