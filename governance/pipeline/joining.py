"""Giving events their labels from a second table or file."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from governance import sources
from governance.config import Monitored, SourceSpec
from governance.config.labels import LabelsSpec
from governance.errors import GovernanceError, InputError
from governance.events import Kind, Layout
from governance.sources.labels import LabelTable
from governance.summaries import rows
from governance.summaries.scan import Cohort


@dataclass(frozen=True)
class Join:
    """The labels are read once, when first needed, so that every window of a run sees the same ones."""

    model: Monitored
    labels: LabelsSpec
    spec: SourceSpec
    _failures: list[GovernanceError] = field(default_factory=list)

    @classmethod
    def of(cls, model: Monitored, events: sources.Source) -> "Join | None":
        """Return None unless these events' labels are elsewhere. A reference's own source may hold its own."""
        labels, columns = model.labels, model.columns
        if labels is None:
            return None
        where = f"models.{model.name}.labels"
        if columns.label is None:
            raise InputError(f"{where} needs columns.label, the name of the column that holds the outcome.")
        if labels.positives_only and model.task != "binary":
            raise InputError(f"{where}.positives_only is for binary models. Remove it.")
        if (spec := labels.located(model.source)) is None:
            return None
        if columns.id is None:
            raise InputError(f"{where} needs columns.id, the column by which events are joined to their labels.")
        if spec.path and (spec.table or spec.query):
            raise InputError(f"{where} names a table or a query, but the events are in a file. Give its url too.")
        lacking = sources.absent(events, model.layout(features=False))
        if events.spec != model.source and (columns.label not in lacking or columns.id in lacking):
            return None
        return cls(model, labels, spec)

    @property
    def name(self) -> str:
        return self.spec.path.name if self.spec.path else self.spec.table or str(self.spec.query)

    @property
    def failure(self) -> GovernanceError | None:
        """What has gone wrong so far. Asking does not read the labels."""
        return self._failures[0] if self._failures else None

    def repeats(self, cohort: Cohort) -> int:
        """Count the rows of labels for these events that were left out."""
        if self.table is None or not (self.table.repeated.size and cohort.events):
            return 0
        keys = np.concatenate([rows.hashes(events, rows.KEY) for events in cohort.events.values()])
        return int(np.count_nonzero(np.isin(self.table.repeated, keys)))

    @cached_property
    def census(self) -> str | None:
        with self._noting_failure():
            counted = {name: kind for name, kind in self._layout.kinds.items() if name == self.model.columns.label}
            return sources.census(self._source, replace(self._layout, kinds=counted), None) or sources.stamp(self.spec)
        return None

    @cached_property
    def table(self) -> LabelTable | None:
        with self._noting_failure():
            return LabelTable.load(self._source, self._layout, self._key, self.model.columns.label or "")
        return None

    def labelled(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = self.model.columns
        if self.table is None or columns.id not in batch.schema.names:
            return batch
        return batch.append_column(columns.label, self.table.of(batch[columns.id]))

    @cached_property
    def _source(self) -> sources.Source:
        return sources.open_source(self.spec)

    @property
    def _key(self) -> str:
        return self.labels.id or self.model.columns.id or ""

    @cached_property
    def _layout(self) -> Layout:
        own, label, time = self.model.layout(features=False), self.model.columns.label or "", self.labels.time
        kinds = {self._key: Kind.ID, label: own.kinds[label]} | ({time: Kind.TIME} if time else {})
        layout = replace(own, kinds=kinds, time=time, ranges={})
        for name in sources.absent(self._source, layout):
            if name == label and self.labels.positives_only:
                del kinds[label]  # a list of the positives needs no such column
            elif self._source.columns():  # an empty file lacks nothing
                raise sources.no_column(self._source, name)
        return layout

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except GovernanceError as error:
            self._failures.append(type(error)(f"The labels could not be read. {error}"))
            logging.getLogger(__name__).warning("%s", self._failures[-1])
