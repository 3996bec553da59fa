import json

import numpy as np
import pandas as pd
import pytest

import governance
from governance.export import FIELDS
from tests.project import events


def values(result, column=None):
    return {f["metric"]: f["value"] for f in json.loads(result.stdout) if f["column"] == column}


def test_nba_forecasts_match_r_and_breach(cli, public_data, expected):
    result = cli(
        "check", public_data / "fte_nba_games.csv.gz", "--score", "prob1", "--label", "prob1_outcome", "--json"
    )
    r = expected("nba_calibration")
    right = {
        "brier": r["brier"],
        "log_loss": r["log_loss"],
        "ece": r["ece_deciles"],
        "observed_expected": r["events"] / r["n"] / r["mean_p"],
        "slope": r["calibration_glm"]["slope"],
        "intercept": r["calibration_glm"]["intercept"],
        "spiegelhalter_z": r["spiegelhalter_all_rows"]["z"],
        "auc": r["auc"]["auc"],
    } | {part.lower(): r["corp_brier"][part] for part in ("MCB", "DSC", "UNC")}
    assert {metric: values(result)[metric] for metric in right} == pytest.approx(right, abs=1e-6)
    assert {f["check"] for f in json.loads(result.stdout) if f["status"] == "breach"} == {"calibration"}
    assert result.exit_code == 3


@pytest.mark.parametrize("forecast", ["ENS", "EPC", "EMOS", "Logistic"])
def test_niamey_forecasts_match_the_published_corp_figures(cli, public_data, expected, forecast):
    found = values(
        cli("check", public_data / "niamey_precip_2016.csv", "--score", forecast, "--label", "obs", "--json")
    )
    published = expected("niamey_corp")["published_MCB_DSC_UNC"][forecast]
    assert [round(found[part], 3) for part in ("mcb", "dsc", "unc")] == published


def test_bike_drift_matches_r(cli, public_data, expected, tmp_path):
    bike = pd.read_csv(public_data / "bike_hour.csv.gz")
    for year in (0, 1):
        bike.query(f"mnth == 6 and yr == {year}").to_csv(tmp_path / f"{year}.csv", index=False)
    result = cli("check", tmp_path / "1.csv", "--reference", tmp_path / "0.csv", "--json")
    for column, r in expected("bike_and_nba_drift")["bike_june_2011_vs_june_2012"].items():
        found = values(result, column)
        if "chi2" in r:
            assert found["chi_square"] == pytest.approx(r["chi2"], abs=1e-9), column
        else:
            assert found["psi"] == pytest.approx(r["psi_reference_deciles_right_closed"], abs=1e-9), column
            assert found["ks"] == pytest.approx(r["ks_D"], abs=0.001)
            assert found["wasserstein"] == pytest.approx(r["wasserstein1"], rel=0.01)


def test_a_healthy_file_exits_0_with_a_report(cli, tmp_path):
    events(days=3).to_parquet(tmp_path / "e.parquet")
    page = tmp_path / "report.html"
    result = cli("check", tmp_path / "e.parquet", "--score", "score", "--label", "label", "--html", page, "--json")
    assert result.exit_code == 0
    assert all(list(finding) == FIELDS for finding in json.loads(result.stdout))
    assert "<svg" in page.read_text()


@pytest.mark.parametrize("text", ["", "p,y\n"])
def test_an_empty_file_exits_4(cli, tmp_path, text):
    (tmp_path / "e.csv").write_text(text)
    assert cli("check", tmp_path / "e.csv", "--score", "p", "--label", "y").exit_code == 4


def test_a_mistyped_column_exits_2_with_the_right_one(cli, tmp_path):
    events(days=1).to_csv(tmp_path / "e.csv")
    result = cli("check", tmp_path / "e.csv", "--score", "scroe", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no column 'scroe'. Did you mean 'score'?" in result.stderr


def test_it_says_which_options_would_give_it_something_to_judge(cli, tmp_path):
    events(days=2).to_csv(tmp_path / "events.csv", index=False)
    bare = cli("check", tmp_path / "events.csv").stdout
    assert "Add --score and --label" in bare
    assert "Add --reference" in bare
    assert "Add --label" in cli("check", tmp_path / "events.csv", "--score", "score").stdout


def test_intervals_without_a_usable_level_ask_for_one(cli, tmp_path):
    (path := tmp_path / "events.csv").write_text("p,y,lo,hi\n" + "".join(f"{i},{i % 7},0,3\n" for i in range(60)))
    words = ["check", path, "--task", "regression", "--score", "p", "--label", "y", "--lower", "lo", "--upper", "hi"]
    assert "Add --level" in cli(*words).stdout
    refused = cli(*words, "--level", 90)
    assert (refused.exit_code, "--level is 90" in refused.stderr) == (2, True)


def test_an_amount_in_the_trillions_is_a_feature_and_not_a_time():
    before, now = (
        pd.DataFrame({"exposure": np.random.default_rng(0).normal(mean, 1e11, 500)}) for mean in (1e12, 2e12)
    )
    assert "exposure" in set(governance.check(now, before).findings.query("status == 'breach'").column)
