"""Score the first and last layers of two speech models, beside the default features.

    python benchmarks/embeddings.py path/to/calls.csv

Ten calls from each of the seven commonest animals are scored in four folds that hold out days,
or bouts if there are no days.
"""

import argparse
import time

from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from timing import describe_machine

from skroar.datasets import load_calls
from skroar.features import AudioEmbedding
from skroar.presets import make_identifier

STEPS = {"Default features": make_identifier()["features"]} | {
    f"{name}, layer {layer}": AudioEmbedding(name, layer=layer)
    for name in ("openai/whisper-tiny", "facebook/wav2vec2-base-960h")
    for layer in (1, -1)
}


def score(table):
    calls = load_calls(table)
    calls = calls[calls.label.isin(calls.label.value_counts().index[:7])]
    calls = calls.sample(frac=1, random_state=0).groupby("label").head(10)
    groups = calls.day if "day" in calls else calls.bout
    folds = list(StratifiedGroupKFold(4).split(calls, calls.label, groups))
    for name, step in STEPS.items():
        step.fit(calls)  # so that loading is not timed
        start = time.process_time()
        model = make_identifier().set_params(features=step, n_copies=0)
        right = cross_val_predict(model, calls, calls.label, cv=folds) == calls.label
        seconds = (time.process_time() - start) / len(calls)
        print(f"{table}, {name}: {right.mean():.0%} right, {seconds:.3f} CPU seconds a call")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="+")
    describe_machine()
    for table in parser.parse_args().tables:
        score(table)
