"""The rule on its own: its false alarms on series that are not normal, and the changes that it says it can find."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from scipy.special import ndtri

from governance.checks.check import Probe
from governance.checks.gross import unexcused
from governance.checks.judge import judge
from governance.checks.sensitivity import sensitivity
from governance.findings import Finding, Status
from governance.stats.movement import Movement, Signal, learn
from governance.stats.spells import spell
from tests.alerts.timeline import Timeline, during, stream

ALPHA = 1e-5


def probe(signal, least=0.15, check="drift", **more):
    return Probe(Finding(check, "location"), signal, least, **more)


def breaches(signals, movement, **more):
    """Judge each of a series of signals after those before it."""
    verdicts = (judge(probe(now, **more), signals[:i][::-1][:7], movement, ALPHA) for i, now in enumerate(signals))
    return [verdict.finding.status is Status.BREACH for verdict in verdicts]


@pytest.mark.parametrize("share", [False, True])
@pytest.mark.parametrize("windows", [1, 7])
def test_the_smallest_detectable_change_is_found_four_times_in_five(share, windows):
    rng, usual = np.random.default_rng(0), Signal(0.05, 0.05, 300, None if share else 1.0, share=share)
    movement, least = Movement(0.0), 0.01
    promised = sensitivity(probe(usual, least), movement, ALPHA)

    def power(level):
        draws = rng.binomial(300, level, (300, 7)) / 300 if share else rng.normal(level, 300**-0.5, (300, 7))
        series = ([usual] * 6 + [replace(usual, value=value) for value in row[:windows]] for row in draws)
        verdicts = (judge(probe(each[-1], least), each[-2::-1], movement, ALPHA) for each in series)
        return np.mean([verdict.finding.status is Status.BREACH for verdict in verdicts])

    level = promised.at_once if windows == 1 else promised.in_time
    assert 0.7 < power(level) < 0.92
    assert power((level + 0.05) / 2) < 0.15


def test_a_spell_is_the_quantile_of_a_simulated_one_factor_share():
    rng = np.random.default_rng(1)
    values = np.sqrt(0.4) * rng.normal(size=(4_000, 1)) + np.sqrt(0.6) * rng.normal(size=(4_000, 1_000))
    assert 0.01 + spell(0.01, 0.4, 1, 0.05) == pytest.approx(
        np.quantile((values < ndtri(0.01)).mean(1), 0.95), rel=0.12
    )


def test_what_the_reference_did_twice_is_ordinary_and_what_it_did_once_is_not():
    def limits_after(*odd):
        values = np.random.default_rng(2).normal(0, 0.02, 100)
        values[list(odd)] = 1
        return learn([Signal(value, 0.0, 2_000, 1.0) for value in values], {}, 0.15)

    spike, calm = Signal(1.0, 0.0, 2_000, 1.0), Signal(0.0, 0.0, 2_000, 1.0)
    assert breaches([calm, spike], limits_after(20, 21)) == [False, True]
    assert breaches([calm, spike], limits_after(20, 70)) == [False, False]
    assert any(breaches([replace(spike, value=0.5)] * 7, limits_after(20, 70)))


def test_weather_raises_nothing_but_a_change_of_unit_in_it_does(project):
    frame, rng = stream(90, per_day=24), np.random.default_rng(3)
    frame["age"] = 0.5 * frame.age + rng.normal(size=90)[frame.day]
    project.load(frame).configure(reference="{ start = 2026-01-05, end = 2026-02-04 }")
    wrong = during(frame, 89) & (frame.event_id % 3 == 0)
    (incident,) = Timeline(project).until(90, frame.assign(age=frame.age.mask(wrong, 1_000)))
    assert incident.summary.startswith("Values out of range in age since 2026-04-04")


def test_a_month_of_gross_error_breaches_however_wild_the_reference_was():
    def verdict(counts):
        now, *history = (Signal(count / 48, 0.08, 48, share=True) for count in counts)
        own = probe(now, 0.015, "calibration", enough=125, anchored=True)
        return unexcused(
            judge(own, history, Movement(0.2**2, 0.9), ALPHA), own, history, None, timedelta(days=1)
        ).finding.status

    assert verdict([20, 0, 30, 15] * 7) is Status.BREACH
    assert verdict([20, 0, 30, 15] * 2 + [4] * 20) is not Status.BREACH
