"""How the files beside this one were made. It runs under skroar 0.1.0 (commit 54b4d98) alone.

    SKROAR_HOME=folder/of/model_best.hdf5 PYTHONPATH=checkout/of/0.1.0 python make.py

Never run it again: the files stand for those that users have. `models.tar.xz` holds them as
`save_model` wrote them, and `answers.npz` holds the test clips and each model's answers, in
float32 arithmetic. The calls are synthetic, and the networks' weights are a short run of random
numbers, repeated so that they compress.
"""

import contextlib
import datetime
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import torch
import torchvision
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from skorch import callbacks
from skorch.dataset import ValidSplit

import skroar
from skroar import augmentation, presets
from skroar.audio import Clip
from skroar.classifiers import CNNClassifier, HMMClassifier, OpenSetClassifier, RidgeDiscriminant
from skroar.ensemble import EnsembleSelector, SumRuleEnsemble
from skroar.features import (
    FDAP,
    CDBNFeatures,
    CNNFeatures,
    MusicCNNFeatures,
    PitchContour,
    SummaryFeatures,
)
from skroar.metrics import eer_scorer
from skroar.model_selection import LeaveOneBoutOut, LeaveOneDayOut
from skroar.networks import VGGishNetwork
from skroar.persistence import load_model, save_model
from skroar.pipeline import GroupedPipeline
from skroar.representations import (
    MFCC,
    AdaptiveSpectrogram,
    LMSpectrogram,
    MelSpectrogram,
    Spectrogram,
    Stockwell,
    VGGish,
)

FOLDER = Path(__file__).resolve().parent
RATE, SIZE = 16_000, (12, 10)
Y, GROUPS = np.array(["Leo", "Nala", "007"] * 6), np.arange(18) // 3
METHODS = ("predict", "predict_proba", "decision_function")
# Only the new last layer moves, so the other weights still compress.
TRAINING = {"max_epochs": 2, "lr": 1e-15, "head_lr_factor": 1e11, "random_state": 0}


def make_calls(n, rng):
    """Return swelling harmonic glides in noise, as 16-bit samples. The three voices overlap."""
    t = np.arange(4000) / RATE
    calls = []
    for k in range(n):
        pitch = 300 + 50 * (k % 3) + rng.normal(0, 25)
        phase = 2 * np.pi * pitch * (t + rng.normal(0, 0.3) * t**2)
        voice = sum(np.sin(h * phase) / h for h in (1, 2, 3)) * np.hanning(len(t))
        calls.append(8000 * (voice + rng.normal(0.02, 0.05, len(t))))
    return np.array(calls).astype(np.int16)


def write_weights(network, path, rng):
    state = network.state_dict()
    for tensor in state.values():
        if tensor.ndim > 1:
            run = rng.normal(0, (2 / tensor[0].numel()) ** 0.5, 131).astype(np.float32)
            tensor.copy_(torch.from_numpy(np.resize(run - run.mean(), tuple(tensor.shape))))
        elif tensor.ndim == 1 and tensor.std() > 0:
            tensor.fill_(0.01)
    torch.save(state, path)


def summary():
    return [MFCC(8, size=None), SummaryFeatures()]


