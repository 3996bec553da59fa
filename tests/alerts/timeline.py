"""A model's incidents, followed night by night through the real pipeline."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from scipy.special import expit, logit

from governance.config import load
from governance.pipeline.claim import system_clock
from governance.pipeline.studies.backtest import replay
from governance.store import incidents
from tests.project import Project, day, events

ONSET = 16


def stream(days, per_day=600, seed=0):
    return events(days, per_day, seed)


def during(frame, first=ONSET, last=10_000):
    return frame.day.between(first, last)


def shifted(frame, column="age", by=1.0, first=ONSET, last=10_000):
    return frame.assign(**{column: frame[column] + by * during(frame, first, last)})


def emptied(frame, *columns, first=ONSET, last=10_000, share=1.0):
    hit = during(frame, first, last) & (np.random.default_rng(1).random(len(frame)) < share)
    return frame.assign(**{column: frame[column].mask(hit) for column in columns})


def riskier(frame, first=ONSET, odds=3):
    risk = expit(logit(frame.score) + np.log(odds))
    return frame.assign(
        label=frame.label.mask(during(frame, first), np.random.default_rng(2).random(len(frame)) < risk)
    )


def start_of(index):
    return datetime.fromisoformat(day(index)).replace(tzinfo=UTC)


@dataclass
class Timeline:
    project: Project

    def until(self, days, frame=None):
        """Evaluate the windows before a day, and return every incident so far."""
        if frame is not None:
            self.project.load(frame.astype({"label": float}))
        with self.project.store() as store:
            replay(load(self.project.config).model("credit"), store, start_of(days))
            with store.reading() as connection:
                return incidents.listed(connection, include_resolved=True)

    def steps(self):
        with self.project.store() as store, store.reading() as connection:
            return incidents.steps(connection)

    def told(self):
        return [(step.incident.id, step.kind) for step in self.steps() if step.deserves_message]

    def respond(self, response, now=None, **more):
        with self.project.store() as store, store.writing() as connection:
            return response(connection, 1, who="on call", why="known", now=now or system_clock(), **more)
