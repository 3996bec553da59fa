"""One window's findings, as incidents see them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from governance.config import Monitored
from governance.findings import Finding, Status
from governance.runs import Signals
from governance.stats.movement import Signal
from governance.windows import Window


@dataclass(frozen=True)
class Sign:
    """A breach, or a failure that has lasted."""

    finding: Finding
    strain: float
    onset: datetime | None  # when the change began, if a signal's history tells


@dataclass(frozen=True)
class Observation:
    model: Monitored
    window: Window
    reference_id: int
    findings: Sequence[Finding]
    signals: Iterable[Signals]
    failing: Collection[object] = ()  # the subjects whose errors have lasted

    @property
    def step(self) -> timedelta:
        return self.model.window.nominal

    @cached_property
    def signs(self) -> list[Sign]:
        flagged = (f for f in self.findings if f.status is Status.BREACH or f.subject in self.failing)
        return [Sign(finding, max(self._strain(finding), 1.0), self._onset(finding)) for finding in flagged]

    @cached_property
    def pulls(self) -> dict[str | None, float]:
        """How far each column has moved the model's output."""
        shifts = (f for f in self.findings if f.metric == "mean_shap_shift" and f.segment is None)
        return {f.column: abs(f.value) for f in sorted(shifts, key=lambda f: abs(f.value or 0)) if f.value is not None}

    def relief(self, breach: Finding) -> float | None:
        """Return the strain that is left of an earlier breach, or None if this window cannot tell."""
        if breach.column is not None and breach.column not in self._columns:
            return 0.0
        if breach.status is Status.ERROR:
            alike = {f.status for f in self.findings if f.check == breach.check and breach.column in (None, f.column)}
            return 0.0 if alike - {Status.INSUFFICIENT_DATA} and Status.ERROR not in alike else None
        alike_now = self._by_measure[breach.subject[:-1]]
        if breach.metric == "segment_share" and not alike_now:  # a reference without the group may have been adopted
            return 0.0 if any(finding.metric == breach.metric for finding in self.findings) else None
        if any(finding.model_version == breach.model_version for finding in self.findings if finding.model_version):
            # Other versions speak for this one only once it has been retired.
            alike_now = [finding for finding in alike_now if finding.model_version == breach.model_version]
        if not alike_now or not all(self._is_clear(finding) for finding in alike_now):
            return None
        return max(self._strain(finding) for finding in alike_now)

    def _is_clear(self, finding: Finding) -> bool:
        """A metric that is now only described has lost the fixed limit that it breached."""
        freed = finding.status is Status.INFO and finding.value is not None and not self._by_subject[finding.subject]
        return not finding.provisional and (freed or finding.status in (Status.OK, Status.WARN))

    def _strain(self, finding: Finding) -> float:
        """Without a signal, as under a fixed limit, the value's ratio to its limit stands in."""
        if signals := self._by_subject[finding.subject]:
            return max(signal.strain for signal in signals)
        if not finding.value or not finding.limit:
            return 0.0
        ratio = abs(finding.value / finding.limit)
        return max(ratio, 1 / ratio) if finding.status is Status.BREACH else min(ratio, 1 / ratio)

    def _onset(self, finding: Finding) -> datetime | None:
        worst = max(self._by_subject[finding.subject], key=lambda signal: signal.strain, default=None)
        if worst is None or not worst.age:
            return None
        return self.model.calendar.holding(self.window.start - (worst.age - 1.5) * self.step).start

    @cached_property
    def _columns(self) -> Collection[str]:
        return {*self.model.layout().kinds, *(finding.column for finding in self.findings if finding.column)}

    @cached_property
    def _by_measure(self) -> defaultdict[object, list[Finding]]:
        found: defaultdict[object, list[Finding]] = defaultdict(list)
        for finding in self.findings:
            found[finding.subject[:-1]].append(finding)
        return found

    @cached_property
    def _by_subject(self) -> defaultdict[object, list[Signal]]:
        found: defaultdict[object, list[Signal]] = defaultdict(list)
        for signals in self.signals:
            for key, signal in signals.items():
                found[key[:-1]].append(signal)
        return found
