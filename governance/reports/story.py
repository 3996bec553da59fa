"""The answer to "is this model healthy, and if not, what changed?", in sentences. The terminal prints it too."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from governance.findings import Finding, Status, verdict
from governance.words import listed

_MOST_TOLD = {Status.BREACH: 5, Status.ERROR: 2, Status.WARN: 2}  # the rest are only named
_SPAN = re.compile(r"Over the last \d+ windows, ")
_FAULTS = {
    "quality": "a data quality problem",
    "drift": "drift",
    "calibration": "miscalibration",
    "performance": "a loss of performance",
    "intervals": "a problem with its intervals",
    "attribution": "a changed effect on the score",
    "fairness": "a changed gap between groups",
}
_METRIC_FAULTS = {
    "replay_mismatch_share": "scores that its model file does not reproduce",
    "rank_reversal": "its ranking reverses at the extreme scores",
    "spread_ratio": "a changed spread of errors",
    "standardised_sd": "a wrongly stated SD",
}


class Topic(NamedTuple):
    """What one point is about. Several metrics usually see the same change, and it is told once."""

    check: str
    column: str | None
    version: str | None

    @classmethod
    def of(cls, finding: Finding) -> "Topic":
        return cls(finding.check, finding.column, finding.model_version)


@dataclass(frozen=True)
class Point:
    status: Status
    lead: str
    text: str

    def __str__(self) -> str:
        return f"{self.lead}: {self.text}"


@dataclass(frozen=True)
class Story:
    status: Status
    headline: str
    points: list[str]


def tell(findings: Sequence[Finding]) -> Story:
    from governance.checks.attribution import ranked  # it brings NumPy, and the terminal imports this module early

    findings = ranked(findings)
    return Story(verdict(findings), headline(findings), [str(point) for point in points(findings, since={})])


def headline(findings: Sequence[Finding]) -> str:
    status = verdict(findings)
    worst = [finding for finding in findings if finding.status is status]
    if status is Status.BREACH:
        faults = (_naming(_fault(check, found), "in", found) for check, found in by_check(worst).items())
        return f"This model needs attention: {'; '.join(faults)}.{_sound(worst, findings)}"
    if status is Status.ERROR:
        return f"This model's health is not known: {_checks(worst)} failed."
    if status is Status.INSUFFICIENT_DATA and _waiting(findings):
        return "This model's health is not known yet."
    if status is Status.INSUFFICIENT_DATA:
        return "This model's health is not known: there was too little to judge."
    unjudged = [check for check in _unjudged(findings) if _is_blind(check, findings)]
    caveat = f" {listed(unjudged).capitalize()} could not be judged." if unjudged else ""
    if status is Status.WARN:
        return f"No limit is breached, but {_checks(worst)} gave a warning.{caveat}"
    if _unjudged(findings) or any(finding.provisional for finding in findings):
        return f"No problem was found in what can be judged so far.{caveat}"
    return "This model is healthy: nothing that was checked is outside its limits."


def points(findings: Sequence[Finding], since: Mapping[Topic, str]) -> list[Point]:
    """Tell each change once, worst first, and then what is not known. `since` dates the breaches."""
    versioned = len({finding.model_version for finding in findings} - {None}) > 1
    told: list[Point] = []
    for status, most in _MOST_TOLD.items():
        leading = [finding for finding in worst_of_each(findings) if finding.status is status]
        for finding in leading[:most]:
            began = since.get(Topic.of(finding))
            lead = _lead(finding, versioned=versioned) + (f", since {began}" if began else "")
            told.append(Point(status, lead, " ".join(_text(finding, findings))))
        if rest := leading[most:]:
            named = (_naming(check, "of", found) for check, found in by_check(rest).items())
            told.append(Point(status, f"{len(rest):,} more", f"{'; '.join(named)}."))
    return [*told, *_caveats(findings)]


def worst_of_each(findings: Iterable[Finding]) -> list[Finding]:
    """Return each topic's worst finding, worst first. Checks take turns, so that one cannot crowd out the rest."""
    worst: dict[Topic, Finding] = {}
    for finding in sorted(findings, key=lambda finding: (finding.status.rank, finding.segment is not None)):
        worst.setdefault(Topic.of(finding), finding)
    turns = [(turn, finding) for found in by_check(worst.values()).values() for turn, finding in enumerate(found)]
    return [finding for _, finding in sorted(turns, key=lambda pair: (pair[1].status.rank, pair[0]))]


