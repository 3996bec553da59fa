import shutil
from datetime import UTC, datetime, timedelta

import pytest

from governance.alerts import responses
from governance.config import load
from governance.pipeline import nightly
from governance.reports import period
from tests.project import Project, day, events

INVENTORY = """
    inventory.owner = "Retail risk"
    inventory.limitations = "No thin files."
    inventory.next_review = 2026-01-25
"""
LIMIT = 'limits = [{ metric = "psi", columns = ["score"], breach_above = 0.5 }]'


def morning(index):
    return datetime.fromisoformat(day(index)).replace(hour=6, tzinfo=UTC)


class Lender(Project):
    morning = staticmethod(morning)

    def night(self, index, **options):
        """Run as the scheduler would, on the morning of a day."""
        (outcome,) = nightly.run(load(self.config), clock=lambda: morning(index), **options).models
        assert outcome.error is None

    def report(self, name, now=30, known_at=None):
        model = load(self.config).model("credit")
        with self.store() as store, store.snapshot() as connection:
            span = period.parse(name, model.timezone)
            return period.load(connection, model, span, morning(now), known_at and morning(known_at))

    def page(self, *given, **named):
        return period.render(self.report(*given, **named), load(self.config).reports)


@pytest.fixture
def blank(tmp_path):
    return Lender(tmp_path)


@pytest.fixture(scope="session")
def lender_events():
    """From 19 January to 3 February. No event arrives on 21 January, and income jumps on 31 January."""
    frame = events(days=30).query("day != 16")
    return frame.assign(income=frame.income + 2 * (frame.day >= 26))


@pytest.fixture(scope="session")
def _history(tmp_path_factory, lender_events):
    lender = (
        Lender(tmp_path_factory.mktemp("lender")).load(lender_events).configure(INVENTORY, 'segments = ["channel"]')
    )
    lender.night(16)
    early = lender.page("2026-01", now=16, known_at=16)
    lender.night(24)
    lender.configure(f"{INVENTORY}\n{LIMIT}".replace("Retail risk", "Consumer risk"), 'segments = ["channel"]')
    lender.night(26)
    lender.night(29)
    with lender.store() as store, store.writing() as connection:
        responses.acknowledge(
            connection, 2, who="on call", why="A new payroll feed.", now=morning(29) + timedelta(hours=1)
        )
    return lender, early


@pytest.fixture
def lender(_history, tmp_path):
    """A model that was watched until 2 February, with a changed limit and an incident that someone took up."""
    shutil.copytree(_history[0].folder, tmp_path / "lender")
    return Lender(tmp_path / "lender")


@pytest.fixture
def early_page(_history):
    """January's report, drawn on 21 January."""
    return _history[1]
