"""Tables of calls: your own, a synthetic set and a public one."""

from ._roars import make_roars

__all__ = ["make_roars"]