def by_check(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.check].append(finding)
    return dict(groups)


def _sound(breaches: Sequence[Finding], findings: Sequence[Finding]) -> str:
    """Bad data alone must not read as a bad model."""
    statuses = {finding.status for finding in findings if finding.check == "calibration"} - {Status.INFO}
    only_data = all(finding.check == "quality" for finding in breaches)
    return " It is well calibrated on the events that can be used." if only_data and statuses == {Status.OK} else ""


def _fault(check: str, findings: Sequence[Finding]) -> str:
    usual = _FAULTS.get(check, f"a {check} breach")
    return " and ".join(dict.fromkeys(_METRIC_FAULTS.get(finding.metric, usual) for finding in findings))


def _text(finding: Finding, findings: Sequence[Finding]) -> Iterator[str]:
    """Say what is wrong in words, if that is known, then give the figures, then name the segments that share it."""
    alike = [other for other in findings if Topic.of(other) == Topic.of(finding)]
    for other in alike:
        if (other.metric, other.segment) == ("diagnosis", finding.segment):
            yield _without_shared_span(other.reason, finding.reason)
    yield finding.reason
    others = _segments(other for other in alike if other.status is finding.status and other.segment != finding.segment)
    if others:
        yield f"It is also flagged for {listed(others)}."


def _without_shared_span(words: str, figures: str) -> str:
    """Name the windows once, with the figures."""
    span = _SPAN.match(words)
    if not (span and figures.startswith(span[0])):
        return words
    rest = words.removeprefix(span[0])
    return rest[0].upper() + rest[1:]


def _caveats(findings: Sequence[Finding]) -> Iterator[Point]:
    for check, found in _unjudged(findings).items():
        extent = "not judged" if _is_blind(check, findings) else "not fully judged"
        first = min(found, key=lambda finding: finding.segment is not None)
        reason = f"For {first.segment}: {first.reason}" if first.segment and len(_segments(found)) > 1 else first.reason
        yield Point(Status.INSUFFICIENT_DATA, f"{_naming(check.capitalize(), 'of', found)} {extent}", reason)
    if waiting := _waiting(findings):
        checks = listed(waiting, most=len(waiting)).capitalize()
        yield Point(Status.INSUFFICIENT_DATA, "Waiting for labels", f"{checks} cannot pass until the outcomes are in.")
    elif any(finding.provisional for finding in findings):
        yield Point(Status.INFO, "Provisional", "These findings may change as labels arrive.")


def _waiting(findings: Sequence[Finding]) -> list[str]:
    return list(by_check(f for f in findings if f.status is Status.INSUFFICIENT_DATA and f.provisional))


def _unjudged(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    """Group what was not judged, other than for want of labels that are still to come."""
    return by_check(f for f in findings if f.status is Status.INSUFFICIENT_DATA and not f.provisional)


def _is_blind(check: str, findings: Sequence[Finding]) -> bool:
    return not any(finding.check == check and finding.status.judged for finding in findings)


def _lead(finding: Finding, *, versioned: bool) -> str:
    lead = _naming(finding.check.capitalize(), "of", [finding])
    return f"{lead} (version {finding.model_version})" if versioned and finding.model_version else lead


def _naming(subject: str, joint: str, findings: Sequence[Finding]) -> str:
    """Name the columns, and the segments too if the findings are confined to them."""
    columns = list(dict.fromkeys(finding.column for finding in findings if finding.column))
    named = f"{subject} {joint} {listed(columns)}" if columns else subject
    return f"{named} for {listed(_segments(findings), 3)}" if all(finding.segment for finding in findings) else named


def _segments(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.segment for finding in findings if finding.segment))


def _checks(findings: Iterable[Finding]) -> str:
    names = list(by_check(findings))
    return f"the {listed(names)} check{'s' if len(names) > 1 else ''}"
