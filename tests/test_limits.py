"""Past a stated limit, a command stops with one message that names it, and leaves no result behind."""

import json
import os
import zipfile

import pytest

from governance.sources.files import packing
from governance.summaries import survey
from tests.project import day, events


def wide(path, columns):
    names = [f"x{place}" for place in range(columns)]
    rows = [json.dumps(dict.fromkeys(names, 1))] if path.suffix == ".jsonl" else map(",".join, [names, "1" * columns])
    path.write_text("\n".join(rows))


def long_row(path):
    path.write_text("x,note\n" + "1,a\n" * 300 + f"2,{'a' * 5_000_000}\n")


def large(path):
    path.write_bytes(b"PK")
    os.truncate(path, 100_000_001)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("events.csv", "x\n1\n")
        archive.infolist()[0].file_size = packing.MOST_ZIPPED_BYTES + 1


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("e.csv", lambda path: wide(path, 10_001), "10,001 columns; the limit is 10,000"),
        ("e.jsonl", lambda path: wide(path, 10_001), "10,001 columns; the limit is 10,000"),
        ("e.csv", lambda path: wide(path, 5_001), "5,001 features are more than the limit of 5,000"),
        ("e.csv", long_row, "a row of over 2 MB"),
        ("e.xlsx", large, "100 MB limit"),
        ("e.zip", zipped, "unpacks to over 1 GB"),
    ],
)
def test_a_file_past_a_limit(tmp_path, cli, name, write, message):
    write(path := tmp_path / name)
    result = cli("check", path, "--reference", path)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ('version = "code"', "more than 100 model versions"),
        (f"segments = {[f's{place}' for place in range(21)]}", "more than the limit of 20"),
    ],
)
def test_a_model_past_a_limit(project, cli, columns, message):
    frame = events(days=15, per_day=150)
    project.load(frame.assign(code=frame.event_id % 101)).configure(columns=columns)
    result = cli("run", "--config", project.config, "--as-of", day(15))
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert not (project.folder / "reports" / "credit").exists()


def test_a_category_with_too_many_levels(project, cli, monkeypatch):
    monkeypatch.setattr(survey, "MOST_LEVELS", 1_000)
    frame = events(days=15, per_day=100)
    project.load(frame.assign(channel=frame.event_id))
    result = cli("run", "--config", project.config, "--as-of", day(15))
    assert (result.exit_code, "'channel' has more than 1,000 levels" in result.stderr) == (2, True), result.output
