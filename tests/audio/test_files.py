import os
import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from skroar.audio import AudioError, load_clip, read_header
from skroar.representations import MelSpectrogram

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (48_000, 2)).astype(np.float32)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(
    "name, subtype, tolerance",
    [
        ("a.wav", "PCM_U8", 0.02),
        ("a.wav", "PCM_16", 1e-3),
        ("a.WAV", "PCM_24", 1e-3),
        ("a.wav", "FLOAT", 1e-6),
        ("a.flac", "PCM_16", 1e-3),
        ("a.aiff", "PCM_16", 1e-3),
        ("a.ogg", "VORBIS", 0.15),
        ("a.mp3", "MPEG_LAYER_III", 0.15),
    ],
)
def test_a_tone_gives_one_image_in_every_encoding(
    tmp_path, tone, name, subtype, tolerance, channels
):
    clip = tone(rate=16_000)
    soundfile.write(tmp_path / name, np.tile(clip.samples[:, None], channels), 16_000, subtype)
    read, expected = MelSpectrogram().fit_transform([tmp_path / name, clip])
    assert np.abs(read - expected).max() <= tolerance * expected.max()


@given(
    first=st.integers(0, 40_000), count=st.integers(1, 8000), channel=st.sampled_from([None, 1, 2])
)
def test_a_stretch_is_that_part_of_the_file(tmp_path_factory, first, count, channel):
    path = tmp_path_factory.getbasetemp() / "stretch.wav"
    soundfile.write(path, NOISE, 8000, "FLOAT")
    part = NOISE[first : first + count]
    clip = load_clip(path, first / 8000, (first + count) / 8000, channel)
    np.testing.assert_allclose(clip.samples, part[:, channel - 1] if channel else part.mean(axis=1))


def test_a_band_is_kept(tmp_path, tone):
    parts = [tone(hertz).samples / 2 for hertz in (100, 1000, 3500)]
    soundfile.write(tmp_path / "a.wav", sum(parts), 8000, "FLOAT")
    kept = load_clip(tmp_path / "a.wav", low=500, high=2000).samples
    np.testing.assert_allclose(kept[400:-400], parts[1][400:-400], atol=1e-3)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "ogg", "mp3"])
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    soundfile.write(path, NOISE, 16_000)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(AudioError, match=rf"cut\.{suffix}.*(cut short|damaged)"):
        load_clip(path)


@pytest.mark.parametrize("kind", ["WAV", "RF64", "AIFF", "FLAC"])
def test_the_header_alone_tells_a_cut_file_whatever_its_comment(tmp_path, kind):
    path = tmp_path / "a.wav"
    with soundfile.SoundFile(path, "w", 16_000, 2, format=kind) as file:
        file.comment = "Near the end of stream. " * 60
        file.write(NOISE)
    assert read_header(path).duration == 3
    os.truncate(path, path.stat().st_size * 3 // 5)
    with pytest.raises(AudioError, match=r"cut short|damaged"):
        read_header(path)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.flac"])
def test_a_stretch_of_a_compressed_file_is_right_from_its_first_sample(tmp_path, name):
    t = np.arange(3 * 44_100) / 44_100
    soundfile.write(tmp_path / name, 0.5 * np.sin(2 * np.pi * (500 + 800 * t) * t), 44_100)
    whole = load_clip(tmp_path / name).samples
    for start in (0.2, 1.1, 2.3):
        part = load_clip(tmp_path / name, start, start + 0.1).samples
        np.testing.assert_allclose(part, whole[round(start * 44_100) :][:4410], atol=1e-4)


def test_a_wav_written_to_a_pipe_is_whole(tmp_path):
    path = tmp_path / "piped.wav"
    soundfile.write(path, NOISE, 16_000)
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", 0xFFFFFFFF)
    path.write_bytes(data)
    assert load_clip(path).duration == 3


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: soundfile.write(path, np.zeros(0), 8000), "no samples"),
        (lambda path: soundfile.write(path, np.full(9, np.nan), 8000, "FLOAT"), "NaN"),
        (lambda path: path.write_text("path,label\n" * 20), "Convert"),
        (lambda path: path.write_bytes(b"\0\0\0\x20ftypM4A " + bytes(500)), "damaged"),
        (lambda path: soundfile.write(path, np.zeros(121_000), 1000), "'start' and 'end'"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, make, cause):
    make(tmp_path / "bad.wav")
    with pytest.raises(AudioError, match=cause) as error:
        load_clip(tmp_path / "bad.wav")
    assert "bad.wav" in str(error.value)


@pytest.mark.parametrize(
    "stretch, cause",
    [
        ({"start": 5, "end": 7}, "past the end"),
        ({"start": 7}, "past the end"),
        ({"start": 2, "end": 1}, "before end"),
        ({"start": -1}, "0 or more"),
        ({"channel": 0}, "counted from 1"),
        ({"channel": 3}, "no channel 3"),
        ({"low": 5000}, "half the sample rate"),
    ],
)
def test_a_bad_stretch_is_refused(tmp_path, stretch, cause):
    soundfile.write(tmp_path / "a.wav", NOISE, 8000)
    with pytest.raises(AudioError, match=cause):
        load_clip(tmp_path / "a.wav", **stretch)


def test_files_from_real_codecs_and_recorders_are_read(shared):
    folder = shared / "data/field_files"
    paths = [*folder.glob("codecs/*"), *folder.glob("recorders/*")]
    assert len(paths) > 20
    for path in paths:
        if path.name == "empty_2c.wav":
            with pytest.raises(AudioError, match="no samples"):
                load_clip(path)
        else:
            assert len(load_clip(path).samples) == read_header(path).frames
