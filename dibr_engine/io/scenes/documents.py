"""What the readers of camera files share: rows of text, checked tables, and the names of other files."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from dibr_engine.arrays import Array
from dibr_engine.errors import DibrError

Checked = TypeVar("Checked", bound=BaseModel)
Item = TypeVar("Item")
MAX_CAMERAS = 100_000  # A reconstruction has one for each photograph.
MAX_TEXT_BYTES = 128 << 20  # As transforms.json, that many cameras take about 100 MB.
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_LARGEST = 1e100  # Products of such numbers are still finite.
_NAME = re.compile(r"([^\0\ud800-\udfff/\\]{0,255}+([/\\]|$)){1,100}+")  # What a file system can look up.
_PARENTS = 2  # A configuration's names may start so many folders above it.


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)


def validated(model: type[Checked], document: object) -> Checked:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the more useful to hear of.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise DibrError(": ".join(filter(None, [".".join(map(str, problem["loc"])), cause]))) from None


def counted(cameras: Iterable[Item]) -> list[Item]:
    """The records of a file's cameras. Too many are refused before the slow work of making them."""
    if len(found := list(itertools.islice(cameras, MAX_CAMERAS + 1))) > MAX_CAMERAS:
        raise DibrError(f"has more cameras than the limit of {MAX_CAMERAS:,}")
    return found


def text_of(path: Path, errors: str = "replace") -> str:
    if (size := path.stat().st_size) > MAX_TEXT_BYTES:
        raise DibrError(f"has {size:,} bytes, over the limit of {MAX_TEXT_BYTES >> 20} MiB for a file of text")
    return _as_text(path.read_text("utf-8-sig", errors))


def lines_of(path: Path) -> Iterator[str]:
    """For a file of any length."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from map(_as_text, iter(partial(file.readline, MAX_TEXT_BYTES), ""))


def _as_text(text: str) -> str:
    if "\0" in text:
        raise DibrError("is not UTF-8 text")
    return text


def read_json(path: Path) -> dict[str, Any]:
    """With its keys in lower case."""
    try:
        document = json.loads(text_of(path), object_pairs_hook=lambda pairs: {k.lower(): v for k, v in pairs})
    except (ValueError, RecursionError) as error:
        advice = "; write each backslash twice, or as /" * ("escape" in str(error))
        raise DibrError(f"is not valid JSON: {error}{advice}") from None
    if not isinstance(document, dict):
        raise DibrError("is JSON, but holds no cameras")
    return document


def rows(text: str | Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is neither blank nor a comment."""
    for number, line in enumerate(text.splitlines() if isinstance(text, str) else text, 1):
        if words := line.partition("#")[0].translate(str.maketrans(',;"', "   ")).split():
            yield number, words


def is_number(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word))


def numbers(line: int, words: list[str]) -> Array:
    if wrong := [word for word in words if not (is_number(word) and abs(float(word)) < _LARGEST)]:
        raise DibrError(f"line {line}: {wrong[0][:40]!r} is not a number")
    return np.array(words, float)


def camera_name(text: str) -> str:
    """Without the marks that name several cameras, or a place between two."""
    return re.sub(r"[,:@]", "_", text)


def file_name(text: str) -> str:
    """With forward slashes."""
    if not _NAME.fullmatch(text):
        raise DibrError(f"{text[:40]!r} is too long for a file's name, or has a character that none can")
    return text.replace("\\", "/")


def children(folder: Path) -> dict[str, Path]:
    """By their names in lower case."""
    return {path.name.lower(): path for path in sorted(folder.iterdir())} if folder.is_dir() else {}


def _below(folder: Path, parts: tuple[str, ...]) -> Path:
    for part in parts:
        folder = folder / part if (folder / part).exists() else children(folder).get(part.lower(), folder / part)
    return folder


def locate(name: str, configuration: Path) -> Path:
    """A file that was named on another machine: as much of its path as fits beside the configuration, in any case.

    If there is none, it is the plain name there.
    """
    folder, foreign = configuration.parent, PureWindowsPath(name)
    parts = foreign.parts[bool(foreign.anchor) :]
    above = [] if foreign.anchor else [*folder.absolute().parents[:_PARENTS], Path()]
    own = Path(file_name(name))
    places = [own] * own.is_absolute() + [_below(each, parts) for each in (folder, *above)]
    places += [_below(folder, parts[start:]) for start in range(1, len(parts))]
    return next((place for place in places if place.is_file()), folder / foreign.name)


def locate_apart(names: list[str], configuration: Path) -> dict[str, Path]:
    """Where only their folders tell two files apart, one plain name will not do for both."""
    places = {name: locate(name, configuration) for name in names}
    owners = Counter(place for _, place in {(PureWindowsPath(name), place) for name, place in places.items()})
    apart = {name: configuration.parent.joinpath(*PureWindowsPath(name).parts[-2:]) for name in names}
    return {name: place if owners[place] == 1 else apart[name] for name, place in places.items()}


def destination(name: str, configuration: Path) -> Path:
    """Where a file that a configuration names is written: beside it, unless it names a folder of this machine."""
    own = Path(file_name(name))
    if PureWindowsPath(name).anchor and not (own.is_absolute() and own.parent.is_dir()):
        return configuration.parent / own.name
    return configuration.parent / own