def transformers():
    matlab = {"convention": "matlab", "size": SIZE}
    return {
        "spectrogram": Spectrogram(size=SIZE),
        "spectrogram_db": Spectrogram(
            sample_rate=8000, window=0.02, hop=0.007, fmin=100, fmax=2000, scale="db", size=SIZE
        ),
        "spectrogram_matlab": Spectrogram(scale="minmax", remove_dc=False, **matlab),
        "mel": MelSpectrogram(n_mels=6, hop=0.02, size=None),
        "mel_matlab": MelSpectrogram(scale="box", **matlab),
        "mel_db": MelSpectrogram(scale="db", size=SIZE),
        "lm": LMSpectrogram(size=SIZE),
        "l2m_db": LMSpectrogram(2, scale="db", size=SIZE),
        "l3m_matlab": LMSpectrogram(3, n_mels=32, **matlab),
        "mfcc": MFCC(size=SIZE),
        "mfcc_matlab": MFCC(13, n_mels=40, fmin=133.33, fmax=6855.5, **matlab),
        "adaptive": AdaptiveSpectrogram(size=SIZE),
        "adaptive_band": AdaptiveSpectrogram(window=0.004, fmin=200, fmax=5000, size=SIZE),
        "stockwell": Stockwell(size=SIZE),
        "stockwell_decimated": Stockwell(decimation=10, scale="db", size=SIZE),
        "vggish": VGGish(weights="vggish.pth", size=(32, 2)),
        "pitch": make_pipeline(PitchContour(), SummaryFeatures(["min", "median", "duration"])),
        "pitch_band": make_pipeline(PitchContour(fmin=200, fmax=600), FDAP(1)),
        "cnn_on_images": make_pipeline(
            LMSpectrogram(size=(32, 32)), CNNFeatures(n_bands=1, weights="resnet18.pth")
        ),
        "cnn_squeezenet": CNNFeatures(
            "squeezenet1_1",
            representation=LMSpectrogram(size=(32, 32)),
            layers=["features.3"],
            n_bands=2,
            weights="squeezenet1_1.pth",
        ),
        "cdbn": CDBNFeatures(n_maps=2, n_epochs=1),
        "music_cnn": MusicCNNFeatures(2),
        "table_output": make_pipeline(*summary()).set_output(transform="pandas"),
    }


def classifiers(clips):
    def ridge():
        return make_pipeline(*summary(), RidgeDiscriminant())

    def cat(*args):
        trees = {f"estimator__vote__{name}__n_estimators": 3 for name in ("forest", "extra_trees")}
        return presets.make_cat_classifier(*args, n_copies=1).set_params(**trees)

    def members():
        return [("mfcc", ridge()), ("hmm", make_pipeline(MFCC(4, size=None), HMMClassifier(2)))]

    def scaled(*steps):
        return make_pipeline(*summary(), StandardScaler(), *steps)

    lions = presets.make_lion_ensemble(weights="squeezenet1_1.pth", **TRAINING)
    for _, member in lions.estimators:
        member.set_params(cnn__module="squeezenet1_1", image__size=(32, 32))
    effects = [
        *(augmentation.Speed(), augmentation.PitchShift(), augmentation.Gain()),
        *(augmentation.Compression(), augmentation.Noise(), augmentation.TimeShift()),
        augmentation.Background([Clip(np.sin(np.arange(500)), 8000)]),
    ]
    network = CNNClassifier(
        weights="resnet18.pth",
        train_split=ValidSplit(3),
        optimizer__weight_decay=0.1,
        callbacks=[
            callbacks.EarlyStopping(),
            callbacks.EpochScoring("accuracy", lower_is_better=False),
            callbacks.GradientNormClipping(1.0),
            ("rate", callbacks.LRScheduler(torch.optim.lr_scheduler.StepLR, step_size=1)),
        ],
        callbacks__rate__step_size=2,
        schedule=None,
        **TRAINING,
    )
    checkpoints = CNNClassifier(
        "squeezenet1_1",
        weights="squeezenet1_1.pth",
        callbacks=[callbacks.Checkpoint(monitor=None, dirname="checkpoints")],
        **TRAINING,
    )
    union = FeatureUnion(
        [("mfcc", make_pipeline(*summary())), ("lm", make_pipeline(LMSpectrogram(), FDAP()))],
        transformer_weights={"lm": 0.5},
    )
    columns = ColumnTransformer([("few", PCA(2), slice(0, 8))], remainder="passthrough")
    scoring = {"eer": eer_scorer, "f1": make_scorer(f1_score, average="macro"), "a": "accuracy"}
    return {
        "identifier": presets.make_identifier(weights="resnet18.pth"),
        "identifier_open_set": OpenSetClassifier(presets.make_identifier(weights="resnet18.pth")),
        "lion_network": presets.make_lion_network(
            "resnet18", weights="resnet18.pth", **TRAINING
        ).set_params(image__size=(32, 32)),
        "lion_ensemble": lions,
        "cat_music_cnn": cat("music_cnn", "gap"),
        "cat_cdbn": cat("cdbn").set_params(
            estimator__features__n_maps=2, estimator__features__n_epochs=1
        ),
        "ridge": ridge(),
        "ridge_two_numbers": ridge(),
        "open_set_hmm": OpenSetClassifier(members()[1][1], false_reject_rate=0.2, unknown_label=-1),
        "augmented": augmentation.AugmentedClassifier(ridge(), 1, effects=effects),
        "sum_rule": SumRuleEnsemble([*members(), ("none", "drop")], weights=[2, 1, 1]),
        "selector": EnsembleSelector(members(), sizes=[2], n_splits=2),
        "network_callbacks": make_pipeline(LMSpectrogram(size=(32, 32)), network),
        "network_checkpoints": make_pipeline(MFCC(size=(32, 32)), checkpoints),
        "union": GroupedPipeline([("union", union), ("ridge", RidgeDiscriminant())]),
        "frozen": SumRuleEnsemble([("old", FrozenEstimator(ridge().fit(clips, Y)))]),
        "search": GridSearchCV(
            ridge(),
            {"ridgediscriminant__alpha": [0.1, 1], "mfcc": [MFCC(4), LMSpectrogram(size=SIZE)]},
            cv=LeaveOneBoutOut(2),
            scoring=scoring,
            refit="eer",
        ),
        "search_by_day": GridSearchCV(
            scaled(SVC()), {"svc__C": [1, 10]}, cv=LeaveOneDayOut(2, day_start=datetime.time(12))
        ),
        "calibrated": CalibratedClassifierCV(scaled(SVC()), cv=2),
        "calibrated_by_group": GroupedPipeline(
            scaled(CalibratedClassifierCV(SVC(), method="isotonic", cv=GroupKFold(2))).steps
        ),
        "vote": VotingClassifier(members(), voting="soft"),
        "stack": StackingClassifier(members(), cv=2),
        "neighbours": scaled(SelectKBest(f_classif, k=4), KNeighborsClassifier(3)),
        "boosting": scaled(HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2)),
        "columns": scaled(columns, LogisticRegression()),
        "cached": make_pipeline(*summary(), RidgeDiscriminant(), memory="cache"),
    }


