"""Choosing the rows that a model's intervals and region are fitted on.

They are read again for each run that needs them. They are people's data, so the store keeps only their digest.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from governance.config import Monitored, ReferenceSpec
from governance.errors import InputError
from governance.pipeline.feed import Feed
from governance.pipeline.references import reference_feed
from governance.stats.intervals import Mask
from governance.summaries import hashing, rows
from governance.summaries.logged import terms
from governance.summaries.summary import Version
from governance.uncertainty.configured import MOST_ROWS, Fitted, outcomes, usable
from governance.uncertainty.method import is_binary

_MOST_SCORES = 200_000
_FEWEST = 30
_HELD_OUT = 3  # one row of the reference in so many is kept from the fit, to show how it does on new events


@dataclass(frozen=True)
class Fits:
    model: Monitored
    feed: Feed
    ready: Callable[[ReferenceSpec], bool]  # whether a reference has ended, and has the outcomes that a fit needs

    def of(self, version: Version) -> Fitted | None:
        """Scores belong to their version. What is fitted on the features alone serves any."""
        own, about = self._all.get(version), terms(self.model)
        if own or (about.method and not about.stand_in):
            return own
        return max(self._shared.values(), key=lambda fitted: len(fitted.rows), default=None)

    def behind(self, version: Version, events: pa.Table) -> Fitted | None:
        """Like `of`, but a version's reference may be a file that names no version, and is then known by its rows."""
        unnamed = self._own.values() if version is None else ()
        return next((fitted for fitted in unnamed if seen(fitted, events).any()), None) or self.of(version)

    def digests(self) -> list[tuple[Version, str]]:
        return [
            (version, hashing.digest(rows.hashes(fitted.rows, name) for name in (rows.ROW, rows.OUTCOME)))
            for version, fitted in self._all.items()
        ]

    @property
    def _all(self) -> dict[Version, Fitted]:
        return self._shared | self._own

    @cached_property
    def _shared(self) -> dict[Version, Fitted]:
        if training := training_of(self.model):
            return self._fit(training, "training", hold_out=False)
        return self._fit(self.model.reference, "reference") if self.ready(self.model.reference) else {}

    @cached_property
    def _own(self) -> dict[Version, Fitted]:
        own: dict[Version, Fitted] = {}
        for name, version in self.model.versions.items():
            fits = self._fit(version.reference, f"versions.{name}.reference") if self.ready(version.reference) else {}
            if fitted := fits.get(name) or fits.get(None):
                own[name] = fitted
        return own

    def _fit(self, spec: ReferenceSpec, key: str, *, hold_out: bool = True) -> dict[Version, Fitted]:
        model, about = self.model, terms(self.model)
        size = _MOST_SCORES if about.method and not about.stand_in else MOST_ROWS
        samples: defaultdict[Version, rows.Sample] = defaultdict(lambda: rows.Sample(size))
        unused = set(model.columns.wide) - set(model.uncertainty.inputs(model.columns) if model.uncertainty else ())
        for batch in reference_feed(spec, self.feed).batches(spec.period(model.timezone)):
            batch = rows.hashed(batch, model).drop_columns(list(unused & set(batch.schema.names)))
            kept = usable(pa.Table.from_batches([batch]), model) & (
                (rows.hashes(batch, rows.ROW) % _HELD_OUT > 0) | (not hold_out)
            )
            for version, part in rows.by_version(batch.filter(kept), model) if kept.any() else ():
                samples[version].add(part)
        tables = {version: pa.Table.from_batches([samples[version].rows()]) for version in sorted(samples, key=str)}
        tables = {version: table.filter(~rows.repeats(table, model)) for version, table in tables.items()}
        if fits := {version: Fitted(model, table) for version, table in tables.items() if _enough(table, model)}:
            return fits
        needs = (" with outcomes" + " of both kinds" * (model.task == "binary")) * bool(about.method)
        raise InputError(
            f"The {key} of model {model.name!r} has too few events{needs} to fit its uncertainty on. It is read "
            "for every run, so if its events were purged, name a copy of them or a later period."
        )


def training_of(model: Monitored) -> ReferenceSpec | None:
    """A model's scores on its own training data flatter it, so methods that use scores keep to the reference."""
    about = terms(model)
    if model.training is None or (about.method and not about.stand_in):
        return None
    return ReferenceSpec.model_construct(source=model.training)


def seen(fitted: Fitted, events: pa.Table) -> Mask:
    """Mark the events that a fit was made from."""
    known, hashes = rows.hashes(fitted.rows, rows.ROW), rows.hashes(events, rows.ROW)  # a sample is in their order
    return np.asarray(known[np.searchsorted(known, hashes) % known.size] == hashes)


def _enough(table: pa.Table, model: Monitored) -> bool:
    one_sided = terms(model).method and model.task == "binary" and not is_binary(outcomes(table, model))
    return len(table) >= _FEWEST and not one_sided
