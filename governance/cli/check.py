"""`governance check`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.cli.common import AsJson, DecimalMark, Name, Positive, Sheet, Verbose, print_json, print_verdict, say
from governance.errors import InputError

app = typer.Typer()
Names = list[str] | None


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="A CSV, Parquet, JSON Lines or xlsx file of events.")],
    reference: Annotated[Path | None, typer.Option(help="A file of events to compare with.")] = None,
    score: Annotated[
        Names,
        typer.Option(help="The column of scores or predictions. For multiclass: p_a,p_b or a=p_a,b=p_b or 'p_*'."),
    ] = None,
    label: Annotated[Name, typer.Option(help="The column of outcomes.")] = None,
    id: Annotated[Name, typer.Option(help="The column of ids, so that no event counts twice.")] = None,
    task: Annotated[str, typer.Option(help="What the model predicts: binary, multiclass or regression.")] = "binary",
    positive: Positive = None,
    negative: Annotated[Name, typer.Option(help="The other label, if the column holds more than two.")] = None,
    score_kind: Annotated[str, typer.Option(help="probability, percent, logit or raw.")] = "probability",
    threshold: Annotated[float | None, typer.Option(help="The score at which the decision changes.")] = None,
    lower: Annotated[Name, typer.Option(help="The column of the intervals' lower bounds.")] = None,
    upper: Annotated[Name, typer.Option(help="The column of their upper bounds.")] = None,
    std: Annotated[Name, typer.Option(help="The column of the scores' standard deviations.")] = None,
    draws: Annotated[Names, typer.Option(help="A column of draws from the model's distribution. Repeat it.")] = None,
    level: Annotated[float | None, typer.Option(help="The intervals' stated level, such as 0.9.")] = None,
    segment: Annotated[Names, typer.Option(help="A column whose groups are also checked apart.")] = None,
    protected: Annotated[Names, typer.Option(help="A column whose groups are also compared for fairness.")] = None,
    adverse: Annotated[Name, typer.Option(help="The side of the threshold that harms the person: high or low.")] = None,
    grade: Annotated[Name, typer.Option(help="The column of rating grades.")] = None,
    sheet: Sheet = None,
    decimal: DecimalMark = None,
    html: Annotated[Path | None, typer.Option(help="Write the report here.")] = None,
    as_json: AsJson = False,
    _: Verbose = False,
) -> None:
    """Check one file, with no configuration and no store. Columns given no role are features."""
    from governance import api, export
    from governance.config import SourceSpec, parse
    from governance.findings import Status, exit_status

    if level is not None and not 0 < level < 1:
        raise InputError(f"--level is {level:g}. Give a share between 0 and 1, such as 0.9 for 90%.")

    def spec(path: Path) -> SourceSpec:
        return parse(SourceSpec, {"path": path, "sheet": sheet, "decimal": decimal}, origin="")

    checked = api.check(
        spec(file),
        spec(reference) if reference else None,
        score=score or None,
        label=label,
        id=id,
        task=task,
        positive=positive,
        negative=negative,
        score_kind=score_kind,
        threshold=threshold,
        lower=lower,
        upper=upper,
        std=std,
        level=level,
        draws=draws or (),
        segments=segment or (),
        protected=protected or (),
        adverse=adverse,
        grade=grade,
    )
    findings = checked.report.findings
    if html:
        checked.save_html(html)
    if as_json:
        print_json([export.record(finding, checked.report.model.name) for finding in findings])
    else:
        print_verdict(str(file), findings)
        if not (score and label):
            say(f"  Add {'--label' if score else '--score and --label'} to check calibration and performance.")
        if level is None and any(each.metric == "coverage" and each.status is Status.INFO for each in findings):
            say("  Add --level, such as 0.9, to judge the intervals' coverage.")
        if not reference:
            say("  Add --reference FILE to check drift.")
        if any(finding.provisional for finding in findings):
            say("  Some labels are missing. To judge the outcomes now, check a period whose labels are all in.")
        say(f"  Report: {html}" if html else "  Add --html PATH for the full report.")
    raise typer.Exit(exit_status(findings))
