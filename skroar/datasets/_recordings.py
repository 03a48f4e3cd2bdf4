"""Find audio files on disk."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path, PurePath, PureWindowsPath

_READABLE = "wav wave bwf w64 rf64 flac mp3 ogg oga opus aif aiff aifc au caf"
_UNREADABLE = "m4a aac wma amr wac w4v"  # listed so that they are reported and not passed over
_AUDIO = {f".{suffix}" for suffix in f"{_READABLE} {_UNREADABLE}".split()}
_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir"}
_TABLE_ENDING = re.compile(
    r"(?:[._ -]+(?:table[._ ]?\d*|selections?|labels?|annotations?|wav|flac|mp3))+$", re.IGNORECASE
)


def is_audio(path: PurePath) -> bool:
    """Tell from its name whether a file holds sound."""
    return path.suffix.lower() in _AUDIO


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the visible files under a folder, in order of name, following links."""
    real = folder.resolve()
    if real in above:
        return
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if not path.name.startswith(".") and path.name not in _SYSTEM_FOLDERS:
            yield from walk(path, (*above, real)) if path.is_dir() else [path]


def _fold(name: str) -> str:
    """Make names equal that Windows or macOS would take for the same."""
    return unicodedata.normalize("NFC", name).casefold()


class Recordings:
    """Find the files that tables refer to: beside the table, or anywhere under ``audio``."""

    def __init__(self, audio: Path | None) -> None:
        self.audio = audio
        self._moved: dict[tuple[Path, Path], PurePath] = {}
        self._listing = cache(self._list)
        self.find = cache(self._find)

    def of_table(self, table: Path) -> str:
        """Return the recording of a table that names none, or raise ``ValueError``."""
        if self.audio is not None and self.audio.is_file():
            return str(self.audio)
        stems = [table.stem, _TABLE_ENDING.sub("", table.stem)]
        for stem in map(_fold, stems):
            names = (self._listing(table.parent).get(stem + suffix, []) for suffix in _AUDIO)
            found = [path for paths in names for path in paths] or self._by_stem.get(stem)
            if found:
                return _only(found)
        raise ValueError(
            f"there is no recording called {stems[-1]!r} beside this table. Give the recording, "
            "or the folder that holds it, with audio=..."
        )

    def _find(self, written: str, table: Path) -> str:
        if not written:
            raise ValueError("it names no audio file")
        roots = [table.parent]
        if self.audio is not None and self.audio.is_dir():
            roots.insert(table.is_relative_to(self.audio), self.audio)
        forward = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111
        given = [os.path.normpath(root / name) for root in roots for name in (written, forward)]
        for path in given:
            if os.path.isfile(path):  # noqa: PTH113 (unlike pathlib, it accepts any text)
                return path
        name = PureWindowsPath(forward)
        found = []
        if not name.anchor:
            found = self._under(roots, name.parts) or self._ending_in(name.parts)
        elif not Path(given[-1]).parent.is_dir():  # the files have moved here from another disk
            tails = (self._under(roots, name.parts[i:]) for i in range(1, len(name.parts)))
            found = next(filter(None, tails), []) or self._ending_in(name.parts[-2:])
            if found and (other := self._moved.setdefault((table, found[0]), name)) != name:
                raise ValueError(f"{other} and {name} are gone, and {found[0]} may be either")
        if not found and self.audio is not None and _fold(self.audio.name) == _fold(name.name):
            found = [self.audio]
        if not found:
            raise ValueError(f"there is no file {written if name.anchor else given[1]}")
        return _only(found)

    def _under(self, roots: list[Path], parts: tuple[str, ...]) -> list[Path]:
        """Follow a path from the first root that has it, whatever the case of its letters."""
        for root in roots:
            found = [root]
            for part in parts:
                found = [path for at in found for path in self._listing(at).get(_fold(part), [])]
            if found:
                return found
        return []

    def _ending_in(self, parts: tuple[str, ...]) -> list[Path]:
        ending = _fold("/".join(("", *parts)))
        namesakes = self._by_stem.get(_fold(PurePath(ending).stem), [])
        return [path for path in namesakes if _fold(path.as_posix()).endswith(ending)]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        if self.audio is not None and self.audio.is_dir():
            for path in filter(is_audio, walk(self.audio)):
                index[_fold(path.stem)].append(path)
        return index

    @staticmethod
    def _list(folder: Path) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in folder.iterdir() if folder.is_dir() else []:
            index[_fold(path.name)].append(path)
        return index


def _only(paths: list[Path]) -> str:
    if len(paths) > 1:
        raise ValueError(f"its recording could be {' or '.join(sorted(map(str, paths))[:3])}")
    return str(paths[0])
