"""Spread a grid search over a Dask cluster. Needs: pip install "dask[distributed]".

python examples/dask_search.py [calls.csv]    # default: synthetic roars
"""

import sys

import joblib
from dask.distributed import Client
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from skroar.classifiers import CNNClassifier
from skroar.datasets import load_calls, make_roars
from skroar.model_selection import LeaveOneDayOut
from skroar.representations import LMSpectrogram


def search(calls):
    network = CNNClassifier("resnet18", max_epochs=3, precision="float32", random_state=0)
    model = Pipeline([("image", LMSpectrogram(size=(64, 32))), ("cnn", network)])
    grid = GridSearchCV(
        model, {"cnn__lr": [3e-4, 1e-3]}, cv=LeaveOneDayOut(2), scoring="neg_log_loss", refit=False
    )
    return grid.fit(calls, calls.label, groups=calls.day).cv_results_["mean_test_score"]


if __name__ == "__main__":  # the workers import this file
    calls = load_calls(sys.argv[1]) if len(sys.argv) > 1 else make_roars()
    # For a real cluster, give the scheduler's address. Workers must see the same audio paths.
    with (
        Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client,
        joblib.parallel_config(backend="dask", n_jobs=-1),
    ):
        scores = search(calls)
    print(f"{sys.argv[1] if len(sys.argv) > 1 else 'Synthetic roars'}, log loss: {-scores}")
