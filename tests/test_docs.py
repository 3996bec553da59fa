"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import governance
from governance.checks import evaluate, limits
from governance.cli import app
from governance.config import Config
from governance.config.file import parse
from scripts import metrics_page
from tests.project import Project, events

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
AS_OF = "2026-03-17"
# Lines that are only parsed: they never return, or need a server, a password, a model file or a longer history.
NOT_RUN = re.compile(r"^(serve|demo|users|alerts (?!list)|explain|reasons)|postgresql:|mysql|\.\.\.")


def blocks(page, *languages):
    return [dedent(text) for language, text in FENCED.findall(PAGES[page].read_text()) if language in languages]


def examples(language):
    found = [(page, place, text) for page in PAGES for place, text in enumerate(blocks(page, language), 1)]
    return [pytest.param(text, id=f"{page}-{place}") for page, place, text in found]


def commands(page):
    """Return the words after `governance` of each command line on a page."""
    lines = "".join(blocks(page, "sh", "console", "")).replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(r"^(?:\$ )?governance (.*)", lines, re.MULTILINE)]


def prose(page):
    return FENCED.sub("", page.read_text())


def merged(base, fragment):
    if not (isinstance(base, dict) and isinstance(fragment, dict)):
        return fragment
    return base | {key: merged(base.get(key), value) for key, value in fragment.items()}


def completed(model):
    """Add to a model's table the required keys that an example about something else leaves out."""
    columns = {"id": "event_id", "time": "scored_at"}
    if "scores" not in model.get("columns", {}):
        columns["score"] = "p_default"
    if "versions" in model or "versions" in model.get("explain", {}):
        columns["version"] = "version"
    required = {"source": {"path": "events.csv"}, "reference": {"start": "2026-01-01", "end": "2026-03-01"}}
    return required | merged({"columns": columns}, model)


def resolved(words):
    """Return the command that a line names, and the words that are left for it."""
    command = get_command(app)
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        assert words[0] in command.commands, f"there is no command {words[0]!r}"
        command, words = command.commands[words[0]], words[1:]
    return command, words


@pytest.fixture(scope="module")
def _evaluated(tmp_path_factory):
    """A folder with the model and the files that the manual speaks of."""
    project = Project(tmp_path_factory.mktemp("manual"))
    frame = events(days=22, per_day=150)
    frame = frame.assign(scored_at=frame.scored_at + pd.Timedelta(weeks=7), customer_id=frame.event_id // 2)
    project.load(frame).configure(
        model='threshold = 0.4\nuncertainty = { method = "wald" }\ntraining = { path = "training.parquet" }',
        rest='[retention]\npersonal_data = "25mo"',
        reference="{ start = 2026-02-23, end = 2026-03-09 }",
    )
    governance.run(project.config, as_of=AS_OF)
    events(seed=1).assign(customer_id=lambda e: e.event_id // 2).to_parquet(project.folder / "training.parquet")
    few, rng = frame.head(1_000), np.random.default_rng(0)
    score, label, noise = few.score, few.label.astype(int), rng.normal(size=len(few))
    files = {
        "may": few,
        "june": frame.tail(1_000),
        "scored": few.rename(columns={"score": "p_default", "label": "defaulted"}),
        "rides": {"prediction": 100 * score, "riders": 100 * score + noise, "sd": 1},
        "pets": {"p_cat": score, "p_dog": 1 - score, "species": np.where(label, "cat", "dog")},
        "loans": {"p": score, "bad": label, "channel": few.channel, "rating": score.round(1), "sex": noise > 0},
    }
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(project.folder / f"{name}.csv", index=False)
    return project.folder


@pytest.fixture
def folder(_evaluated, tmp_path, monkeypatch):
    shutil.copytree(_evaluated, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_metrics_page_is_current():
    assert metrics_page.PAGE.read_text() == metrics_page.page(), "run `python scripts/metrics_page.py`"


@pytest.mark.parametrize("text", examples("toml"))
def test_a_configuration_loads(text):
    given = tomllib.loads(re.sub(r"\$\{\w+_URL\}", "https://example.com/path", text))
    if not given.keys() <= Config.model_fields.keys():  # keys of a model, shown without their table
        given = {"models": {"credit": given}}
    models = {name: completed(model) for name, model in given.get("models", {"credit": {}}).items()}
    for model in parse(Config, given | {"models": models}, origin="the example").models.values():
        limits.validate(model)


@pytest.mark.parametrize("text", examples("python"))
def test_python_runs(text, folder, monkeypatch):
    run = governance.run
    monkeypatch.setattr(governance, "run", lambda config, **options: run(config, **{"as_of": AS_OF} | options))
    exec(text, {})


def test_the_example_of_a_measure_finds_its_fault(monkeypatch):
    example = {}
    exec(blocks("architecture.md", "python")[0], example)
    monkeypatch.setattr(evaluate, "MEASURES", evaluate.MEASURES + example["MEASURES"])
    healthy, reference = events(days=5, seed=1), events(days=5)
    for frame, status in (healthy, "ok"), (healthy.assign(score=healthy.score.where(healthy.age < 1)), "breach"):
        found = governance.check(frame, reference=reference, score="score").findings
        assert found.query("metric == 'unscored_share'").status.tolist() == [status]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_command_lines_parse_and_run(page, folder, cli):
    for words in commands(page):
        command, rest = resolved(words)
        command.make_context(command.name, list(rest))
        if NOT_RUN.search(" ".join(words)):
            continue
        if words[0] == "init":
            (folder / "governance.toml").unlink()
        done = cli(*words, *(["--as-of", AS_OF] if words[0] == "run" else []))
        assert done.exit_code in (0, 3, 4), f"{shlex.join(words)}: {done.output}"


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_options_in_sentences_exist(page):
    for line in re.findall(r"`governance ([^`]+)`", prose(PAGES[page])):
        command, rest = resolved([word for word in line.split() if not word.isupper()])
        options = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in rest if word.startswith("--")} <= {*options, "--help"}, line


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(PAGES[page])):
        target = PAGES[page].parent / (path or page)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)", prose(ROOT / "README.md"))) == {
        p.name for p in ROOT.glob("docs/*.md")
    }
