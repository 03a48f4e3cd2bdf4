"""Whatever is done to model.json, loading gives a model or a ModelFileError, and does no more."""

import copy
import json
import os
import sys
import tarfile
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from skorch.callbacks import EarlyStopping, LRScheduler

from skroar.augmentation import AugmentedClassifier, Noise
from skroar.classifiers import CNNClassifier, OpenSetClassifier, RidgeDiscriminant
from skroar.model_selection import LeaveOneBoutOut
from skroar.persistence import ModelFileError, load_model, save_model
from tests.persistence.files import GROUPS, VECTORS, Y, members, summarised, write_members

EFFECTS = (
    *("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.link", "os.symlink", "os.truncate"),
    *("os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.startfile"),
    *("subprocess.", "socket.", "urllib.", "shutil.", "tempfile.", "pickle.", "ctypes.dlopen"),
)
OUR_STACK = ("skroar", "sklearn", "skorch", "torch", "torchvision", "numpy", "scipy", "pandas")
watchers = []


def audit(event, args):
    if not watchers:
        return
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    foreign = event == "import" and args[0].partition(".")[0] not in OUR_STACK
    if writes or foreign or event.startswith(EFFECTS):
        watchers[0].append((event, args[:1]))
        raise RuntimeError(f"{event} is not allowed here")


sys.addaudithook(audit)  # a hook can't be removed, so it rests while nothing watches


@contextmanager
def watched():
    """Yield the list of effects that were tried, and stopped, inside the block."""
    seen, modules = [], set(sys.modules)
    watchers.append(seen)
    cached, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield seen
    finally:
        watchers.clear()
        sys.dont_write_bytecode = cached
        # importlib.import_module raises no event.
        seen += [n for n in set(sys.modules) - modules if n.partition(".")[0] not in OUR_STACK]


@pytest.fixture(scope="module")
def originals(clips, tmp_path_factory):
    """The members of files of both formats, each loaded once so that its imports are done."""
    folder = tmp_path_factory.mktemp("originals")
    images = np.random.default_rng(0).normal(size=(12, 32, 32))
    callbacks = [EarlyStopping("train_loss"), LRScheduler("StepLR", step_size=1)]
    search = GridSearchCV(SVC(), {"C": [1]}, cv=LeaveOneBoutOut(2), scoring="f1_macro")
    forest = AugmentedClassifier(summarised(RandomForestClassifier(1)), 1, effects=[Noise()])
    network = CNNClassifier("squeezenet1_1", weights=None, max_epochs=1, callbacks=callbacks)
    models = [
        OpenSetClassifier(summarised(RidgeDiscriminant())).fit(clips, Y, groups=GROUPS),
        forest.fit(clips, Y),
        search.fit(VECTORS, Y, groups=GROUPS),
        network.fit(images, Y),
    ]
    for number, model in enumerate(models):
        save_model(model, folder / f"{number}.skroar")
    old = {"augmented", "cached", "cnn_squeezenet", "network_checkpoints", "union"}
    with tarfile.open(Path(__file__).parent / "format1/models.tar.xz") as archive:
        for member in archive:
            if (name := member.name.removesuffix(".skroar")) in old:
                archive.extract(member, folder, filter="data")
                old.remove(name)
            if not old:
                break
    paths = sorted(folder.iterdir())
    for path in paths:
        load_model(path, check_version=False)
    return [members(path) for path in paths]


def places(node):
    """Yield each list and a position in it, leaving out the long tables of weights."""
    for position, item in enumerate(node if len(node) < 50 else node[:3]):
        yield node, position
        if isinstance(item, list):
            yield from places(item)


def intruders(folder):
    names = st.sampled_from(
        [
            *("os.mkdir", "this.s", "colorsys.rgb_to_hls", "builtins.open", "builtins.print"),
            *("skroar.persistence._trust.Trust", "skroar.persistence.save_model"),
            *("skorch.callbacks.Checkpoint", "skorch.callbacks.training.Checkpoint"),
            *("skroar.classifiers.CNNClassifier", "sklearn.pipeline.Pipeline", "sklearn.svm.SVC"),
            *("torch.optim.sgd.SGD", "torch.utils.data.dataloader.DataLoader", "joblib.Memory"),
        ]
    )
    keys = st.sampled_from(
        [
            *("module", "module__path", "optimizer", "criterion", "memory", "weights", "compile"),
            *("callbacks__print_log", "callbacks__print_log__dirname", "device", "saved_"),
        ]
    )
    plain = st.sampled_from([None, True, -1, 0, 10**12, 0.5, "", "imagenet", folder, [], ["dict"]])
    fields = st.lists(st.tuples(keys, plain).map(list), max_size=2).map(lambda p: ["dict", *p])
    values = st.one_of(
        plain,
        names,
        st.tuples(st.just("name"), names).map(list),
        st.tuples(st.just("object"), names, fields).map(list),
        st.tuples(st.sampled_from(["estimator", "part"]), names, fields, fields).map(list),
    )
    return values | st.tuples(keys, values).map(list)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=300)
@given(data=st.data())
def test_a_mutated_file_loads_or_is_refused_with_no_effects(originals, tmp_path_factory, data):
    base = tmp_path_factory.getbasetemp()
    files = originals[data.draw(st.integers(0, len(originals) - 1))]
    description = json.loads(files["model.json"])
    random = data.draw(st.randoms(use_true_random=True))
    for _ in range(data.draw(st.integers(1, 3))):
        everywhere = list(places(description["model"]))
        (node, position), (other, index) = random.choice(everywhere), random.choice(everywhere)
        intruder = copy.deepcopy(data.draw(intruders(str(base / "made"))))
        action = data.draw(st.sampled_from(["replace", "insert", "delete", "transplant"]))
        new = {"delete": [], "transplant": [copy.deepcopy(other[index])]}.get(action, [intruder])
        node[position : position + (action != "insert")] = new
    write_members(base / "mutant.skroar", files | {"model.json": json.dumps(description)})
    with watched() as effects, suppress(ModelFileError):
        load_model(base / "mutant.skroar", check_version=False)
    assert effects == []


def test_the_watch_sees_each_kind_of_effect(tmp_path):
    attempts = [(tmp_path / "a").mkdir, (tmp_path / "b").touch, lambda: __import__("this")]
    for attempt in [*attempts, lambda: os.system("exit")]:
        with watched() as effects, pytest.raises(RuntimeError):
            attempt()
        assert len(effects) == 1


def tables_of_names(model):
    """Yield the node of each part's parameters, and of its state."""
    for node, position in places(model):
        if position == 0 and node[0] in ("part", "foreign"):
            yield from (table for table in node[2:4] if table and table[0] == "dict")


@pytest.mark.parametrize("number", [0, 2])
def test_any_missing_or_unknown_name_is_refused_on_loading(number, originals, path):
    description = json.loads(originals[number]["model.json"])
    tables = list(tables_of_names(description["model"]))
    assert len(tables) > 3
    for table in tables:
        whole = list(table)
        # A pipeline's parameters that settle no answer may be missing: its constructor can change.
        required = [pair for pair in whole[1:] if pair[0] not in ("verbose", "transform_input")]
        shorter = [[pair for pair in whole if pair is not gone] for gone in required]
        for changed in [[*whole, ["other_", 1]], *shorter]:
            table[:] = changed
            write_members(path, originals[number] | {"model.json": json.dumps(description)})
            with pytest.raises(ModelFileError):
                load_model(path)
        table[:] = whole
