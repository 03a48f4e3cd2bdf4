"""Arguments that keep the slow examples quick in the gallery. Their own text repeats them."""

from pathlib import Path

ARGUMENTS = {"cross_validation.py": "--folds 2 --epochs 5 --size 48 16"}


def arguments(gallery_conf, script_vars):
    return ARGUMENTS.get(Path(script_vars["src_file"]).name, "").split()
