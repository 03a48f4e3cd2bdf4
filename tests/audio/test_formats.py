import os
import struct

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from skroar.audio import AudioError, load_clip, open_audio, read_header

RATE = 44_100
_loudness = np.repeat(np.random.default_rng(0).random(40) ** 4, RATE // 10)
# It starts loud, so that a length guessed from the first frame falls short.
SOUND = (np.random.default_rng(1).uniform(-0.5, 0.5, 4 * RATE) * _loudness).astype(np.float32)
SOUND[:4000] = np.random.default_rng(2).uniform(-0.5, 0.5, 4000)
ID3 = b"ID3\x03\x00\x00\x00\x00\x1f\x76" + b"\xff\xfb\x90\x00".ljust(4086, b"\0")


def encode(path, codec, samples=SOUND, rate=RATE, bit_rate=None, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        if bit_rate:
            stream.codec_context.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        for packet in [*stream.encode(frame), *stream.encode(None)]:
            container.mux(packet)
    return path


def by_ffmpeg(path):
    with av.open(str(path)) as container:
        as_float = av.AudioResampler("fltp")
        frames = [out for frame in container.decode(audio=0) for out in as_float.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def untagged_mp3(path, mode):
    soundfile.write(path, SOUND, RATE, bitrate_mode=mode, compression_level=0.5)
    with av.open(str(path)) as container:
        first_audio = next(container.demux()).pos
    path.write_bytes(ID3 + path.read_bytes()[first_audio:] + b"TAG".ljust(128))


def piped_flac(path):
    soundfile.write(path, SOUND, RATE)
    data = bytearray(path.read_bytes())
    data[22:42] = bytes(20)  # the count of samples, and their checksum
    path.write_bytes(data)


MAKERS = {
    "constant.mp3": lambda path: untagged_mp3(path, "CONSTANT"),
    "variable.mp3": lambda path: untagged_mp3(path, "VARIABLE"),
    "tiny_frames.mp3": lambda path: encode(path, "libmp3lame", rate=24_000, bit_rate=8000),
    "long.mp3": lambda path: encode(path, "libmp3lame", np.tile(SOUND, 14)),
    "phone.m4a": lambda path: encode(path, "aac"),
    "lossless.m4a": lambda path: encode(path, "alac"),
    "bare.aac": lambda path: encode(path, "aac"),
    "piped.flac": piped_flac,
    "vorbis.ogg": lambda path: soundfile.write(path, SOUND, RATE),
}


@pytest.fixture(scope="module", params=MAKERS)
def recording(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / request.param
    MAKERS[request.param](path)
    return path, load_clip(path).samples


def test_a_file_is_read_whole_as_ffmpeg_reads_it(recording):
    path, samples = recording
    expected = by_ffmpeg(path)
    assert len(SOUND) <= len(samples) == read_header(path).frames
    assert 0 <= len(expected) - len(samples) < 1024  # FFmpeg may keep AAC's padding
    np.testing.assert_allclose(samples, expected[: len(samples)], atol=1e-4)


@given(stretches=st.lists(st.tuples(st.floats(0, 1), st.integers(1, 9000)), min_size=1, max_size=3))
def test_stretches_are_exact_in_any_order(recording, stretches):
    path, samples = recording
    with open_audio(path) as audio:
        for share, count in stretches:
            first = int((1 - share**2) * (len(samples) - count))  # most are near the end
            part = audio.read(first, count)[:, 0]
            np.testing.assert_allclose(part, samples[first : first + count], atol=1e-6)


def test_blocks_join_up(recording):
    path, samples = recording
    with open_audio(path) as audio:
        blocks = [audio.read(first, 30_000) for first in range(0, 150_000, 30_000)]
    np.testing.assert_allclose(np.concatenate(blocks)[:, 0], samples[:150_000], atol=1e-6)


def test_a_late_stretch_of_a_long_m4a_is_in_its_place(tmp_path):
    t = np.arange(270 * 8000) / 8000
    sweep = (0.5 * np.sin(2 * np.pi * (300 + t) * t)).astype(np.float32)
    path = encode(tmp_path / "long.m4a", "aac", sweep, 8000, bit_rate=12_000)
    expected = by_ffmpeg(path)[265 * 8000 : 266 * 8000]
    np.testing.assert_allclose(load_clip(path, 265, 266).samples, expected, atol=0.01)


def test_joined_mp3_files(tmp_path):
    soundfile.write(tmp_path / "a.mp3", SOUND, RATE)
    soundfile.write(tmp_path / "b.mp3", SOUND, 22_050)
    first, other = (tmp_path / "a.mp3").read_bytes(), (tmp_path / "b.mp3").read_bytes()
    (tmp_path / "a.mp3").write_bytes(first + ID3 + first)
    assert load_clip(tmp_path / "a.mp3").duration == pytest.approx(8, abs=0.1)
    (tmp_path / "a.mp3").write_bytes(first + other)
    with pytest.raises(AudioError, match="change partway"):
        load_clip(tmp_path / "a.mp3")


def test_an_index_does_not_outlive_its_file(tmp_path):
    path = encode(tmp_path / "a.m4a", "aac")
    stamps = path.stat().st_atime_ns, path.stat().st_mtime_ns
    assert load_clip(path).duration == 4
    os.utime(encode(path, "aac", SOUND[:RATE]), ns=stamps)
    assert load_clip(path).duration == 1


@pytest.mark.parametrize(
    "riff, data",
    [(0, 0), (36, 0), (None, 0), (2084, 2048), (2 * len(SOUND) + 80, 2 * len(SOUND) + 44)],
    ids=["zeros", "header only", "data only", "first block only", "Frontier Labs"],
)
def test_a_wav_with_a_wrong_length_is_read_whole(tmp_path, riff, data):
    path = tmp_path / "a.wav"
    soundfile.write(path, SOUND, RATE)
    expected, content = load_clip(path), bytearray(path.read_bytes())
    content[40:44] = struct.pack("<I", data)
    content[4:8] = content[4:8] if riff is None else struct.pack("<I", riff)
    path.write_bytes(content)
    assert load_clip(path) == expected
    assert path.read_bytes() == content


@pytest.mark.parametrize("tail", [b"LIST" + struct.pack("<I", 900) + b"a" * 900, ID3, bytes(900)])
def test_what_follows_the_samples_is_not_heard(tmp_path, tail):
    path = tmp_path / "a.wav"
    soundfile.write(path, SOUND[:100], RATE)
    path.write_bytes(path.read_bytes() + tail)
    assert read_header(path).frames == 100


@pytest.mark.parametrize("name", ["a.w64", "a.au", "a.caf", "a.mp3", "a.m4a", "faststart.m4a"])
def test_the_header_tells_a_cut_file(tmp_path, name):
    path = tmp_path / name
    if name.endswith("m4a"):
        encode(path, "aac", **({"movflags": "faststart"} if "fast" in name else {}))
    else:
        soundfile.write(path, SOUND, RATE)
    assert read_header(path).duration == 4
    os.truncate(path, path.stat().st_size - 3000)
    with pytest.raises(AudioError, match=rf"{name}: .*(cut short|damaged)"):
        read_header(path)


@given(at=st.floats(0, 1), junk=st.binary(min_size=1, max_size=40), keep=st.floats(0, 1))
def test_damage_gives_samples_or_an_audio_error(recording, at, junk, keep):
    path, _ = recording
    data = bytearray(path.read_bytes()[:60_000])
    position = int(at**4 * len(data))  # most are in the header
    data[position : position + len(junk)] = junk
    damaged = path.with_stem("damaged")
    damaged.write_bytes(data[: round((1 - keep**4) * len(data))])
    try:
        assert load_clip(damaged).n_samples == read_header(damaged).frames
    except AudioError as error:
        assert "damaged." in str(error)


def test_a_tag_that_is_not_unicode_does_no_harm(tmp_path):
    path = encode(tmp_path / "a.m4a", "aac")
    clean = load_clip(path)
    assert b"SoundHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"SoundHandler", b"S\xf8undH\xe4ndler"))
    assert load_clip(path) == clean
