"""The parts that a page is made of. One template draws them all, so a new section needs no markup."""

from collections.abc import Sequence
from dataclasses import dataclass

from governance.findings import Status
from governance.reports.charts import Chart


@dataclass(frozen=True)
class Table:
    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[str | Status]]
    figures: Sequence[str] = ()  # the heads of the columns that hold numbers
    note: str = ""
    folded: bool = False  # on a screen; on paper nothing is


@dataclass(frozen=True)
class Section:
    title: str
    intro: Sequence[str] = ()  # paragraphs
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()

    @property
    def anchor(self) -> str:
        return "-".join(self.title.lower().split())
