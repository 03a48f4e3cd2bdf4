"""Time a cross-validation that training dominates, with one job and with one for each core.

python benchmarks/workers.py
"""

import os
import tempfile

import torch
from joblib import Parallel, delayed
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from timing import describe_machine, seconds, write_calls

from skroar.classifiers import CNNClassifier
from skroar.model_selection import LeaveOneBoutOut
from skroar.representations import LMSpectrogram

describe_machine()
network = CNNClassifier(size=None, max_epochs=4, random_state=0)
model = make_pipeline(LMSpectrogram(size=(96, 64)), network)
with tempfile.TemporaryDirectory() as folder:
    calls = write_calls(folder, 120, 4, 0.5, 16_000)
    model.fit(calls[:10], calls.label[:10])  # imports torchvision
    cv = LeaveOneBoutOut(4)
    for name, n_jobs in [("One job", 1), ("All cores, new workers", -1), ("All cores, again", -1)]:
        time = seconds(lambda n=n_jobs: cross_validate(model, calls, calls.label, cv=cv, n_jobs=n))
        print(f"{name:26}{time:7.1f} s", flush=True)
threads = Parallel(-1)(delayed(lambda: torch.get_num_threads())() for _ in range(os.cpu_count()))
print(f"Threads in each worker: {threads}")
