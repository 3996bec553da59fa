"""`governance recalibrate`."""

import json
from datetime import UTC, datetime
from typing import Annotated

import typer

from governance import disk
from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, ModelName, Since, Until, print_json, say

app = typer.Typer()


@app.command()
def recalibrate(
    model: ModelName,
    since: Since = None,
    until: Until = None,
    version: Annotated[str | None, typer.Option(help="The model's version, if not the latest in use.")] = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Propose a calibration map, and show what it would gain.

    The gain is measured on later events. Nothing in production changes.
    """
    from governance.config import load
    from governance.pipeline.studies.recalibration import propose
    from governance.reports import files, recalibration, study
    from governance.windows import parse_instant

    loaded, now = load(config), datetime.now(UTC)
    monitored = loaded.model(model)
    start = parse_instant(since, "--since", monitored.timezone)
    end = parse_instant(until, "--until", monitored.timezone) or now
    proposal = propose(loaded, monitored, start, min(end, now), now, version)
    told, record = recalibration.study(proposal), recalibration.record(proposal)
    page = loaded.reports.dir / files.safe_name(model) / "recalibration.html"
    written = {page: study.render(told, loaded), page.with_suffix(".json"): json.dumps(record, indent=2) + "\n"}
    if proposal.sql:
        written[page.with_suffix(".sql")] = proposal.sql + "\n"
    for path, text in written.items():
        disk.write(path, text)
    if not proposal.sql:
        page.with_suffix(".sql").unlink(missing_ok=True)  # an earlier proposal's
    if as_json:
        print_json(record | {"report": str(page)})
    else:
        say("\n".join([told.headline, *(f"  - {point}" for point in told.points), *map(str, written)]))
