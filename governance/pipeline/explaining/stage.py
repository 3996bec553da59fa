"""The explanations stage: a seeded sample of each window, replayed and explained."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from governance import sources
from governance.config import Monitored
from governance.errors import InputError
from governance.explain import load
from governance.pipeline.analysis import Analysis
from governance.pipeline.claim import Claim
from governance.pipeline.explaining import background, bulk, events, logged
from governance.pipeline.explaining.explainer import Candidate, Explainer, no_model
from governance.pipeline.explaining.loading import read
from governance.pipeline.explaining.replay import Mask, Replay
from governance.pipeline.explaining.setup import spec_of
from governance.pipeline.feed import Feed
from governance.runs import Stage, Summaries
from governance.store import models
from governance.summaries.attribution import Attribution, Effects, Moments, Replays
from governance.summaries.dots import Dots
from governance.summaries.scan import Cohort
from governance.summaries.summary import Summary, Version
from governance.words import FEWEST_TO_NAME

_SAMPLE, _SLOW_SAMPLE = 2_000, 100  # the latter where each event takes thousands of calls to the model


def analysis(model: Monitored, feed: Feed, claim: Claim) -> Analysis | None:
    return _Attribution(Explainer(claim.store, model, model.explain, claim.clock())) if model.explain else None


def validate(model: Monitored) -> None:
    """Raise if the stage could not run, for `governance validate`."""
    if not (model.explain or model.columns.shap):
        return
    spec, source = spec_of(model), sources.open_source(model.source)
    events.require(source, model, spec)
    first = next(sources.read(source, model.layout()), None)
    for file in spec.files:
        predictor = load(read(file), file, model)
        if first is not None and np.isnan(predictor.score(first.slice(0, 1_000))).all():
            raise InputError(f"{file.name} can score none of the first events. Check what its columns should hold.")
        predictor.close()


def keep_reasons(model: Monitored, feed: Feed, claim: Claim) -> None:
    """Called once in each run, after the model's windows are evaluated."""
    if model.explain and model.explain.keep:
        bulk.keep(model, feed.source, claim)


@dataclass
class _Attribution:
    explainer: Explainer
    stage: Stage = Stage.EXPLANATIONS
    _sizes: dict[str, int] = field(default_factory=dict)

    def recipe(self) -> str:
        """Once a file has made logged scores, a later one does not read the reference again: it may be purged."""
        model, store = self.explainer.model, self.explainer.store
        spec = spec_of(model)
        digests = [sha256(read(file)).hexdigest() for file in spec.files]
        if not model.reference.source:
            with store.reading() as connection:
                digests = [*(each.digest for each in models.editions(connection, model.name)), *digests][:1]
        shaping = spec.model_dump(include={"sample", "output", "base_value", "features", "categories", "iterations"})
        return json.dumps([digests, background.recipe_of(model, spec), shaping], sort_keys=True)

    def summarize(self, cohort: Cohort) -> Summaries:
        return {version: Summary(attribution=self._of(version, sample)) for version, sample in cohort.samples.items()}

    def _of(self, version: Version, sample: pa.Table) -> Attribution:
        explainer, spec = self.explainer, self.explainer.spec
        if explainer.model.columns.shap:
            sample = sample.slice(0, spec.sample)
            replays = [logged.replay(sample, explainer.model, spec)]
        else:
            since, replays = _earliest(sample, explainer.model), []
            for candidate in chain(explainer.configured(version), explainer.kept(version, since or explainer.now)):
                if any(each.origin.digest == candidate.digest for each in replays):
                    continue
                sample = sample if replays else sample.slice(0, spec.sample or self._size(candidate, sample))
                replays.append(explainer.replay(candidate, version, sample, since))
                if not _differing(replays).any():
                    break
        if not replays:
            return Attribution(problem=no_model(version))
        # The default file is expected to move on to a new version, but a version's own file is not.
        return _summary(replays, sample, explainer.model, named=version is None or version in spec.versions)

    def _size(self, candidate: Candidate, sample: pa.Table) -> int:
        if candidate.digest not in self._sizes:
            method = self.explainer.replay(candidate, None, sample.slice(0, 3), None).origin.method
            self._sizes[candidate.digest] = _SLOW_SAMPLE if method == "permutation" else _SAMPLE
        return self._sizes[candidate.digest]


def _earliest(sample: pa.Table, model: Monitored) -> datetime | None:
    """Training data may have no times."""
    if model.columns.time not in sample.schema.names:
        return None
    first: datetime | None = pc.min(sample[model.columns.time].cast(pa.timestamp("us"))).as_py()
    return first and first.replace(tzinfo=UTC)


def _differing(replays: list[Replay]) -> Mask:
    """Mark the events that some model could be checked on, and that none reproduces."""
    compared = np.any([each.compared for each in replays], axis=0)
    return np.asarray(compared & ~np.any([each.agrees for each in replays], axis=0))


def _summary(replays: list[Replay], sample: pa.Table, model: Monitored, *, named: bool) -> Attribution:
    best, differing = max(replays, key=lambda each: int(each.agrees.sum())), _differing(replays)
    agreeing = np.any([each.agrees for each in replays], axis=0)
    by_earlier = agreeing.sum() - replays[0].agrees.sum() if named and replays[0].configured else 0
    tally = Replays(
        sampled=sample.num_rows,
        compared=int((agreeing | differing).sum()),
        differing=int(differing.sum()),
        gaps=float(np.nansum(np.abs(best.logged - best.replayed)[differing].max(axis=1))),
        by_earlier=int(by_earlier),
        unexplained=int((~best.adds_up).sum()),
    )
    if best.adds_up.sum() < FEWEST_TO_NAME:
        return Attribution(best.origin, replays=tally)
    explained, effects, dots = sample.filter(best.adds_up), {}, {}
    for output, label in enumerate(model.columns.scores or [""]):
        values = best.values[best.adds_up, :, output]
        own = {name: Moments.of(column) for name, column in zip(best.features, values.T, strict=True)}
        effects[label] = Effects(own, Moments.of(values.sum(axis=1)))
        dots[label] = Dots.of(explained, best.features, values, curves=not label)
    return Attribution(best.origin, effects, tally, dots)
