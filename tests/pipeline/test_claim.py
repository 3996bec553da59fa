from datetime import UTC, datetime

import pytest

from governance.pipeline.claim import TERM, LostClaimError, claimed
from governance.store import Store


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_a_worker_that_stalls_past_its_lease_commits_nothing(new_database, dialect):
    now = datetime(2026, 1, 1, tzinfo=UTC)
    with Store(new_database(dialect)) as store, claimed(store, "work", lambda: now) as stalled:
        with claimed(store, "work", lambda: now + TERM) as successor, successor.writing():
            pass
        with pytest.raises(LostClaimError), stalled.writing():
            pass
