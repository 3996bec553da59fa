"""What was decided, by whom, and for which reasons."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from governance.cases import Case, Cell, Event, Reason, Workings
from governance.config import Monitored
from governance.config.digests import digest_of
from governance.config.explain import Decider, ExplainSpec, Phrase
from governance.pipeline.explaining import thresholds
from governance.pipeline.explaining.thresholds import Threshold
from governance.words import listed, quoted

_PLAIN = {"model": Decider(by="model"), "rule": Decider(by="rule"), "person": Decider(by="person")}
_SLIGHT = 0.01  # of all that pushed toward the decision: too little to be called a principal reason


@dataclass(frozen=True)
class Policy:
    model: Monitored
    spec: ExplainSpec
    thresholds: Sequence[Threshold]

    @cached_property
    def digest(self) -> str:
        return digest_of(self.model.settings())

    def adverse(self, time: datetime, cells: Mapping[str, Cell]) -> bool | None:
        """Whether a decision went against the person, if that is known."""
        if (logged := self._logged(cells)) is not None:
            return logged
        threshold, decider = thresholds.at(self.thresholds, time), self._decider(cells)
        return self._by_score(cells, threshold.value) if threshold and decider and decider.by == "model" else None

    def case(self, event: Event, workings: Workings | None, problem: str) -> Case:
        """Put a decision into words. `problem` says why there are no workings."""
        threshold, decider = thresholds.at(self.thresholds, event.time), self._decider(event.cells)
        case = Case(
            event,
            self.digest,
            self._score(event.cells),
            likeliest(event, self.model),
            workings,
            threshold.value if threshold else None,
            threshold.source if threshold else "",
            self.model.adverse,
            self.adverse(event.time, event.cells),
            decider.by if decider else None,
        )
        if decider and decider.by != "model":
            case = _not_by_model(case, decider, problem)
        elif workings is None:
            return replace(case, refusal=problem)
        elif decider and case.adverse and self._by_score(event.cells, case.threshold):
            case = self._with_reasons(case, workings)
        case = replace(case, no_letter=next(self._obstacles(case), ""))
        return replace(case, cautions=[*case.cautions, *self._cautions(case, threshold)])

    def _score(self, cells: Mapping[str, Cell]) -> float | None:
        """For a multiclass model, that of the likeliest class."""
        scores = (cells.get(name) for name in self.model.columns.outputs)
        return max((score for score in scores if isinstance(score, float) and math.isfinite(score)), default=None)

    def _by_score(self, cells: Mapping[str, Cell], threshold: float | None) -> bool | None:
        score = self._score(cells)
        if score is None or threshold is None or self.model.adverse is None:
            return None
        return (score >= threshold) == (self.model.adverse == "high")

    def _logged(self, cells: Mapping[str, Cell]) -> bool | None:
        decision = self.spec.decision
        value = cells.get(decision.column) if decision else None
        return (
            None if decision is None or value is None else str(value).casefold() in map(str.casefold, decision.adverse)
        )

    def _decider(self, cells: Mapping[str, Cell]) -> Decider | None:
        declared = self.spec.decided_by
        if declared is None:
            return _PLAIN["model"]
        value = str(cells.get(declared.column) or "")
        return declared.values.get(value) or _PLAIN.get(value.casefold()) if declared.column in cells else None

    def _with_reasons(self, case: Case, workings: Workings) -> Case:
        """Reasons are what pushed toward the adverse side, summed over related columns."""
        sign = 1 if self.model.adverse == "high" else -1
        pushes = {name: sign * value for name, value in workings.contributions.items()}
        groups: dict[Phrase | str, list[str]] = {}
        for name in sorted(pushes, key=pushes.__getitem__, reverse=True):
            groups.setdefault(self._phrases.get(name, name), []).append(name)
        totals = {group: sum(pushes[name] for name in names) for group, names in groups.items()}
        against = sorted((group for group in groups if totals[group] > 1e-12), key=totals.__getitem__, reverse=True)
        reasons = [_reason(group, groups[group], sign * totals[group], case.event) for group in against]
        least = _SLIGHT * sum(totals[group] for group in against)
        count = min(self.spec.most_reasons, sum(totals[group] >= least for group in against) or 1)
        return replace(case, reasons=tuple(reasons[:count]), lesser=tuple(reasons[count:]))

    @cached_property
    def _phrases(self) -> dict[str, Phrase]:
        return {name: phrase for phrase in self.spec.reasons for name in phrase.features}

    def _obstacles(self, case: Case) -> Iterator[str]:
        if self.model.task == "multiclass":
            yield "A multiclass model has no adverse side."
        if unset := [key for key in ("threshold", "adverse") if getattr(self.model, key) is None]:
            sides = ' ("high" or "low")' if self.model.adverse is None else ""
            yield f"The adverse side is never guessed: set the model's {listed(unset)}{sides}."
        if case.decided_by is None and (declared := self.spec.decided_by):
            value = quoted(str(case.event.cells.get(declared.column) or ""))
            yield f"Who decided is not known: add {value} to explain.decided_by.values."
        if case.decided_by != "model":
            return
        if case.adverse != self._by_score(case.event.cells, case.threshold):
            yield (
                f"The logged decision is {case.decision}, which does not follow from the score and the threshold. "
                "Correct explain.thresholds, or declare who decided in explain.decided_by."
            )
        if case.adverse and not case.reasons:
            yield 'Nothing pushed toward it, since the baseline is adverse too. Set explain.baseline = "threshold".'

    def _cautions(self, case: Case, threshold: Threshold | None) -> Iterator[str]:
        cells = case.event.cells
        inferred = case.decided_by == "model" and self._logged(cells) is None
        if inferred and threshold and self._by_score(cells, threshold.rival) not in (None, case.adverse):
            yield (
                f"The threshold changed from {threshold.rival:g} to {threshold.value:g} at about this time, and the "
                "earlier one gives the opposite decision. Confirm it, or give the exact time in explain.thresholds."
            )
        for reason in (reason for reason in case.reasons if reason.features):
            lead = reason.features[0]
            if not reason.approved:
                yield f"{lead} has no approved wording. Add it to explain.reasons."
            elif lead in cells and cells[lead] is None and not self._phrases[lead].missing:
                yield f"{lead} was empty, which its wording may not convey. Give its reason a `missing` text."
            if protected := [name for name in reason.features if name in self.model.columns.protected]:
                yield f"A principal reason rests on {listed(protected)}, which is declared protected. Refer this case."
        if not case.no_letter and case.adverse is not False and not self.spec.letter.contest:
            yield "The letter names no contact for contesting the decision. Set explain.letter.contest."


def likeliest(event: Event, model: Monitored) -> str | None:
    scores = {label: event.cells.get(column) for label, column in model.columns.scores.items()}
    known = {label: score for label, score in scores.items() if isinstance(score, float)}
    return max(known, key=known.__getitem__, default=None)


def _not_by_model(case: Case, decider: Decider, problem: str) -> Case:
    cautions = [f"No contributions are shown. {problem}"] if problem else []
    if case.adverse is not False and not decider.text:
        cautions.append(f"The {decider.by}'s reason has no approved wording. Add it to explain.decided_by.values.")
    given = (Reason((), decider.text, None, True),) if decider.text and case.adverse is not False else ()
    return replace(case, reasons=given, cautions=cautions)


def _reason(group: Phrase | str, features: list[str], contribution: float, event: Event) -> Reason:
    if isinstance(group, str):  # it is still given, since leaving it out would promote a lesser reason
        return Reason((group,), group.replace("_", " ").capitalize(), contribution, False)
    empty = features[0] in event.cells and event.cells[features[0]] is None
    return Reason(tuple(features), (empty and group.missing) or group.text, contribution, True)
