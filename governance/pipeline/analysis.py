"""Stages that need more than the events: a model file, or a fit. Each has its own reference and transaction."""

from typing import Protocol

from governance.runs import Stage, Summaries
from governance.summaries.scan import Cohort


class Analysis(Protocol):
    """Making one is cheap. Whatever is slow or may fail waits until it is first asked for something."""

    @property
    def stage(self) -> Stage: ...

    def recipe(self) -> str:
        """Identify what shapes its results, such as a model file's digest. A change profiles its reference again."""

    def summarize(self, cohort: Cohort) -> Summaries:
        """Summarize a window of the reference, or a later one."""
