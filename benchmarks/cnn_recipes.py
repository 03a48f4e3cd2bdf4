"""Score and time recipes for fine-tuning resnet18 on LM images, over a table's ``fold`` column.

python benchmarks/cnn_recipes.py calls.csv [--recipes default full] [--folds 0 1]
"""

import argparse
import time

import numpy as np
from sklearn.pipeline import make_pipeline
from timing import describe_machine

from skroar._cache import clear_cache
from skroar.classifiers import CNNClassifier
from skroar.datasets import load_calls
from skroar.presets import make_lion_network
from skroar.representations import LMSpectrogram

RECIPES = {
    "default": CNNClassifier(),
    "full": CNNClassifier(size=None, max_epochs=40),
    "paper": make_lion_network("resnet18")["cnn"],
}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("table")
parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=["default"])
parser.add_argument("--folds", nargs="+", type=int, default=range(5))
parser.add_argument("--epochs", type=int, help="in place of each recipe's own")
args = parser.parse_args()

describe_machine()
calls = load_calls(args.table)
calls = calls[calls.fold.notna()]
CNNClassifier(max_epochs=1).fit(np.zeros((2, 8, 8)), [0, 1])  # imports torchvision
for name in args.recipes:
    network = RECIPES[name].set_params(random_state=0)
    network.set_params(max_epochs=args.epochs or network.max_epochs)
    model, right = make_pipeline(LMSpectrogram(), network), []
    for fold in args.folds:
        train, test = calls[calls.fold != fold], calls[calls.fold == fold]
        clear_cache()
        start = time.process_time()
        hits = model.fit(train, train.label).predict(test) == test.label
        right += list(hits)
        print(
            f"{name}, fold {fold}: {hits.sum()} of {len(hits)} right, {len(network.history)} "
            f"epochs at {network.input_size_}, {time.process_time() - start:.0f} CPU seconds",
            flush=True,
        )
    print(f"{name}: {np.mean(right):.1%}", flush=True)
