"""What the HTML reports share: templates, and pictures and sound that a page holds itself."""

import base64
import io
import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import soundfile
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..audio import Clip, resample
from ..representations import MelSpectrogram
from ._representations import RepresentationDisplay

_PLAYED_SECONDS = 15
_HIGHEST_RATE = 96_000  # faster recordings are ultrasound, and are played slowed down


def render(template: str, **values: Any) -> str:
    """Fill in one of this package's templates."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    environment.filters["percent"] = lambda x: "n/a" if pd.isna(x) else f"{x:.1%}"
    environment.tests["blank"] = pd.isna
    return environment.get_template(template).render(**values)


def picture(draw: Callable[[Axes], Any], size: tuple[float, float]) -> str:
    """Return a drawing as the address of an image."""
    figure, file = Figure(size, layout="constrained"), io.BytesIO()
    # Text stays text, so the browser finds fonts for names in any script.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        draw(figure.add_subplot())
        figure.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
    return _embed(file, "image/svg+xml")


def player(clip: Clip) -> dict[str, Any]:
    """Return a clip's ``image`` and ``audio``, and how many times that is ``slowed``."""

    def draw(ax: Axes) -> None:
        RepresentationDisplay.from_clip(clip, {"": MelSpectrogram(scale="db")}, axes=ax)

    slowed = math.ceil(clip.sample_rate / 32_000) if clip.sample_rate > _HIGHEST_RATE else 1
    rate = max(clip.sample_rate, 8000)
    samples = resample(clip, rate, remove_dc=True)[: _PLAYED_SECONDS * rate // slowed]
    file = io.BytesIO()
    soundfile.write(
        file, 0.9 * samples / (np.abs(samples).max() or 1), rate // slowed, format="WAV"
    )
    return {
        "image": picture(draw, (3.8, 2.3)),
        "audio": _embed(file, "audio/wav"),
        "slowed": slowed,
    }


def _embed(file: io.BytesIO, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def clip_name(table: pd.DataFrame, position: Any) -> str:
    """Name a call by its file and start."""
    row = table.loc[position]
    name = Path(row["path"]).name if "path" in row else f"Clip {position}"
    return name if pd.isna(row.get("start")) else f"{name} at {row['start']:.2f} s"
