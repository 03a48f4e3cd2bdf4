import io
import json
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
import skops.io
import torch
from sklearn.utils import Bunch

from skroar.features import CDBNFeatures
from skroar.persistence import ModelFileError, _archive, load_model, save_model
from skroar.representations import MelSpectrogram
from tests.persistence.files import members, write_altered, write_members, write_node


def assert_refused_in_little_memory(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(ModelFileError, match=message):
            load_model(path)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def with_stated_size(data, name, size):
    """Change what a zip's directory says that a member inflates to."""
    start = data.rindex(name.encode()) - 46 + 24
    return data[:start] + struct.pack("<I", size) + data[start + 4 :]


@pytest.mark.parametrize("name, size", [("arrays.safetensors", 3_700_000_000), ("model.json", 1e8)])
def test_an_oversized_member_is_refused_from_its_header(name, size, path):
    save_model(np.arange(9), path)
    path.write_bytes(with_stated_size(path.read_bytes(), name, int(size)))
    assert_refused_in_little_memory(path, "too large")


def test_a_member_is_not_inflated_past_what_its_header_says(path):
    write_members(path, {"model.json": b" " * 30_000_000}, zipfile.ZIP_DEFLATED)
    path.write_bytes(with_stated_size(path.read_bytes(), "model.json", 100))
    assert_refused_in_little_memory(path, "damaged")


def test_a_method_of_compression_that_cannot_be_stopped_is_refused(path):
    save_model(1, path)
    write_members(path, members(path), zipfile.ZIP_BZIP2)
    assert_refused_in_little_memory(path, "unknown method")


def test_the_limits_reach_into_a_skops_part(path):
    part = skops.io.dumps(np.arange(9))
    write_node(path, ["skops", 0], 1, files={"0.skops": part})
    assert load_model(path).tolist() == list(range(9))
    bomb = with_stated_size(part, "schema.json", 3_700_000_000)
    write_node(path, ["skops", 0], 1, files={"0.skops": bomb})
    assert_refused_in_little_memory(path, "too large")

    files, part = members(io.BytesIO(part)), io.BytesIO()
    shape, longer = b"(9,), }".ljust(16), b"(9000000000,), }"
    write_members(part, {name: data.replace(shape, longer) for name, data in files.items()})
    write_node(path, ["skops", 0], 1, files={"0.skops": part.getvalue()})
    assert_refused_in_little_memory(path, "cut short")


@pytest.mark.parametrize(
    "node, message",
    [
        (["items", "<U100000000", [9], *"abcdefghi"], "too large"),
        (["objects", [10**12, 0]], "empty array"),
        (["list", ["tensor", "0"], ["tensor", "0"]], "damaged"),
    ],
)
def test_a_short_node_cannot_stand_for_a_huge_value(node, message, path):
    write_node(path, node, 1, {"0": torch.zeros(9)})
    assert_refused_in_little_memory(path, message)


@pytest.mark.parametrize("depth", [102, 100_000])
def test_deep_nesting_is_refused(depth, path):
    save_model("x", path)
    files = members(path)
    nested = b'["list",' * depth + b"0" + b"]" * depth
    write_members(path, files | {"model.json": files["model.json"].replace(b'"x"', nested)})
    with pytest.raises(ModelFileError, match="nested too deeply"):
        load_model(path)


@pytest.mark.parametrize("limit", ["MOST_DESCRIPTION", "MOST_VALUES", "MOST_DEPTH"])
def test_what_could_not_be_opened_is_not_saved(limit, path, monkeypatch):
    value = json.loads("[" * 20 + "]" * 20)
    save_model(value, path)
    monkeypatch.setattr(_archive, limit, 10)
    for attempt in (lambda: load_model(path), lambda: save_model(value, path)):
        with pytest.raises(ModelFileError, match=r"too large|too deeply"):
            attempt()


@pytest.mark.parametrize(
    "changes",
    [
        {"size": (10**5, 10**5)},
        {"size": (8000, 8000)},
        {"sample_rate": 10**9},
        {"n_fft": 1 << 30},
        {"n_fft": 1 << 22, "hop": 1e-9},
        {"window": 1e6},
        {"fmax": 1e12},
        {"n_mels": 10**6},
        {"n_mels": float("nan")},
        {"n_maps": 10**5},
    ],
    ids=str,
)
def test_a_size_that_would_exhaust_memory_is_refused(changes, clips, path):
    def change(part):
        part.params.update({name: changes[name] for name in changes.keys() & part.params.keys()})

    model = [MelSpectrogram().fit(clips), CDBNFeatures(n_maps=2, n_epochs=0).fit(clips)]
    write_altered(path, model, ("settings.Mel", "CDBNFeatures"), change)
    assert_refused_in_little_memory(path, "the limits are")


def test_settings_cannot_be_a_look_alike_that_has_no_limits(clips, path):
    def change(part):
        part.state["settings_"] = Bunch(**part.state["settings_"].params | {"n_fft": 1 << 40})

    write_altered(path, MelSpectrogram().fit(clips), "MelSpectrogram", change)
    assert_refused_in_little_memory(path, "a Bunch for settings_")
