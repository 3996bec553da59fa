"""Write docs/metrics.md from the catalogue of checks. Run it after adding or changing a metric."""

from collections.abc import Iterator
from pathlib import Path

from governance.checks.catalogue import CHECKS, METHOD, Check
from governance.checks.check import Metric

PAGE = Path(__file__).resolve().parents[1] / "docs" / "metrics.md"

_OPENING = """\
<!-- Written by scripts/metrics_page.py from governance/checks/catalogue.py. Change those, and not this page. -->

# Metrics

Each finding holds one metric of one check, under the name given here. A metric with a least effect is judged. The
others are there to be read, and are judged only if you set a [fixed limit](alerts.md) on them. A model gets the metrics
that suit its task and columns. A share is stored from 0 to 1, and a point is 0.01 of one. The
[baseline audit](recalibration.md#the-baseline-audit) has metrics of its own.

## How a finding is judged
"""
_WORSE = {"higher": "Higher", "lower": "Lower", "either": "Either way"}


def page() -> str:
    lines = [_OPENING, *(f"- {rule}" for rule in METHOD)]
    for check in CHECKS.values():
        lines += _section(check)
    return "\n".join(lines) + "\n"


def _section(check: Check) -> Iterator[str]:
    yield f"\n## {check.name.capitalize()}\n\n{check.question}\n\n**After a breach:** {check.advice}\n"
    yield "| Metric | In reports | How to read it | Worse | Least effect that breaches |\n|---|---|---|---|---|"
    yield from map(_row, check.metrics)


def _row(metric: Metric) -> str:
    cells = (f"`{metric.name}`", metric.title, metric.description, _WORSE[metric.worse], metric.tolerance)
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
