"""`governance baseline`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from governance import disk
from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, ModelName, Since, Until, print_json, say

app = typer.Typer()


@app.command()
def baseline(
    model: ModelName,
    since: Since = None,
    until: Until = None,
    entity: Annotated[str | None, typer.Option(help="A column that names the customer, account or device.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Audit the training data for bias, overfitting and leakage."""
    from governance import export
    from governance.config import load
    from governance.findings import exit_status
    from governance.pipeline.studies.baseline import audit
    from governance.reports import baseline, files, study
    from governance.windows import parse_instant

    loaded = load(config)
    monitored = loaded.model(model)
    start = parse_instant(since, "--since", monitored.timezone)
    end = parse_instant(until, "--until", monitored.timezone)
    report = audit(loaded, monitored, start, end, datetime.now(UTC), entity)
    told, page = baseline.study(report, monitored), loaded.reports.dir / files.safe_name(model) / "baseline.html"
    disk.write(page, study.render(told, loaded))
    if as_json:
        print_json([export.record(finding, model) for finding in report.findings])
    else:
        say("\n".join([told.headline, *(f"  - {point}" for point in told.points), str(page)]))
    raise typer.Exit(exit_status(report.findings))
