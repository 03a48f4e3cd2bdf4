"""Tables of calls: your own, a synthetic set and a public one."""

from ._catmeows import fetch_catmeows
from ._listing import list_recordings, time_calls
from ._load import load_calls
from ._nights import make_nights
from ._recordings import is_audio
from ._roars import make_roars
from ._save import save_calls

__all__ = [
    "fetch_catmeows",
    "is_audio",
    "list_recordings",
    "load_calls",
    "make_nights",
    "make_roars",
    "save_calls",
    "time_calls",
]
