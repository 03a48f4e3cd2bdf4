"""skroar's own classes and functions, under the names that model files know them by.

A new class needs an `Entry`. A change to an entry, or to its class's parameters, also needs a
rewrite in `_migrations`.
"""

from numbers import Integral, Real
from typing import Any

from numpy import ndarray

from ._entry import Entry, Estimator

_ENCODER: dict[str, Any] = {"settings_": object}
_NETWORK = _ENCODER | {"network_": dict}
_CLASSES: dict[str, Any] = {"classes_": ndarray}
_COLUMNS = _CLASSES | {"n_features_in_": Integral}
_NAMED = {"feature_names_in_": ndarray}
_MEMBERS = _CLASSES | {"estimators_": list, "names_": list, "weights_": ndarray}
_STEPS = ("steps", "memory")

# What `skroar train` keeps on a model: a CallDetector, and its longest training call in seconds.
_TRAINED: dict[str, Any] = {"detector_": Estimator, "longest_call_": Real}

# Objects, which are built from their parameters and given their state.
PARTS = [
    Entry("skroar.representations.Spectrogram", _ENCODER),
    Entry("skroar.representations.MelSpectrogram", _ENCODER),
    Entry("skroar.representations.LMSpectrogram", _ENCODER),
    Entry("skroar.representations.MFCC", _ENCODER),
    Entry("skroar.representations.AdaptiveSpectrogram", _ENCODER),
    Entry("skroar.representations.CallSpectrogram", _ENCODER),
    Entry("skroar.representations.Stockwell", _ENCODER),
    Entry("skroar.representations.VGGish", _NETWORK),
    Entry("skroar.features.PitchContour", _ENCODER),
    Entry("skroar.features.FDAP", {"n_features_out_": Integral}),
    Entry("skroar.features.SummaryFeatures", {"n_features_out_": Integral, "n_rows_": Integral}),
    Entry(
        "skroar.features.CNNFeatures",
        _NETWORK | {"representation_": Estimator | None, "image_shape_": list},
    ),
    Entry("skroar.features.MusicCNNFeatures", _ENCODER | {"checksum_": str, "n_maps_": Integral}),
    Entry("skroar.features.CDBNFeatures", _NETWORK | {"mel_": Estimator, "n_maps_": Integral}),
    Entry("skroar.features.AudioEmbedding", _NETWORK | {"n_features_out_": Integral}),
    Entry("skroar.settings.Embedding", at="skroar.features._windows:EmbeddingSettings"),
    Entry(
        "skroar.settings.Spectrogram", at="skroar.representations._spectrogram:SpectrogramSettings"
    ),
    Entry("skroar.settings.Mel", at="skroar.representations._mel:MelSettings"),
    Entry("skroar.settings.LM", at="skroar.representations._log_mel:LMSettings"),
    Entry("skroar.settings.MFCC", at="skroar.representations._mfcc:MFCCSettings"),
    Entry("skroar.settings.Adaptive", at="skroar.representations._adaptive:AdaptiveSettings"),
    Entry("skroar.settings.Stockwell", at="skroar.representations._stockwell:StockwellSettings"),
    Entry("skroar.settings.VGGish", at="skroar.representations._vggish:VGGishSettings"),
    Entry("skroar.settings.Pitch", at="skroar.features._pitch:PitchSettings"),
    Entry("skroar.settings.CNN", at="skroar.features._maps:CNNSettings"),
    Entry("skroar.settings.MusicCNN", at="skroar.features._music_cnn:MusicCNNSettings"),
    Entry("skroar.settings.CDBN", at="skroar.features._cdbn:CDBNSettings"),
    Entry("skroar.settings.Call", at="skroar.representations._call:CallSettings"),
    Entry("skroar.settings.View", at="skroar.representations._call:ViewSettings"),
    Entry("skroar.settings.Survey", at="skroar.representations._survey:Survey"),
    Entry("skroar.voices.Calibration"),
    Entry("skroar.voices.Gallery"),
    Entry("skroar.voices.Trials"),
    Entry(
        "skroar.voices.VoiceSpace",
        dict.fromkeys(["mean_", "factors_", "components_", "kept_"], ndarray)
        | {"n_features_in_": Integral},
        optional=_NAMED,
    ),
    Entry(
        "skroar.classifiers.RidgeDiscriminant",
        _COLUMNS
        | {"space_": Estimator}
        | dict.fromkeys(["gallery_", "calibration_", "trials_"], object),
        optional=_NAMED,
    ),
    Entry(
        "skroar.classifiers.OpenSetClassifier",
        _CLASSES
        | {"estimator_": Estimator, "unknown_label_": object, "threshold_": Real}
        | {"steepness_": Real, "false_reject_rate_": Real, "false_accept_rate_": Real | None},
        optional=_TRAINED,
    ),
    Entry(
        "skroar.classifiers.HMMClassifier",
        _CLASSES | {"mean_": ndarray, "scale_": ndarray, "models_": list, "n_iter_": Integral},
    ),
    Entry(
        "skroar.classifiers.CNNClassifier",
        {"classes_inferred_": ndarray, "input_mean_": Real, "input_std_": Real}
        | {"image_shape_": tuple, "input_size_": tuple, "saved_": dict, "history": list},
    ),
    Entry("skroar.augmentation.AugmentedClassifier", _CLASSES | {"estimator_": Estimator}),
    Entry("skroar.augmentation.Background"),
    Entry("skroar.augmentation.Compression"),
    Entry("skroar.augmentation.Gain"),
    Entry("skroar.augmentation.Noise"),
    Entry("skroar.augmentation.PitchShift"),
    Entry("skroar.augmentation.Speed"),
    Entry("skroar.augmentation.TimeShift"),
    Entry("skroar.ensemble.SumRuleEnsemble", _MEMBERS),
    Entry("skroar.ensemble.EnsembleSelector", _MEMBERS),
    Entry(
        "skroar.cluster.CallerClustering",
        dict.fromkeys(["mean_", "axes_", "centres_", "shares_"], ndarray)
        | dict.fromkeys(["labels_", "typicality_", "pair_scores_"], ndarray)
        | {"steps_": list, "n_animals_": Integral, "n_animals_range_": tuple, "silhouette_": Real},
    ),
    Entry(
        "skroar.detection.CallDetector",
        dict.fromkeys(["settings_", "outline_", "likeness_"], object)
        | dict.fromkeys(["threshold_", "held_out_f1_", "marked_share_"], Real)
        | {"encoder_": Estimator},
    ),
    Entry("skroar.detection.Likeness", at="skroar.detection._model:Likeness"),
    Entry("skroar.detection.Outline", at="skroar.detection._model:Outline"),
    Entry("skroar.settings.Scan", at="skroar.detection._image:ScanSettings"),
    Entry("skroar.model_selection.LeaveOneBoutOut"),
    Entry("skroar.model_selection.LeaveOneDayOut"),
    Entry("skroar.model_selection.OneVsRestSplit"),
    Entry(
        "skroar.presets.CalibratedSVM",
        _COLUMNS | {"rows_": ndarray, "gamma_": Real, "svm_": Estimator, "temperature_": Real},
        optional=_NAMED,
        at="skroar.presets._voters:CalibratedSVM",
    ),
    Entry(
        "skroar.presets.ShrunkLDA",
        _COLUMNS | {"coef_": ndarray, "intercept_": ndarray},
        optional=_NAMED,
        at="skroar.presets._lda:ShrunkLDA",
    ),
    Entry("skroar.pipeline.GroupedPipeline", params=_STEPS, optional=_TRAINED),
    # These hold other estimators and nothing of their own, so they tie no file to scikit-learn.
    Entry("sklearn.pipeline.Pipeline", params=_STEPS),
    Entry("sklearn.pipeline.FeatureUnion", params=("transformer_list", "transformer_weights")),
    Entry("sklearn.frozen.FrozenEstimator"),
]

# Functions and classes that may be a parameter's value. A file can have these called with any
# arguments, so none may write, fetch or run anything.
NAMES = [
    Entry("skroar.metrics.as_trials"),
    Entry("skroar.metrics.class_scores"),
    Entry("skroar.metrics.eer_scorer"),
    Entry("skroar.metrics.equal_error_rate"),
    Entry("skroar.metrics.two_sided"),
    Entry("skroar.networks.Batches"),
]
