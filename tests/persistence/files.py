"""Small models, and ways to write files that `save_model` would not."""

import json
import zipfile

import numpy as np
import safetensors.torch
import sklearn
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skroar.features import SummaryFeatures
from skroar.persistence._nodes import Writer
from skroar.persistence._parts import map_parts
from skroar.persistence._take_apart import take_apart
from skroar.representations import MFCC

Y, GROUPS = ["Leo", "007", "7"] * 4, np.arange(12) // 3
VECTORS = np.random.default_rng(0).normal(size=(12, 4)) + np.arange(12)[:, None] % 3


def summarised(*steps):
    return make_pipeline(MFCC(size=None), SummaryFeatures(), StandardScaler(), *steps)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)


def rewrite(path, change):
    files = members(path)
    description = json.loads(files["model.json"])
    change(description, files)
    write_members(path, files | {"model.json": json.dumps(description)})


def write_node(path, node, number=2, tensors=None, files=None):
    versions = {"skroar": "0.1.0", "scikit-learn": sklearn.__version__}
    text = json.dumps({"format": number, "versions": versions, "model": node})
    arrays = safetensors.torch.save(tensors or {})
    write_members(path, {"model.json": text, "arrays.safetensors": arrays} | (files or {}))


def write_parts(path, parts):
    writer = Writer()
    write_node(path, writer.node(parts), tensors=writer.tensors)


def write_altered(path, model, name, change):
    """Save a model after ``change`` has altered each part whose name ends in ``name``."""
    found = []

    def alter(part):
        if part.name.endswith(name):
            found.append(change(part))
        return part

    write_parts(path, map_parts(alter, take_apart(model)))
    assert found
