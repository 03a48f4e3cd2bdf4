"""From vectors to voices and answers: the space, the gallery and the calibration."""

from ._calibration import Calibration, fit_sharpness
from ._gallery import Gallery
from ._held_out import Trials
from ._learn import learn_voices, margins
from ._relabel import Relabelling
from ._rows import Copies, Upstream
from ._space import DTYPES, VoiceSpace

__all__ = [
    "DTYPES",
    "Calibration",
    "Copies",
    "Gallery",
    "Relabelling",
    "Trials",
    "Upstream",
    "VoiceSpace",
    "fit_sharpness",
    "learn_voices",
    "margins",
]
