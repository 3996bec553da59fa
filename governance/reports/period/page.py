"""Drawing a period's report, and issuing it: storing the page for good, so that people can sign it."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

import sqlalchemy as sa
from markupsafe import Markup

from governance.config import Config, Monitored
from governance.config.reports import ReportsSpec
from governance.reports import pages
from governance.reports.contents import WindowReport
from governance.reports.period import calendar, figures, results, rules, trail, verdict
from governance.reports.period.contents import PeriodReport, load
from governance.reports.sections import methods
from governance.runs import Stage
from governance.store import Store, issued, ledger, settings
from governance.store.issued import Issue, SignOff
from governance.windows import Window

# Sign-offs come after a page is stored, so it keeps places for them. Escaped text cannot pass for one.
_STANDING, _SIGN_OFFS = "<!--standing-->", "<!--sign-offs-->"


def render(report: PeriodReport, spec: ReportsSpec) -> str:
    digest = figures.digest(report)
    with pages.letterhead(spec, report.head):
        return _signed(_unsigned(report, digest), digest, report.issues, report.sign_offs, report.model.timezone)


def issue(store: Store, config: Config, model: Monitored, period: Window, who: str, now: datetime) -> Issue:
    """Store a period's report, unless its latest issue says the same."""
    with store.writing() as connection:
        settings.record_inventory(connection, model, now)
    with store.snapshot() as connection:
        report = load(connection, model, period, now)
    digest = figures.digest(report)
    with pages.letterhead(config.reports, report.head):
        page = _unsigned(report, digest)
    with store.writing() as connection:
        earlier = [each for each in issued.of_model(connection, model.name) if each.period == period]
        if earlier and earlier[-1].digest == digest:
            return earlier[-1]
        return issued.get(connection, model.name, issued.save(connection, model.name, period, digest, page, who, now))


def issued_page(connection: sa.Connection, config: Config, model: Monitored, issue: Issue) -> str:
    """Return a report as it was issued, with the sign-offs that it has had since."""
    with pages.letterhead(config.reports, ledger.head(connection)):
        page, signed = issued.page(connection, issue), issued.signed(connection, [issue])
        return _signed(page, issue.digest, [issue], signed, model.timezone)


def _unsigned(report: PeriodReport, digest: str) -> str:
    measured = [*(f for pool in report.pools for f in pool.figures), *(f for _, f in report.breaches), *report.trends]
    return pages.render(
        "period.html",
        report=report,
        digest=digest,
        events=sum(run.rows for run in report.runs if run.stage is Stage.INPUTS),
        verdict=verdict.of(report),
        summary=[table for table in (verdict.standings(report), *results.key_figures(report)) if table.rows],
        sheets=list(calendar.sheets(report)),
        key={mark: said for mark, said in calendar.KEY.items() if report.attendance.having(mark)},
        gaps=calendar.gaps(report),
        sections=[
            *(build(report) for build in (results.outcomes, results.inputs, results.over_time)),
            *(build(report) for build in (trail.incidents, trail.settings, trail.personal_data)),
        ],
        appendices=[
            rules.SECTION,
            methods.section(WindowReport(report.model, "", measured, {}, None)),
            trail.record(report),
        ],
        standing=Markup(_STANDING),
        sign_offs=Markup(_SIGN_OFFS),
    )


def _signed(page: str, digest: str, issues: Sequence[Issue], signed: Sequence[SignOff], zone: tzinfo) -> str:
    """Only an issue that says what the page says lends it its sign-offs. Each person's last decision stands."""
    same = next((each for each in reversed(issues) if each.digest == digest), None)
    standing = list({each.who: each for each in signed if same and each.report_id == same.id}.values())
    context = {"same": same, "issues": issues, "signed": signed, "standing": standing, "zone": zone}
    for place, template in ((_STANDING, "period/standing.html"), (_SIGN_OFFS, "period/sign_offs.html")):
        page = page.replace(place, pages.render(template, **context))
    return page
