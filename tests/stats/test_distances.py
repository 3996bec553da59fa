import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from governance.stats.distances import chi_square, jensen_shannon, ks, psi, wasserstein


def summarise(knots, values):
    """Count values into cells, and sum the open cells' offsets."""
    place = knots.searchsorted(values)
    counts = np.bincount(place + knots.searchsorted(values, "right"), minlength=2 * knots.size + 1)
    offsets = np.where(np.isin(values, knots), 0, values - knots[np.maximum(place - 1, 0)])
    return counts, np.bincount(place, offsets, knots.size + 1)


@pytest.fixture(scope="module")
def junes(public_data):
    hours = pd.read_csv(public_data / "bike_hour.csv.gz").query("mnth == 6")
    return hours[hours.yr == 0], hours[hours.yr == 1]


@pytest.fixture(scope="module")
def from_r(expected):
    return expected("bike_and_nba_drift")["bike_june_2011_vs_june_2012"]


@pytest.mark.parametrize("column", ["temp", "hum", "windspeed", "cnt"])
def test_numeric_distances_match_r(junes, from_r, column):
    samples = [june[column].to_numpy() for june in junes]
    deciles = np.unique(np.quantile(samples[0], np.arange(1, 10) / 10))
    binned = [np.bincount(deciles.searchsorted(values), minlength=deciles.size + 1) for values in samples]
    knots = np.unique(samples)
    before, now = (summarise(knots, values) for values in samples)
    assert psi(*binned) == pytest.approx(from_r[column]["psi_reference_deciles_right_closed"])
    assert ks(before[0], now[0]) == pytest.approx(from_r[column]["ks_D"])
    assert wasserstein(knots, *before, *now) == pytest.approx(from_r[column]["wasserstein1"])


@pytest.mark.parametrize("column", ["weathersit", "weekday"])
def test_chi_square_matches_r_whatever_cells_go_unused(from_r, column):
    result = chi_square(*(np.array([0, *counts]) for counts in from_r[column]["counts"]))
    assert (result.statistic, result.p_value) == pytest.approx((from_r[column]["chi2"], from_r[column]["p"]))


def test_chi_square_matches_scipy_on_samples_of_unequal_size():
    table = np.array([[30, 70], [450, 550]])
    assert chi_square(*table).p_value == pytest.approx(stats.chi2_contingency(table, correction=False).pvalue)


def test_jensen_shannon_matches_scipy():
    table = np.array([[5, 0, 0, 20], [1, 7, 0, 3]])
    assert jensen_shannon(*table) == pytest.approx(jensenshannon(*table, base=2))


def test_psi_gives_an_empty_cell_half_an_event():
    by_hand = (1 - 0.8) * np.log(1 / 0.8) + (0.05 - 0.2) * np.log(0.05 / 0.2)
    assert psi(np.array([80, 20]), np.array([10, 0])) == pytest.approx(by_hand)


def test_psi_does_not_hold_rare_levels_against_a_small_window():
    assert psi(np.array([1_000_000] + [1] * 50), np.array([100] + [0] * 50)) < 1e-6


@pytest.mark.parametrize("knots", [[0.0], [-1.0, 0.0, 0.5, 2.0]])
@pytest.mark.parametrize("shift", [-100, 0.3, 100])
def test_wasserstein_matches_scipy_on_few_knots_when_the_functions_do_not_cross(knots, shift):
    knots, values = np.array(knots), np.random.default_rng(0).normal(size=500).round(1)
    result = wasserstein(knots, *summarise(knots, values), *summarise(knots, values + shift))
    assert result == pytest.approx(stats.wasserstein_distance(values, values + shift))
