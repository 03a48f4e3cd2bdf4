import pickle
import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skroar._messages import Message, example, for_command, option
from skroar.datasets import load_calls

pytestmark = pytest.mark.filterwarnings("default::UserWarning", "ignore::DeprecationWarning")

PYTHON = re.compile(r"\w=['\[{.]|=True|=False|\.attrs|\w\(|pandas|LeaveOne|\b(?:X|y|\w+_[a-z]+) ")
TWO = "path,label\n{0},Leo\n{1},Nala"


@given(st.text(), st.text())
def test_both_wordings_survive_joining_raising_and_pickling(before, after):
    error = pickle.loads(pickle.dumps(ValueError(before + option("time_zone") + after)))
    again = UserWarning(Message("; ").join(["a", str(error)]))
    assert str(again) == f"a; {before}time_zone{after}"
    assert for_command(again) == f"a; {before}--time-zone{after}"


@given(st.text("aŁ '\"*?{}/-", min_size=1))
def test_a_value_is_one_word_to_a_shell(value):
    assert shlex.split(example("sheet", value).command) == ["--sheet", value]
    assert shlex.split(example("columns", {"day": value}).command) == ["--columns", f"day={value}"]


@pytest.mark.parametrize(
    "table, flags, advice",
    [
        ("path,label,start\n{0},Leo,0.1", "", "--columns start=From --columns end=To"),
        ("path,label,duration\n{0},Leo,0.01", "", "--columns duration=None"),
        ("path,label\n{0},Leo\n{0},Nala", "", "'start' and 'end'"),
        ("path,Lion Name,Pride\n{0},Leo,A", "", '--columns label="Lion Name"'),
        ("path\n{0}", "", '--pattern "{label}/*"'),
        ("a,b\n1,2", "", "--columns path=Recording"),
        ("start,end,label\n0,1,Leo", "", "--audio card"),
        ("path,label\n{0},maybe Leo\n{1},", "", '--allow-labels "maybe Leo"'),
        ("path,label,day\n{0},Leo,03/04/2020", "", "--date-order dmy or --date-order mdy"),
        ("path,label,time\n{0},Leo,2024-03-01 22:00Z\n{1},Leo,2024-03-01 23:00", "", "--time-zone"),
        ("path,label,day\n{0},Leo,1\n{1},Nala,2", "--folds 2", "at least two days"),
        (TWO, "--band", "--band needs"),
        (TWO, "--max-gap 0", "--max-gap must"),
        (TWO, "--encoding none", "--encoding must"),
        (TWO, "--time-zone Mars", "--time-zone must"),
        (TWO, "--pattern none", "--pattern must"),
        (TWO, "--columns lion=Lion", "NAME in --columns"),
        ("path,label,time\n{0},Leo,2024-03-01 22:00", "--day-start 30", "--day-start must"),
    ],
)
def test_advice_is_given_as_flags(run, roars, tmp_path, table, flags, advice):
    (tmp_path / "calls.csv").write_text(table.format(*roars.path[:2]), "utf-8")
    status, _, err = run("evaluate", "calls.csv", *flags.split())
    assert status == 1 and advice in err
    for path in (str(tmp_path.resolve()), *roars.path[:2]):
        err = err.replace(path, "")
    assert not PYTHON.search(err), err


def test_a_users_own_words_are_never_rewritten(run, tmp_path):
    (tmp_path / "calls.csv").write_text("path,label\nband=True.wav,Leo\nsheet='a'.wav,Nala")
    err = run("evaluate", "calls.csv")[2]
    assert "band=True.wav" in err and "sheet='a'.wav" in err


def test_skipped_rows_are_all_listed(run, roars, tmp_path):
    table = f"path,label\n{roars.path[0]},Leo\ngone.wav,Leo\n{roars.path[1]},None"
    (tmp_path / "calls.csv").write_text(table, "utf-8")
    err = run("evaluate", "calls.csv", "--on-error", "skip")[2]
    assert "gone.wav" in err and "--allow-labels None" in err and "attrs" not in err
    with pytest.warns(UserWarning, match=r"calls\.attrs"):
        assert (
            "allow_labels=['None']" in load_calls("calls.csv", on_error="skip").attrs["skipped"][1]
        )


@pytest.mark.parametrize("words", ["evaluate a --folds 1", "find m a --jobs 0"])
def test_a_bad_number_is_named_by_its_flag(run, capsys, words):
    with pytest.raises(SystemExit, match="2"):
        run(*words.split())
    assert f"{words.split()[-2]}: must be a whole number" in capsys.readouterr().err
