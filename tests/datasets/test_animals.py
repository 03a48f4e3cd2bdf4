import pytest

from skroar.datasets import load_calls


@pytest.fixture
def raven(sound, text):
    sound("a.wav")

    def load(header, first, second, **options):
        lines = [f"Begin Time (s)|End Time (s)|{header}", f"0|1|{first}", f"1|2|{second}"]
        return load_calls(text("\n".join(lines).replace("|", "\t"), "a.txt"), **options)

    return load


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Annotation", "Leo", "Mia"),
        ("Annotation|Species|Notes|Peak Freq (Hz)", "Leo|lion|far|90", "Mia|lion||80"),
        ("Annotation|ID", "Leo|", "Mia|"),
        ("Annotation|Individual", "roar|Leo", "grunt|Mia"),
        ("Animal ID|Label", "L1|Leo", "L2|Mia"),
    ],
)
def test_a_column_that_clearly_names_the_animal(header, first, second, raven):
    assert raven(header, first, second).label.tolist() == ["Leo", "Mia"]


@pytest.mark.parametrize(
    ("header", "first", "second", "listed"),
    [
        ("Species", "lion", "hyena", r"'Species' \(lion, hyena\)"),
        ("Quality", "A", "B", r"'Quality' \(A, B\)"),
        ("Peak Freq", "90.5", "80", r"'Peak Freq' \(90.5, 80\)"),
        ("Lion", "Leo", "Mia", r"'Lion' \(Leo, Mia\).*'label': 'Lion'"),
        ("Annotation|ID", "roar|Leo", "grunt|Mia", r"\(roar, grunt\), 'ID' \(Leo, Mia\)"),
        ("Label|Individual", "roar|Leo", "roar|Mia", r"\(roar\), 'Individual' \(Leo, Mia\)"),
    ],
)
def test_any_other_is_asked_about(header, first, second, listed, raven):
    with pytest.raises(ValueError, match=listed):
        raven(header, first, second)
    own = header.split("|")[-1]
    assert raven(header, first, second, columns={"label": own}).label[0] == first.split("|")[-1]
    assert own in raven(header, first, second, labelled=False)


@pytest.mark.parametrize(
    "label",
    ["Leo?", "Unk.", "UNID", "none", "Unknown male", "unk_2", "prob. Leo", "Leo or Mia", "noise"],
)
def test_a_doubt_is_no_animal_without_the_users_word(label, raven):
    with pytest.raises(ValueError, match=r"row 3: .*allow_labels="):
        raven("Label", "Leo", label)
    assert raven("Label", "Leo", label, allow_labels=[label]).label[1] == label
    calls = raven("Label", "Leo", label, labelled=False)
    assert (calls.label.isna()[1], calls.original_label[1]) == (True, label)


@pytest.mark.parametrize("label", ["Skunk", "Unkas", "Nan", "NA", "Nonesuch", "R/G", "Possum"])
def test_names_that_only_resemble_doubts(label, raven):
    assert raven("Label", "Leo", label).label[1] == label


@pytest.mark.parametrize(
    ("folders", "pattern"),
    [
        (["2023/Leo", "2023/Mia"], "*/{label}/**/*"),
        (["2023/Leo", "2024/Mia"], "*/{label}/**/*"),
        (["north/Leo", "south/Mia"], "*/{label}/**/*"),
        (["Leo/roars", "Mia/grunts"], "{label}/**/*"),
    ],
)
def test_folders_in_doubt(folders, pattern, sound, tmp_path):
    for folder in folders:
        sound(f"{folder}/a.wav")
    with pytest.raises(ValueError, match="which folders") as error:
        load_calls(tmp_path)
    assert f"Leo, Mia: give pattern='{pattern}'" in str(error.value)
    assert load_calls(tmp_path, pattern=pattern).label.tolist() == ["Leo", "Mia"]


@pytest.mark.parametrize(
    "folders",
    [
        ["Leo/2023-01-02", "Mia/night 2"],
        ["Leo/roars", "Mia/roars"],
        ["1987", "3412"],
        ["Mark1", "Mark2"],
    ],
)
def test_folders_that_are_clear(folders, sound, tmp_path):
    for folder in folders:
        sound(f"{folder}/a.wav")
    assert load_calls(tmp_path).label.tolist() == [folder.split("/")[0] for folder in folders]


def test_a_folder_for_each_night_names_no_animals(sound, tmp_path):
    sound("2024-03-01/a.wav"), sound("2024-03-02/a.wav")
    with pytest.raises(ValueError, match="which folders"):
        load_calls(tmp_path)


@pytest.mark.parametrize(
    ("present", "table", "written"),
    [
        ("Leo/0001.wav", "Leo/t.csv", "E:\\Nala\\0001.wav"),
        ("0001.wav", "t.csv", "E:\\Nala\\0001.wav"),
        ("0001.wav", "t.csv", "E:\\pen2\\0001.wav"),
        ("Leo/day1/0001.wav", "t.csv", "E:\\Nala\\day1\\0001.wav"),
        ("Leo/0001.wav", "t.csv", "0001.wav"),
    ],
)
def test_a_missing_file_never_becomes_another_animals(
    present, table, written, sound, text, tmp_path
):
    sound(present)
    other = sound("Leo/0002.wav")
    source = text(f"path,label\n{written},Nala\n{other},Leo", table)
    with pytest.warns(UserWarning, match="row 2: there is no file"):
        calls = load_calls(
            source,
            on_error="skip",
            audio=tmp_path if "day" in written or written[0] == "0" else None,
        )
    assert calls.path.tolist() == [other]


def test_nor_does_a_table_take_another_animals_recording(sound, text, tmp_path):
    sound("Leo/0001.wav"), sound("Nala/0002.wav"), text("0\t1\tNala", "Nala/0001.txt")
    with pytest.raises(ValueError, match="no recording called '0001'"):
        load_calls(tmp_path)


def test_files_that_moved_together_are_found(sound, text, tmp_path):
    paths = [sound("card/1.wav"), sound("card/2.wav")]
    table = "path,label\nE:\\old\\1.wav,Leo\nE:\\old\\2.wav,Nala"
    assert load_calls(text(table, "card/t.csv")).path.tolist() == paths
    table = text(table.replace("old\\2", "new\\2"))
    assert load_calls(table, audio=tmp_path / "card").path.tolist() == paths
