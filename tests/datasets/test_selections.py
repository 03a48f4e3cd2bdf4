import pytest
from pandas.testing import assert_frame_equal

from skroar.audio import as_clips
from skroar.datasets import load_calls

RAVEN = """Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)|Caller
1|Waveform 1|2|0.5|1.5|0|500|Leo
1|Spectrogram 1|2|0.5|1.5|100|300|Leo
2|Waveform 1|1|2|2.5|0|500|"Big" Mia
2|Spectrogram 1|1|2|2.5|50|200|"Big" Mia
""".replace("|", "\t")
SEQUENCE = """Begin File|File Offset (s)|Begin Time (s)|End Time (s)|Annotation
a.wav|1|1|2|Leo
b.wav|0.5|3.5|4.25|Mia
""".replace("|", "\t")


def test_raven_lists_each_call_once_on_its_channel(sound, text):
    path = sound("night.WAV", channels=2)
    calls = load_calls(text(RAVEN, "night.Table.1.selections.txt"))
    assert calls[["path", "label", "start", "end", "box_low"]].to_numpy().tolist() == [
        [path, "Leo", 0.5, 1.5, 100],
        [path, '"Big" Mia', 2, 2.5, 50],
    ]
    assert "low" not in calls
    assert [clip.samples[0] for clip in as_clips(calls)] == [2 / 8, 1 / 8]

    reordered = "\r\n".join("\t".join(line.split("\t")[::-1]) for line in RAVEN.splitlines())
    table = text(reordered.replace(".", ","), "night.txt")
    assert_frame_equal(load_calls(table), calls)
    assert load_calls(table, band=True)[["low", "high"]].to_numpy().tolist() == [
        [100, 300],
        [50, 200],
    ]


@pytest.mark.parametrize("content", [SEQUENCE, "1\t2\tLeo\n\\\t100\t200\n"])
def test_a_spreadsheets_quotation_marks(content, sound, text):
    sound("a.wav"), sound("b.wav")
    quoted = '"' + content.strip().replace("\t", '"\t"').replace("\n", '"\r\n"') + '"\r\n'
    assert_frame_equal(load_calls(text(quoted, "a.txt")), load_calls(text(content, "a.txt")))


def test_raven_over_several_files(sound, text):
    first, second = sound("a.wav"), sound("b.wav")
    calls = load_calls(text(SEQUENCE, "both.txt"))
    assert calls.to_numpy().tolist() == [[first, "Leo", 1, 2], [second, "Mia", 0.5, 1.25]]
    with pytest.raises(ValueError, match="add the measurement 'File Offset"):
        load_calls(text(SEQUENCE.replace("File Offset (s)", "Other"), "both.txt"))


def test_raven_with_two_candidates_for_the_label(sound, text):
    sound("a.wav")
    table = text("Begin Time (s)\tEnd Time (s)\tType\tLion\n0\t1\troar\tLeo", "a.txt")
    with pytest.raises(ValueError, match="which one names the animal"):
        load_calls(table)
    assert load_calls(table, columns={"label": "Lion"}).label.tolist() == ["Leo"]


def test_audacity(sound, text):
    sound("a.wav")
    table = text("0,5\t1,250\tLeo\n\\\t100,0\t-1,0\n2,000\t3,000\t007\n", "a_labels.txt")
    calls = load_calls(table, band=True).fillna(-9)
    assert calls[["label", "start", "end", "low", "high"]].to_numpy().tolist() == [
        ["Leo", 0.5, 1.25, 100, -9],
        ["007", 2, 3, -9, -9],
    ]
    with pytest.raises(ValueError, match=r"a\.txt, row 2: .*before end"):
        load_calls(text("0\t1\tLeo\n2\t2\tLeo", "a.txt"))


def test_folder_of_recordings_and_tables(sound, text, tmp_path):
    paths = [sound(f"audio/{name}.wav", channels=2) for name in ("a", "b", "quiet")]
    text(RAVEN, "tables/a.Table.1.selections.txt")
    text("1\t2\tLeo", "audio/b.txt")
    text(RAVEN.splitlines()[0], "tables/quiet.Table.1.selections.txt")
    text("Gain: médium", "audio/CONFIG.TXT", "cp1252")
    assert sorted(load_calls(tmp_path).path) == [paths[0], paths[0], paths[1]]

    text("1\t2\tLeo", "tables/b.txt")
    text("1\t2\tLeo", "tables/lost.txt")
    faults = "(?s)the same call is in.*no recording called 'lost'"
    with pytest.raises(ValueError, match=faults):
        load_calls(tmp_path)


def test_real_files(shared):
    folder = shared / "data/field_files/annotated"
    calls = load_calls(folder / "spinetail.txt", band=True)
    assert (len(calls), set(calls.label)) == (18, {"SP", "CRER"})
    assert calls.loc[0, ["start", "end", "low"]].tolist() == [0.101385, 0.36752, 6441.064453]
    assert load_calls(folder / "EmptyExample.Table.1.selections.txt").empty

    snippet = folder / "Recording_1_Segment_07-snippet.wav"
    assert load_calls(folder / "raven_with_Annotation_col.txt", audio=snippet).label[0] == "CSWA"
    table = folder / "Recording_1_Segment_07.Table.1.selections.txt"
    with pytest.raises(ValueError, match=r"row \d+: .*past the end"):
        load_calls(table, audio=snippet, labelled=False)
    with pytest.warns(UserWarning, match="Skipped"):
        calls = load_calls(table, audio=snippet, labelled=False, on_error="skip")
    ends = [float(line.split("\t")[4]) for line in table.read_text().splitlines()[1:]]
    assert calls.end.tolist() == [end for end in ends if end <= 10]
    assert len(calls) + len(calls.attrs["skipped"]) == len(ends)
