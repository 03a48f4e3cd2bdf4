"""The files that other programs write."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skroar.audio import as_clips
from skroar.datasets import load_calls
from skroar.datasets._formats import Options, read_table

CALLS = [(1.0, 1.5, "Asha"), (3.0, 3.75, "Bö")]
BOXES = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE sonic-visualiser>
<sv><data>
<model id="2" sampleRate="8000" type="sparse" dimensions="2" dataset="1" subtype="box" units="Hz"/>
<dataset id="1" dimensions="2">
<point frame="8000" value="100" duration="4000" extent="200" label="Asha"/>
<point frame="24000" value="150" duration="6000" extent="200" label="Bö"/>
</dataset></data><display><layer id="3" type="boxes" model="2"/></display></sv>
"""
BIRDNET = (
    "Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)|Common Name|"
    "Species Code|Confidence|Begin Path|File Offset (s)\n"
).replace("|", "\t")


def marks(calls):
    return list(calls[["start", "end", "label"]].itertuples(index=False, name=None))


def textgrid(short=False, **tiers):
    """Write tiers of intervals as Praat does, with empty ones between them."""
    lines = ["xmin = 0", "xmax = 6", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for i, (name, calls) in enumerate(tiers.items(), 1):
        edges = sorted({0, 6, *(edge for call in calls for edge in call[:2])})
        texts = {start: text for start, _, text in calls}
        lines += [f"item [{i}]:", 'class = "IntervalTier"', f'name = "{name}"', "xmin = 0"]
        lines += ["xmax = 6", f"intervals: size = {len(edges) - 1}"]
        for k, start in enumerate(edges[:-1], 1):
            lines += [f"intervals [{k}]:", f"xmin = {start}", f"xmax = {edges[k]}"]
            lines += [f'text = "{texts.get(start, "")}"']
    if short:
        lines = [line.split(" ", 1)[1].split("= ")[-1] for line in lines if line[-1] != ":"]
    return "\n".join(['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *lines])


@pytest.fixture(autouse=True)
def night(sound):
    return sound("night.wav", seconds=7, channels=2)


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_praat(short, encoding, text, tmp_path):
    text(textgrid(short, calls=CALLS), "night.TextGrid", encoding)
    assert marks(load_calls(tmp_path)) == CALLS


def test_praat_times_with_exponents(text):
    calls = [(5e-05, 1.0, "Asha")]
    assert marks(load_calls(text(textgrid(calls=calls), "night.TextGrid"))) == calls


def test_praat_tiers(text):
    kinds = [(1.0, 1.5, "roar"), (3.0, 3.75, "grunt")]
    calls = load_calls(text(textgrid(kind=kinds, caller=CALLS), "night.TextGrid"))
    assert (marks(calls), calls.kind.tolist()) == (CALLS, ["roar", "grunt"])

    grid = text(textgrid(kind=kinds, lion=CALLS), "night.TextGrid")
    with pytest.raises(ValueError, match=r"'kind' \(roar, grunt\), 'lion' \(Asha, Bö\)"):
        load_calls(grid)
    assert marks(load_calls(grid, columns={"label": "lion"})) == CALLS
    assert load_calls(grid, labelled=False).start.tolist() == [1, 3]

    grid = text(textgrid(Bö=kinds[1:], Asha=kinds[:1]), "night.TextGrid")
    assert marks(load_calls(grid, columns={"label": "tier"})) == CALLS
    assert load_calls(grid, labelled=False).start.tolist() == [1, 3]

    grid = text(textgrid(bouts=[(1, 4, "x")], roars=kinds), "night.TextGrid")
    with pytest.raises(ValueError, match="in different ways"):
        load_calls(grid, labelled=False)


def test_praats_own_detector(text):
    found = [(0, 1, "silent"), (1, 2, "sounding"), (2, 6, "silent")]
    grid = text(textgrid(silences=found), "night.TextGrid")
    assert load_calls(grid, labelled=False).start.tolist() == [1]
    with pytest.raises(ValueError, match="names the animal"):
        load_calls(grid)


def test_sonic_visualiser(text, tmp_path):
    text(BOXES, "night.svl")
    calls = load_calls(tmp_path, band=True)
    assert (marks(calls), calls.low.tolist(), calls.high.tolist()) == (
        CALLS,
        [100, 150],
        [300, 350],
    )
    regions = load_calls(text(BOXES.replace('"box"', '"region"'), "night.svl"))
    assert marks(regions) == CALLS and "box_low" not in regions


def test_kaleidoscope(sound, text):
    path = sound("one/night.wav", seconds=7, channels=2)
    table = text(
        "INDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,Dur,TOP1MATCH*,MANUAL ID\n"
        "E:\\owls,one,night.wav,0,1,0.5,7,c1,Asha\nE:\\owls,one,night.wav,1,3,0.75,7,c1,Bö"
    )
    with pytest.raises(ValueError, match=r"'MANUAL ID' \(Asha, Bö\)"):
        load_calls(table)
    calls = load_calls(table, columns={"label": "MANUAL ID"})
    assert (marks(calls), set(calls.path)) == (CALLS, {path})
    assert [clip.samples[0] for clip in as_clips(calls)] == [1 / 8, 2 / 8]


def test_warbler(text, tmp_path):
    table = text(
        '"","sound.files","channel","selec","start","end","bottom.freq","top.freq"\n'
        '"1","night.wav",2,1,1,1.5,0.1,0.35',
        "selections.csv",
    )
    by_hand = {"low": "bottom.freq", "high": "top.freq"}
    for source, options in [(tmp_path, {"band": True}), (table, {"columns": by_hand})]:
        calls = load_calls(source, labelled=False, **options)
        assert calls.loc[0, ["channel", "low", "high"]].tolist() == [2, 100, 350]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("selection.table.txt", BIRDNET + "1|Spectrogram 1|1|6|9|0|500|Owl|owl|0.9|in/night.wav|6"),
        ("results.txt", "6.0|9.0|Strix aluco, Owl|0.9000"),
        (
            "results.csv",
            "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
            "6.0,9.0,Strix aluco,Owl,0.9,/gone/night.wav",
        ),
        (
            "results.kaleidoscope.csv",
            "INDIR,FOLDER,IN FILE,OFFSET,DURATION,common_name,confidence\n"
            "/gone,in,night.wav,6.0,3.0,Owl,0.9",
        ),
    ],
)
def test_birdnets_last_window_ends_with_the_file(suffix, content, text, tmp_path):
    text(content.replace("|", "\t"), f"night.BirdNET.{suffix}")
    calls = load_calls(tmp_path, labelled=False).rename(columns=str.lower)
    assert calls[["start", "end", "confidence"]].to_numpy().tolist() == [[6, 7, 0.9]]
    assert "label" not in calls or calls.label[0] == "Strix aluco, Owl"


def test_birdnet_with_no_detections(sound, text, tmp_path):
    row = "1|Spectrogram 1|1|0|3|0|500|nocall|nocall|1.0|night.wav|0".replace("|", "\t")
    text(BIRDNET + row, "night.BirdNET.selection.table.txt")
    sound("dawn.wav"), text("", "dawn.BirdNET.results.txt")
    assert load_calls(tmp_path, labelled=False).empty


@pytest.mark.parametrize(
    "name",
    [
        "night.audacity.txt",
        "night.wav.csv",
        "NIGHT_labels (1).tsv",
        "night - JS v2.txt",
        "night.1.lab",
        "night.marks",
    ],
)
def test_a_table_is_found_whatever_its_suffix(name, text, tmp_path):
    header = "onset\toffset\tlabel\n" * name.endswith("sv")
    text(header + "1\t1.5\tAsha\n3\t3.75\tBö", name)
    assert marks(load_calls(tmp_path)) == CALLS


def test_a_table_goes_with_the_longest_name_and_no_other(sound, text, tmp_path):
    path = sound("night_b.wav")
    assert load_calls(text("1\t2\tAsha", "night_b.labels.txt")).path[0] == path
    with pytest.raises(ValueError, match="no recording called 'night_2'"):
        load_calls(text("1\t2\tAsha", "night_2.labels.txt"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("night.eaf", "<ANNOTATION_DOCUMENT/>", "export it from ELAN"),
        ("night.json", '[{"onset": 1.5}, {"onset": 3.5}]', "no header names"),
        ("night.csv", "von,bis\n1,2", "no header names"),
        ("night.txt", "1.0 2.0 Asha", "no header names"),
        ("night.txt", "1\t500\t0.5\tAsha", "more than the start, end and label"),
        ("night.txt", "Begin Time (s)\tEnd Time (s)\tFile Offset (s)\n4\t5\t1", "Begin File"),
        ("night.TextGrid", "ooBinaryFile", "not a TextGrid"),
        ("night.TextGrid", textgrid(a=CALLS).partition("intervals [4]")[0], "cut short"),
        ("night.svl", BOXES[:300], "damaged"),
        ("night.svl", BOXES.replace("duration", "level"), "only points"),
    ],
)
def test_a_table_that_cannot_be_read_is_reported(name, content, cause, text, tmp_path):
    text(content, name)
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        load_calls(tmp_path, labelled=False)


def test_notes_and_answers_are_not_marks(night, text, tmp_path):
    text("path,start,end,prediction,runner_up\nnight.wav,1,2,Asha,Bo", "answers.csv")
    text("1\t2\tAsha", "night.txt.bak"), text('{"start": "2024-03-01"}', "night.json")
    text("Windy, after 3 days of rain.", "night.txt")
    with pytest.warns(UserWarning, match=r"night\.txt is named like a recording"):
        assert load_calls(tmp_path, labelled=False).to_dict("list") == {"path": [night]}


def test_recordings_with_no_marks_are_left_out(sound, text, tmp_path):
    sound("quiet.wav"), text(BOXES, "night.svl")
    calls = load_calls(tmp_path)
    assert (marks(calls), calls.attrs["n_unmarked"]) == (CALLS, 1)
    with pytest.warns(UserWarning, match=r"Left out 1 .*quiet\.wav"):
        assert len(load_calls(tmp_path, labelled=False)) == 2
    sound("Asha/clip.wav")
    with pytest.warns(UserWarning, match=r"Left out 1 .*clip\.wav"):
        load_calls(tmp_path)


SAMPLES = {
    "a.TextGrid": textgrid(caller=CALLS),
    "a.svl": BOXES,
    "a.txt": "1\t2\tAsha\n\\\t100\t200\n3\t4\tBo\t0.5\n",
    "b.txt": BIRDNET + "1\tSpectrogram 1\t1\t6\t9\t0\t500\tOwl\towl\t0.9\ta.wav\t6",
    "a.csv": "INDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION\nE:,one,a.wav,0,1:01,5 ms",
}


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_a_mangled_table_gives_rows_or_a_value_error(name, tmp_path_factory, data):
    content = SAMPLES[name]
    at = data.draw(st.integers(0, len(content)))
    inserted = data.draw(st.text('\t\n,;"\\-.:e0= ', max_size=3))
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(
        (content[:at] + inserted + content[at + data.draw(st.integers(0, 30)) :]).encode()
    )
    try:
        rows = read_table(path, Options())
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert all(row.faults or row.written or "start" in row.measures for row in rows)
