import pytest

from skroar.classifiers import OpenSetClassifier
from skroar.cli import main
from skroar.persistence import load_model, save_model
from skroar.presets import make_identifier


@pytest.fixture(scope="module")
def model(roars):
    known = roars[roars.label != "Enzi"][:40]
    return OpenSetClassifier(make_identifier()).fit(known, known.label)


def test_enroll_adds_an_animal_and_replaces_no_file_unasked(model, roars, tmp_path, capsys):
    old, new, table = (str(tmp_path / name) for name in ("old.skroar", "new.skroar", "enzi.csv"))
    save_model(model, old)
    enzi = roars[roars.label == "Enzi"]
    enzi[:8].to_csv(table, index=False)
    assert main(["enroll", old, table]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert main(["enroll", old, table, "-o", new]) == 0
    assert "New animals: Enzi. 5 are known" in capsys.readouterr().out
    assert len(load_model(old).classes_) == 4
    assert (load_model(new).identify(enzi[8:]).nearest == "Enzi").mean() > 0.8
    roars[:20].to_csv(table, index=False)
    assert main(["enroll", old, table, "--name", "Zuri", "--overwrite"]) == 1
    assert "which --name would make one" in capsys.readouterr().err
    assert main(["enroll", old, enzi.path.iloc[0], "--name", "Zuri", "--overwrite"]) == 0
    assert "Zuri" in load_model(old).classes_


def test_a_model_with_no_threshold_says_why_it_cant_enrol(model, roars, tmp_path, capsys):
    save_model(model.estimator_, path := str(tmp_path / "plain.skroar"))
    assert main(["enroll", path, roars.path[0], "--name", "Zuri", "--overwrite"]) == 1
    assert "no threshold for strangers" in capsys.readouterr().err
