"""Finding the model that made some scores. It is the one that reproduces them, whatever file is configured today."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import sha256

import numpy as np
import pyarrow as pa

from governance.cases import Origin
from governance.config import Monitored
from governance.config.explain import ExplainSpec, ModelFile
from governance.pipeline.explaining import background
from governance.pipeline.explaining.loading import Loader, how, read
from governance.pipeline.explaining.replay import Replay, agree, logged_scores
from governance.store import Store, models
from governance.store.models import Background, Edition

_CHANCE = 0.1  # the share of scores that another model might hit by accident


@dataclass(frozen=True)
class Candidate:
    file: ModelFile
    digest: str
    background: Background
    content: bytes | None  # unless it is in the store

    @property
    def loading(self) -> str:
        return how(self.file)


class Explainer(AbstractContextManager["Explainer"]):
    def __init__(
        self, store: Store, model: Monitored, spec: ExplainSpec, now: datetime, loader: Loader | None = None
    ) -> None:
        self.store, self.model, self.spec, self.now = store, model, spec, now
        self._loader = loader or Loader(model)

    def __exit__(self, *_: object) -> None:
        self._loader.close()

    def configured(self, version: str | None) -> Iterator[Candidate]:
        """Yield the model that the configuration names for a version, if it names one."""
        if (file := self.spec.file(version)).name:
            content = read(file)
            yield Candidate(file, sha256(content).hexdigest(), self._background, content)

    def kept(self, version: str | None, moment: datetime) -> Iterator[Candidate]:
        """Yield the files that have made a version's scores before, the likeliest at that moment first."""
        with self.store.reading() as connection:
            own = [each for each in models.editions(connection, self.model.name) if each.version == version]
        configured = [self.spec, *self.spec.versions.values()]
        pinned = {each.sha256.lower() for each in configured if each.allow_pickle and each.sha256}
        trusted = tuple(name for each in configured for name in each.trusted)
        own.sort(key=lambda each: each.since)
        for each in [*(e for e in reversed(own) if e.since <= moment), *(e for e in own if e.since > moment)]:
            leave = {"sha256": each.digest, "allow_pickle": each.digest in pinned, "trusted": trusted, "function": None}
            file = ModelFile.model_validate_json(each.loading).model_copy(update=leave)
            yield Candidate(file, each.digest, each.background, None)

    def replay(self, candidate: Candidate, version: str | None, events: pa.Table, since: datetime | None) -> Replay:
        """Explain events by one model, and keep its file if it made their scores."""
        predictor = self._loader.predictor(candidate.file, candidate.digest, lambda: self._content(candidate))
        used = candidate.background
        found = predictor.explain(events, background.events_of(self.store, used))
        order = [predictor.classes.index(label) for label in self.model.columns.scores] or [0]
        scores, replayed = logged_scores(events, self.model), found.score.reshape(events.num_rows, -1)[:, order]
        agrees = agree(scores, replayed, self.spec.tolerance)
        if candidate.content and candidate.file.model and since and agrees.mean() > _CHANCE:
            edition = Edition(
                version, candidate.digest, candidate.loading, used, self.model.calendar.holding(since).start
            )
            with self.store.writing() as connection:
                models.save_edition(connection, self.model.name, edition, candidate.content, self.now)
        digest = candidate.digest if candidate.file.model else ""
        origin = Origin(candidate.file.name, digest, found.output, found.method, used.name, used.digest)
        base = np.broadcast_to(found.base_value[order], scores.shape)
        values, configured = found.values[:, :, order], candidate.content is not None
        return Replay(origin, found.features, values, base, scores, replayed, found.verified, agrees, configured)

    @cached_property
    def _background(self) -> Background:
        return background.current(self.store, self.model, self.spec, self.now)

    def _content(self, candidate: Candidate) -> bytes:
        with self.store.reading() as connection:
            return models.content(connection, candidate.digest) if candidate.content is None else candidate.content


def no_model(version: str | None) -> str:
    if version is None:
        return "No model file is known for events without a version. Set explain.model."
    return f"No model file is known for version {version!r}. Name one under explain.versions."
