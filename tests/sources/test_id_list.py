import pandas as pd
import pytest

from governance.errors import InputError
from governance.sources.id_list import listed_in

IDS = ["007", "é-1", "12"]


def ids(folder, content):
    (folder / "ids.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return listed_in(folder / "ids.csv", "event_id")


@pytest.mark.parametrize(
    "content",
    [
        "007\né-1\n12",
        '\ufeffEvent ID\r\n"007"\r\n\r\n é-1 \r\n12.0\r\n',
        "Declined, March 2026\n\nevent_id\n007\né-1\n12\n",
        "event_id;;\n007;;\né-1;;\n12;;\n;;\n",
        "Complaints\nnote;event_id\nurgent;007\n;é-1\n;12\n",
        "event_id,note\n007,urgent\né-1,\n12,\n",
    ],
)
def test_a_list_saved_the_ordinary_way(tmp_path, caplog, content):
    assert ids(tmp_path, content) == IDS
    assert not caplog.text


def test_a_workbook(tmp_path):
    pd.DataFrame({"Event ID": IDS}).to_excel(tmp_path / "ids.xlsx", index=False)
    assert listed_in(tmp_path / "ids.xlsx", "event_id") == IDS


def test_another_heading_is_skipped_aloud_and_ids_that_are_words_are_kept(tmp_path, caplog):
    assert ids(tmp_path, "Declined in March 2026\nApplication\n007\né-1\n12") == IDS
    assert "'Declined in March 2026' and 'Application'" in caplog.text
    for words in (["abc", "def"], ["a1", "abc", "a2"]):
        assert ids(tmp_path, "\n".join(words)) == words


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "one id on each line"),
        ("event_id\n", "one id on each line"),
        ("loan;note\n7;urgent\n", "or have a column 'event_id'"),
        ("7\n8".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_no_list_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        ids(tmp_path, content)