def main():
    assert skroar.__version__ == "0.1.0"
    torch.cpu.get_capabilities = dict  # hides bfloat16
    torch.cuda.is_available = lambda: False
    rng = np.random.default_rng(0)
    calls = make_calls(24, rng)
    clips = [Clip(call, RATE) for call in calls]
    train, test = clips[:18], clips[18:]
    write_weights(VGGishNetwork(), "vggish.pth", rng)
    for name in ("resnet18", "squeezenet1_1"):
        write_weights(torchvision.models.get_model(name), f"{name}.pth", rng)

    answers = {"clips": calls[18:]}
    for name, model in (transformers() | classifiers(train)).items():
        grouped = any(word in name for word in ("identifier", "open_set", "selector", "search"))
        groups = {"groups": GROUPS} if grouped or name == "calibrated_by_group" else {}
        model.fit(train, np.where(Y == "Leo", 5, 2) if "two" in name else Y, **groups)
        save_model(model, f"{name}.skroar")
        methods = [method for method in METHODS if hasattr(model, method)] or ["transform"]
        for method in methods:
            answer = np.asarray(getattr(model, method)(test))
            answers[f"{name}.{method}"] = answer.astype(str if method == "predict" else np.float32)
        try:
            load_model(f"{name}.skroar")
        except ValueError as error:
            print(f"0.1.0 saves {name}, but can't open it: {error}")
    unfitted = [presets.make_identifier(), presets.make_lion_ensemble()]
    save_model([*unfitted, presets.make_cat_classifier()], "unfitted.skroar")

    np.savez_compressed(FOLDER / "answers.npz", **answers)
    with tarfile.open(FOLDER / "models.tar.xz", "w:xz") as archive:
        for path in sorted(Path().glob("*.skroar")):
            archive.add(path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
