"""Draw the README's and the tutorial's pictures: python docs/pictures.py."""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import soundfile
from matplotlib.patches import Rectangle
from sklearn.metrics import ConfusionMatrixDisplay

from skroar import cli
from skroar.classifiers import OpenSetClassifier
from skroar.datasets import load_calls, make_roars
from skroar.detection import CallDetector
from skroar.evaluation import evaluate, identify
from skroar.plotting import FeatureMapDisplay, HistoryDisplay, RepresentationDisplay
from skroar.presets import make_identifier
from skroar.representations import LMSpectrogram
from skroar.survey import detection_history

DOCS = Path(__file__).parent


def overview():
    calls = make_roars()
    figure, (left, middle, right) = plt.subplots(
        1, 3, figsize=(12, 3.5), layout="constrained", width_ratios=[1.2, 1.1, 1]
    )
    RepresentationDisplay.from_clip(
        calls.path[0], {"A synthetic roar": LMSpectrogram(fmax=1500)}, axes=left
    )
    features = make_identifier()["features"].fit_transform(calls)
    FeatureMapDisplay.from_features(features, calls.label, method="tsne", ax=middle)
    middle.set_title("164 synthetic roars", size=10)
    found = evaluate(make_identifier(), calls, calls.label).predictions
    ConfusionMatrixDisplay.from_predictions(
        found.label, found.prediction, ax=right, cmap="Blues", colorbar=False, xticks_rotation=45
    )
    right.set_title("Named with days held out", size=10)
    figure.savefig(DOCS / "overview.png", dpi=90)


def night(calls, names, title):
    """Draw the first call's recording, with a box on each of its calls and a name on each run."""
    calls = calls[calls.path == calls.path.iloc[0]].assign(name=names)
    samples, rate = soundfile.read(calls.path.iloc[0])
    figure, ax = plt.subplots(figsize=(10, 2.8), layout="constrained")
    ax.specgram(samples, NFFT=1024, Fs=rate, cmap="Greys", vmin=-70, vmax=-35)
    colours = {name: f"C{k}" for k, name in enumerate(sorted(set(names)))}
    for call in calls.itertuples():
        box = (call.start, 30), call.end - call.start, 1700
        ax.add_patch(Rectangle(*box, fill=False, color=colours[call.name]))
    for call in calls[calls.name != calls.name.shift()].itertuples():
        ax.text(call.start, 1800, call.name, color=colours[call.name], weight="bold")
    ax.set(title=title, xlabel="Seconds", ylabel="Frequency (Hz)", ylim=(0, 2000))
    return figure


def tutorial(practice):
    cli.main(["demo", "--practice", str(practice)])
    marks, season = load_calls(practice / "marked"), practice / "season"
    model = OpenSetClassifier(make_identifier()).fit(marks, marks.label)
    answers = identify(model, CallDetector().fit(marks).predict(season))
    figures = {
        "marks": night(marks, marks.label, "1 June, with its marks"),
        "found": night(answers, answers.prediction, "7 June, with skroar's answers"),
        "history": HistoryDisplay(detection_history(answers, season)).plot().figure_,
    }
    for name, figure in figures.items():
        figure.savefig(DOCS / f"tutorial-{name}.png", dpi=90)


if __name__ == "__main__":
    overview()
    with tempfile.TemporaryDirectory() as folder:
        tutorial(Path(folder, "practice"))
