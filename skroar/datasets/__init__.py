"""Tables of calls: your own, a synthetic set and a public one."""

from ._catmeows import fetch_catmeows
from ._load import load_calls
from ._roars import make_roars
from ._save import save_calls

__all__ = ["fetch_catmeows", "load_calls", "make_roars", "save_calls"]
