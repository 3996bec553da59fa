import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from governance import sources
from governance.config import Columns, Model
from governance.stats import distances, ranking
from governance.stats.tally import Tally
from governance.summaries import hashing, rows
from governance.summaries.algebra import add, pack, unpack
from governance.summaries.histogram import Grid
from governance.summaries.inputs import Inputs
from governance.summaries.outcomes import coarse
from governance.summaries.scan import scan
from governance.summaries.shape import Shape
from governance.summaries.stages import of_outcomes
from governance.summaries.survey import survey
from tests.project import events

COLUMNS = {"id": "event_id", "score": "score", "label": "label", "numeric": ("income",), "categorical": ("channel",)}
MODEL = Model(columns=Columns(**COLUMNS))


def batches(frame, size=1_000):
    table = pa.Table.from_batches(sources.read(sources.from_frame(frame), MODEL.layout()))
    return table.to_batches(max_chunksize=size)


GRIDS = survey(batches(events(days=3, seed=9)), MODEL).grids


def cohort(frame, size=1_000):
    return scan(lambda: batches(frame, size), MODEL, [], GRIDS.get)[0]


def assert_same(left, right):
    assert left.rows == right.rows
    assert left.categorical["channel"].counts.tolist() == right.categorical["channel"].counts.tolist()
    assert left.numeric["income"].counts.tolist() == right.numeric["income"].counts.tolist()
    assert left.numeric["income"].offsets == pytest.approx(right.numeric["income"].offsets, abs=1e-9)


def test_summaries_add():
    frame = events(days=4)
    halves = cohort(frame[:500]).inputs[None], cohort(frame[500:]).inputs[None]
    assert_same(add(*halves), cohort(frame).inputs[None])


def test_a_summary_is_stored_whole():
    inputs = cohort(events(days=1)).inputs[None]
    assert_same(unpack(pack(inputs), Inputs), inputs)


@pytest.mark.parametrize("size", [7, 100, 10_000])
def test_neither_row_order_nor_batch_size_matters_even_with_rival_duplicates(size):
    frame = events(days=2)
    frame = pd.concat([frame, frame[:50], frame[40:90].assign(income=3.0)])
    ordered, shuffled = cohort(frame), cohort(frame.sample(frac=1, random_state=size), size)
    assert ordered.inputs[None].rows == 600
    assert ordered.repeats[None].num_rows == 100
    assert_same(shuffled.inputs[None], ordered.inputs[None])
    assert shuffled.digest(rows.ROW) == ordered.digest(rows.ROW)


def test_of_two_rows_with_one_id_the_labelled_one_counts():
    frame = events(days=1)
    doubled = cohort(pd.concat([frame.assign(label=np.nan), frame]))
    assert of_outcomes(doubled, MODEL)[None].outcomes.tally.n == len(frame)


def test_rows_without_an_id_are_never_taken_for_duplicates():
    frame = events(days=1).assign(event_id=None)
    assert cohort(pd.concat([frame, frame])).inputs[None].rows == 600


def test_text_hashes_depend_on_the_text_alone():
    words = ["", "a", "a\0", "abcdefgh", "abcdefghi", "abcdefgh" * 9, "é", *map(str, range(100_000))]
    hashes = hashing.of_text(pa.array(words))
    assert np.unique(hashes).size == len(words)
    assert hashing.of_text(pa.array(["x", *words[3:6]]).slice(1)).tolist() == hashes[3:6].tolist()


@pytest.mark.parametrize("shift", [0.0, 0.3])
@pytest.mark.parametrize("draw", ["normal", "lognormal", "poisson"])
def test_distances_on_the_grid_are_close_to_scipys(draw, shift):
    rng = np.random.default_rng(4)
    before, now = getattr(rng, draw)(size=50_000) * 1.0, getattr(rng, draw)(size=20_000) + shift
    grid = Grid.fit(before, np.array([before.min(), before.max()]))
    then, counted = grid.count(before), grid.count(now)
    assert distances.ks(then.counts, counted.counts) == pytest.approx(stats.ks_2samp(before, now).statistic, abs=1e-3)
    assert Shape(grid, then).wasserstein(counted) == pytest.approx(stats.wasserstein_distance(before, now), rel=0.01)


def test_a_coarse_tally_is_small_and_keeps_the_auc_and_the_expected_count():
    frame = events(days=1, per_day=200_000)
    small = coarse(Tally.of(frame.label, frame.score))
    assert small.scores.size < 2_000
    assert ranking.auc(small).value == pytest.approx(roc_auc_score(frame.label, frame.score), abs=1e-5)
    assert small.counts @ small.scores == pytest.approx(frame.score.sum())
