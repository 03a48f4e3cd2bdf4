"""Time the default identifier through each interface, against one cold fit of it.

python benchmarks/identifier_speed.py calls.csv    # a table with bouts
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from timeit import timeit
from unittest import mock

from sklearn.model_selection import GridSearchCV, cross_validate
from timing import describe_machine, race, seconds

from skroar.datasets import load_calls
from skroar.evaluation import evaluate
from skroar.features import CNNFeatures
from skroar.model_selection import LeaveOneBoutOut
from skroar.presets import make_identifier

describe_machine()
calls = load_calls(sys.argv[1])
data, cv = (calls, calls.label), LeaveOneBoutOut()
make_identifier().fit(*data)  # imports torchvision and loads the network
fit = seconds(lambda: make_identifier().fit(*data), repeats=3)
print(f"{f'One cold fit of {len(calls)} calls':46}{fit:7.2f} s")


def report(name, function):
    """Time a function from a cold cache, and count the clips and copies that it encodes."""
    vectors = CNNFeatures.compute
    with mock.patch.object(CNNFeatures, "compute", autospec=True, side_effect=vectors) as spy:
        time = seconds(function)
    passes = sum(len(call.args[1]) for call in spy.call_args_list) / len(calls)
    print(
        f"{name:46}{time:7.2f} s{time / fit:6.1f} fits, {passes:.1f} passes a clip",
        flush=True,
    )


folds = cv.get_n_splits(*data)
grid = GridSearchCV(
    make_identifier(), {"classifier__alpha": [0.03, 0.1, 0.3]}, cv=LeaveOneBoutOut(5)
)
report(f"cross_validate, {folds} folds", lambda: cross_validate(make_identifier(), *data, cv=cv))
report(f"evaluate, {folds} folds", lambda: evaluate(make_identifier(), *data, cv=cv))
report("GridSearchCV, 3 settings in 5 folds", lambda: grid.fit(*data))


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


with tempfile.TemporaryDirectory() as folder:
    model = Path(folder, "model.skroar")
    for name, arguments in {
        "--help": [],
        "evaluate": [sys.argv[1]],
        "train": [sys.argv[1], "-o", model, "--overwrite"],
        "identify": [model, sys.argv[1]],
    }.items():
        command = python("-m", "skroar", name, *arguments)
        cold, again = seconds(command), timeit(command, number=1)
        print(f"{f'skroar {name}, with start-up':46}{cold:7.2f} s{again:7.2f} s when run again")
    race(
        "skroar identify on one call, against the imports alone",
        python("-m", "skroar", "identify", model, calls.path[0]),
        python("-c", "import torch, pandas, sklearn.base"),
    )
