"""Find audio files on disk."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path, PurePath, PureWindowsPath

from .._messages import example
from ._rows import Row

_READABLE = "wav wave bwf w64 rf64 flac mp3 ogg oga opus aif aiff aifc au caf m4a aac"
_UNREADABLE = "wma amr wac w4v"  # listed so that they are reported and not passed over
_AUDIO = {f".{suffix}" for suffix in f"{_READABLE} {_UNREADABLE}".split()}
_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir"}
# Where a suffix may begin. A number may be part of another recording's name, as in night_2.
_SUFFIX = re.compile(r"\.(?!\d{3})|[ _-]+(?=[^\d ._-])|\(|(?<=\d)(?=[a-z]{4})", re.IGNORECASE)


def is_audio(path: PurePath) -> bool:
    """Tell from its name whether a file holds sound."""
    return path.suffix.lower() in _AUDIO


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the visible files under a folder, in order of name, following links."""
    real = folder.resolve()
    if real in above:
        return
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if not path.name.startswith((".", "~$")) and path.name not in _SYSTEM_FOLDERS:
            yield from walk(path, (*above, real)) if path.is_dir() else [path]


def _fold(name: str) -> str:
    """Make names equal that Windows or macOS would take for the same."""
    return unicodedata.normalize("NFC", name).casefold()


class Recordings:
    """Find the files that tables refer to: beside the table, or anywhere under ``audio``.

    ``audio`` is the user's word on where they are if ``is_given``, and else the folder being read.
    """

    def __init__(self, audio: Path | None, is_given: bool) -> None:
        self.audio = audio
        self._is_given = is_given
        self._listing = cache(self._list)

    def named_like(self, table: Path) -> list[Path]:
        """Return the recordings whose name is the longest that this table's name begins with."""
        cuts = [match.start() for match in _SUFFIX.finditer(table.name) if match.start()]
        for stem in (_fold(table.name[:cut]) for cut in reversed(cuts)):
            names = [stem] if is_audio(PurePath(stem)) else [stem + suffix for suffix in _AUDIO]
            beside = [path for name in names for path in self._listing(table.parent).get(name, [])]
            if found := beside or self._elsewhere(stem, table):
                return found
        return []

    def of_table(self, table: Path) -> str:
        """Return the recording of a table that names none, or raise ``ValueError``."""
        if self.audio is not None and self.audio.is_file():
            return str(self.audio)
        if found := self.named_like(table):
            return _only(found)
        raise ValueError(
            f"there is no recording called {table.name.partition('.')[0]!r} beside this table. "
            "Give the recording, or the folder that holds it, as in " + example("audio", "card")
        )

    def find(self, rows: list[Row], table: Path) -> None:
        """Give each row of a table the file that it names, or a fault."""
        names = {text: PureWindowsPath(text) for text in {row.written or "" for row in rows}}
        exact = {written: self._as_written(written, table) for written in names}
        lost = [written for written in names if written and not exact[written]]
        moved = {written: self._search(names[written], table) for written in lost}
        claims = defaultdict(set)
        for written, name in names.items():
            for path in map(Path, moved.get(written) or filter(None, [exact[written]])):
                claims[path].add(name)
        one_folder = len({name.parent for name in names.values() if name.name}) == 1
        animals = {_fold(row.label) for row in rows}

        for row in rows:
            row.path, name = exact[row.written or ""], names[row.written or ""]
            if row.path:
                continue
            try:
                if not row.written:
                    raise ValueError("it names no audio file")
                gone = (
                    f"there is no file {row.written if name.anchor else table.parent / row.written}"
                )
                if not moved[row.written]:
                    raise ValueError(gone)
                path = Path(_only(moved[row.written]))
                if not _in_folder_of_same_name(name, path):
                    if rivals := claims[path] - {name}:
                        raise ValueError(f"{gone}, and {path} may be either it or {min(rivals)}")
                    if not (one_folder or self._is_given) or self._has_namesake(name, path):
                        raise ValueError(f"{gone}, and {path} is in another folder")
                if _changes_animal(name, path, _fold(row.label), animals):
                    raise ValueError(f"{gone}, and {path} may be another animal's")
                row.path = str(path)
            except ValueError as error:
                row.faults.append(str(error))

    def _roots(self, table: Path) -> list[Path]:
        roots = [table.parent]
        if self.audio is not None and self.audio.is_dir():
            roots.insert(table.is_relative_to(self.audio), self.audio)
        return roots

    def _as_written(self, written: str, table: Path) -> str | None:
        forward = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111
        for root in self._roots(table):
            for name in (written, forward):
                path = os.path.normpath(os.path.join(root, name))  # noqa: PTH118
                if os.path.isfile(path):  # noqa: PTH113 (unlike pathlib, it accepts any text)
                    # Windows and macOS open a name in any case, but one file must have one path.
                    on_disk = self._under([root], PurePath(name).parts)
                    return str(on_disk[0]) if len(on_disk) == 1 else path
        return None

    def _search(self, name: PureWindowsPath, table: Path) -> list[Path]:
        """Look for a file that was written in another case, or has moved with its folder."""
        roots, found = self._roots(table), []
        if not name.anchor:
            found = self._under(roots, name.parts) or self._ending_in(name.parts)
        elif not os.path.isdir(name.parent.as_posix()):  # noqa: PTH112
            tails = [self._under(roots, name.parts[i:]) for i in range(1, len(name.parts))]
            found = next(filter(None, [*tails[:-1], self._ending_in(name.parts[-2:]), *tails]), [])
        own = [self.audio] if self.audio and self.audio.is_file() else self.named_like(table)
        return found or [path for path in own if _fold(path.name) == _fold(name.name)]

    def _has_namesake(self, name: PureWindowsPath, path: Path) -> bool:
        """Tell whether the folder that a table names is here too, in or beside the file's."""
        return bool(self._under([path.parent, path.parent.parent], (name.parent.name,)))

    def _elsewhere(self, stem: str, table: Path) -> list[Path]:
        """Find a table's recording under ``audio``, unless it should be in some other folder."""
        found = self._by_stem.get(PurePath(stem).stem if is_audio(PurePath(stem)) else stem, [])
        if not found:
            return []
        if alike := [path for path in found if _in_folder_of_same_name(table, path)]:
            return alike
        # Recordings are kept in a folder named as the table's is, and this one is not among them.
        is_missing = table.parent != self.audio and _fold(table.parent.name) in self._folders
        return [] if is_missing else found

    @cached_property
    def _folders(self) -> set[str]:
        return {_fold(path.parent.name) for paths in self._by_stem.values() for path in paths}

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
        with suppress(OSError):  # it is not a folder, or may not be listed
            for path in folder.iterdir():
                index[_fold(path.name)].append(path)
        return index


def _in_folder_of_same_name(name: PurePath, path: Path) -> bool:
    return _fold(name.parent.name) in ("", _fold(path.parent.name))


def _changes_animal(name: PurePath, path: Path, animal: str, animals: set[str]) -> bool:
    """Tell whether a file that is not where a table says lies in another animal's folder."""
    written, found = ({_fold(part) for part in each.parent.parts} for each in (name, path))
    return animal not in found and (animal in written or bool(animals & found - written))


def _only(paths: list[Path]) -> str:
    if len(paths) > 1:
        raise ValueError(f"its recording could be {' or '.join(sorted(map(str, paths))[:3])}")
    return str(paths[0])
