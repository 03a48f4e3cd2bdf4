"""What the accuracy benchmarks share: the real sets, and the peers."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skroar.features import AudioEmbedding, SummaryFeatures
from skroar.representations import MFCC

DATA_HELP = "a folder with zebra_finch, zebra_finch_short, catmeows, ovenbird and marked"
BIRDNET_HELP = "BirdNET 2.4's .tflite file, to run with ai-edge-litert as a peer"


def read_set(data, name):
    """Return a set's calls, but for any that have a `fold` column and no fold."""
    calls = pd.read_csv(Path(data, name, "calls.csv"))
    calls["path"] = [str(Path(data, name, path)) for path in calls.path]
    return calls[calls.fold.notna()].reset_index(drop=True) if "fold" in calls else calls


def mfcc_svm():
    return make_pipeline(MFCC(size=None), SummaryFeatures(), StandardScaler(), SVC(C=10))


@cache
def birdnet_network(path, embedding=False):
    """Return a function from 3 s at 48 kHz to BirdNET's output or its embedding, on one core."""
    from ai_edge_litert.interpreter import Interpreter

    network = Interpreter(str(path), num_threads=1, experimental_preserve_all_tensors=embedding)
    network.allocate_tensors()
    (source,), (output,) = network.get_input_details(), network.get_output_details()

    def embed(wave):
        network.set_tensor(source["index"], np.asarray(wave, dtype=np.float32))
        network.invoke()
        return network.get_tensor(output["index"] - embedding)  # the tensor before the output

    return embed


def birdnet(path):
    embedding = AudioEmbedding(birdnet_network(path, embedding=True), sample_rate=48_000, window=3)
    return make_pipeline(embedding, StandardScaler(), LogisticRegression(max_iter=1000))
