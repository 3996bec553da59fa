"""When a model is next looked at. What is due then is for the store to say."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from cronsim import CronSim

from governance.config import Monitored
from governance.config.serve import is_cron
from governance.windows import Calendar, Length


def run_times(model: Monitored, after: datetime) -> Iterator[datetime]:
    """Yield the times of a model's runs, in UTC."""
    after = after.astimezone(UTC)
    if model.schedule is None:
        settle = model.settle.nominal
        return (window.end + settle for window in model.calendar.since(after - settle))
    if is_cron(model.schedule):
        times = (time.astimezone(UTC) for time in CronSim(model.schedule, after.astimezone(model.timezone)))
        return (time for time in times if time > after)  # in an hour's second passing, cronsim offers its first
    interval = Length.parse(model.schedule)
    zone = UTC if interval.nominal < timedelta(hours=1) else model.timezone  # minutes go on while an hour repeats
    return (window.end for window in Calendar(interval, zone).since(after))


def next_run(model: Monitored, after: datetime) -> datetime:
    return next(run_times(model, after))
