"""The product from Python: `governance.check` and `governance.run`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from governance import disk, export, sources
from governance.config import SourceSpec, load
from governance.findings import Status, verdict
from governance.pipeline.studies import oneoff
from governance.reports import pages, story, window
from governance.windows import parse_time

if TYPE_CHECKING:
    import pandas as pd

    from governance.pipeline.nightly import Outcome


@dataclass(frozen=True, repr=False)
class Checked:
    """The result of `check`. A notebook shows it as the report."""

    report: window.WindowReport

    @property
    def status(self) -> Status:
        return verdict(self.report.findings)

    @cached_property
    def findings(self) -> "pd.DataFrame":
        import pandas as pd

        records = [export.record(finding, self.report.model.name) for finding in self.report.findings]
        return pd.DataFrame(records, columns=export.FIELDS)

    def save_html(self, path: str | PathLike[str]) -> None:
        disk.write(Path(path), window.render(self.report))

    def __repr__(self) -> str:
        told = story.tell(self.report.findings)
        return "\n".join([told.headline, *told.points])

    def _repr_html_(self) -> str:
        return pages.render("notebook.html", page=window.render(self.report))


def check(
    current: Any,
    reference: Any = None,
    *,
    score: oneoff.Scores | None = None,
    label: str | None = None,
    id: str | None = None,
    task: str = "binary",
    positive: str | int | bool | None = None,
    negative: str | int | bool | None = None,
    score_kind: str = "probability",
    threshold: float | None = None,
    lower: str | None = None,
    upper: str | None = None,
    std: str | None = None,
    draws: Sequence[str] = (),
    level: float | None = None,
    segments: Sequence[str] = (),
    protected: Sequence[str] = (),
    adverse: str | None = None,
    grade: str | None = None,
) -> Checked:
    """Check events against a reference, or on their own. Each is a data frame or a file's path.

    Columns that are given no role are features, but for those that look like ids, times or free text.
    A multiclass model's `score` is a list of columns named after their classes, or a dict from class to column.
    """
    columns = {
        "score": score,
        "label": label,
        "id": id,
        "lower": lower,
        "upper": upper,
        "std": std,
        "draws": _several(draws),
        "segments": _several(segments),
        "protected": _several(protected),
        "grade": grade,
    }
    settings = {
        "task": task,
        "positive": positive,
        "negative": negative,
        "score_kind": score_kind,
        "threshold": threshold,
        "adverse": adverse,
        "interval_level": level,
    }
    baseline = None if reference is None else _source(reference, "the reference")
    return Checked(oneoff.check(_source(current, "the data"), baseline, columns, settings))


def run(
    config: str | PathLike[str] = "governance.toml", *, model: str | None = None, as_of: str | date | None = None
) -> "Outcome":
    """Do what `governance run` does. If a model fails, the others still run and then its error is raised."""
    from governance.pipeline import nightly

    moment = parse_time(as_of, "as_of") if isinstance(as_of, str) else as_of
    outcome = nightly.run(load(Path(config)), [model] if model else [], as_of=moment)
    for each in outcome.models:
        if each.error:
            raise each.error
    return outcome


def _several(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _source(events: Any, name: str) -> sources.Source:
    if isinstance(events, SourceSpec):
        return sources.open_source(events)
    if isinstance(events, str | PathLike):
        return sources.open_source(SourceSpec(path=Path(events)))
    return sources.from_frame(events, name)
