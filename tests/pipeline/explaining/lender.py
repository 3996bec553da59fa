"""A lender whose model is linear in log-odds, so that every SHAP value is known: weight x (value - baseline)."""

import json
import re
from pathlib import Path

from scipy.special import expit

from tests.project import events

POLICY = 'threshold = 0.5\nadverse = "high"'
SHAP = 'shap = { income = "s_income", age = "s_age", channel = "s_channel" }'
WORDING = """reasons = [
    { features = ["income"], text = "Your income", missing = "We had no figure for your income" },
    { features = ["age", "channel"], text = "How you applied" },
]
"""


def logged_events(**sizes):
    frame = events(**sizes)
    return frame.assign(s_income=frame.income, s_age=-0.5 * frame.age, s_channel=0.0)


def plant(frame, row, income, age, channel=0.0, **cells):
    """Give one event these contributions, and the score that they add up to."""
    frame.loc[row, ["s_income", "s_age", "s_channel"]] = income, age, channel
    frame.loc[row, "score"] = expit(-1 + income + age + channel)
    for name, cell in cells.items():
        frame.loc[row, name] = cell
    return frame


def logging(project, explain=WORDING, policy=POLICY, columns="", rest=""):
    table = f'[models.credit.explain]\noutput = "log_odds"\nbase_value = -1\n{explain}\n{rest}'
    return project.configure(policy, f"{SHAP}\n{columns}", table)


class Desk:
    """The two commands, as a compliance officer runs them."""

    def __init__(self, cli, project):
        self._cli, self._project = cli, project

    def run(self, command, *words):
        return self._cli(command, "credit", *words, "--config", self._project.config, "--who", "Officer")

    def explain(self, *words):
        result = self.run("explain", *words, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def refused(self, *words, status=1):
        result = self.run("explain", *words, "--json")
        assert (result.exit_code, result.stdout) == (status, ""), result.output
        return result.stderr

    def reasons(self, *words, status=0):
        result = self.run("reasons", *words, "--json")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)


def page(record, kind):
    return Path(record["documents"][kind]).read_text()


def prose(record, kind="customer"):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page(record, kind), flags=re.DOTALL).split())


def texts(record):
    return [reason["text"] for reason in record["reasons"]]
