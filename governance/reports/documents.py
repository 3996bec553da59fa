"""Any of a model's reports in any format, with the place among the reports where it belongs."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from governance.config import Config, Monitored
from governance.errors import InputError
from governance.reports import files, pdf, period, window
from governance.store import Store, issued
from governance.windows import instant, parse_time

Document = tuple[Path, str | bytes]


@dataclass(frozen=True)
class Documents:
    store: Store
    config: Config
    model: Monitored
    format: str  # html or pdf, or for a period csv or json
    now: datetime

    def window(self, date: str | None) -> Document:
        with self.store.reading() as connection:
            report = window.load(connection, self.model, self._time(date, "--window"))
            if report is None or report.window is None:
                which = f"no window at {date}" if date else "no window yet"
                raise InputError(
                    f"The store has {which} for {self.model.name}. `governance run` evaluates those that are due."
                )
            page = files.render_window(connection, self.config, report)
        return self._document(files.location(self.model, report.window), page)

    def period(self, name: str, as_of: str | None) -> Document:
        span, known_at = period.parse(name, self.model.timezone), self._time(as_of, "--as-of")
        with self.store.snapshot() as connection:
            report = period.load(connection, self.model, span, self.now, known_at)
        export = {"csv": period.as_csv, "json": period.as_json}.get(self.format)
        content = export(report) if export else period.render(report, self.config.reports)
        return self._document(files.period_location(self.model, report.name, known_at), content)

    def issue(self, name: str, who: str) -> int:
        return period.issue(
            self.store, self.config, self.model, period.parse(name, self.model.timezone), who, self.now
        ).id

    def issued(self, number: int) -> Document:
        with self.store.reading() as connection:
            issue = issued.get(connection, self.model.name, number)
            page = period.issued_page(connection, self.config, self.model, issue)
        name = f"{period.name(issue.period, self.model.timezone)}-issue-{number}"
        return self._document(files.period_location(self.model, name), page)

    def _time(self, text: str | None, option: str) -> datetime | None:
        return None if text is None else instant(parse_time(text, option), self.model.timezone)

    def _document(self, place: Path, content: str | bytes) -> Document:
        if self.format == "pdf" and isinstance(content, str):
            content = pdf.convert(content)
        return self.config.reports.dir / place.with_suffix(f".{self.format}"), content
