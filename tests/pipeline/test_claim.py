from datetime import UTC, datetime, timedelta

import pytest

from governance.errors import GovernanceError
from governance.pipeline import holders
from governance.pipeline.claim import TERM, LostClaimError, claimed, system_clock
from governance.store import Store
from tests.project import events


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_a_worker_that_stalls_past_its_lease_commits_nothing(new_database, dialect):
    now = datetime(2026, 1, 1, tzinfo=UTC)
    with Store(new_database(dialect)) as store, claimed(store, "work", lambda: now) as stalled:
        with claimed(store, "work", lambda: now + TERM) as successor, successor.writing():
            pass
        with pytest.raises(LostClaimError), stalled.writing():
            pass


def test_the_wait_behind_a_live_holder_has_an_end(cli, project):
    project.load(events(days=1))
    with project.store() as store, claimed(store, "model credit", system_clock):
        result = cli("run", "--wait", 0, "--config", project.config)
    assert result.exit_code == 1
    assert "Another process is still working on model credit" in result.stderr


def test_only_a_neighbour_can_be_proved_dead():
    place, pid, birth, token = holders.new().split(" ")
    assert not holders.has_died(f"{place} {pid} {birth} {token}")
    assert holders.has_died(f"{place} {pid} {int(birth) - 1} {token}")  # its id has passed to a later process
    assert not holders.has_died(f"elsewhere {pid} {int(birth) - 1} {token}")
    assert not holders.has_died(token)


def test_a_worker_that_freezes_within_a_transaction_does_not_block_postgresql(new_database, monkeypatch):
    monkeypatch.setattr("governance.pipeline.claim.LONGEST_PAUSE", timedelta(seconds=0.3))
    with Store(new_database("postgresql")) as store, claimed(store, "work", system_clock) as frozen:
        another = claimed(store, "more", system_clock)
        with pytest.raises(GovernanceError, match="failed"), frozen.writing(), another:
            pass
