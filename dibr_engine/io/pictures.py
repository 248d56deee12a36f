"""Picture files, read with OpenCV."""

import re
from collections import defaultdict
from collections.abc import Generator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path

import cv2
import imagesize
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import require_size
from dibr_engine.errors import DibrError, about
from dibr_engine.io.checksum import checksum_of, file_checksum
from dibr_engine.io.clip import Playback, Stored
from dibr_engine.io.floats import read_floats
from dibr_engine.io.gray import as_gray, no_color
from dibr_engine.io.names import DEPTH_ENDINGS, PICTURE_ENDINGS, STACK_ENDINGS, Pattern
from dibr_engine.io.stacks import StackClip
from dibr_engine.view import Gray, Picture

_PNG_START, _PNG_END = b"\x89PNG", b"IEND"
_DAMAGED = "truncated, damaged or not a picture"


def decode_picture(path: Path, flags: int) -> Array:
    with path.open("rb") as file:
        # OpenCV tells a size only once it has decoded the picture, and a small file may unpack to gigabytes.
        if min(size := imagesize.get(file, exif_rotation=False)) < 0:
            raise DibrError(_DAMAGED)
    require_size(size)
    data = path.read_bytes()
    # libpng prints its own complaint about a file that stops short, so that case does not get to it.
    cut_short = data.startswith(_PNG_START) and data.rfind(_PNG_END) < 0
    image = None if cut_short else cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise DibrError(_DAMAGED)
    require_size((image.shape[1], image.shape[0]))
    return image


def read_color(path: Path) -> Picture:
    if path.suffix.lower() in DEPTH_ENDINGS:
        no_color(path)
    with about(path, cv2.error):
        return Picture.from_rgb(cv2.cvtColor(decode_picture(path, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB))


def read_gray(path: Path) -> Gray:
    if path.suffix.lower() in STACK_ENDINGS:
        if (stack := StackClip(path)).count() > 1:
            raise DibrError(f"{path}: holds {stack.count()} frames, so name it alone")
        (stored,) = stack.read(range(1))
        return stored.gray()
    with about(path, cv2.error):
        return as_gray(
            read_floats(path) if path.suffix.lower() in DEPTH_ENDINGS else decode_picture(path, cv2.IMREAD_ANYCOLOR)
        )


class PictureClip:
    """One picture, the pictures that fit a pattern, or those in a folder in natural order.

    Or else those of `names`, beside the file that listed them.
    """

    playback: Playback | None = None
    tracks: Sequence[str] = ()

    def __init__(self, path: Path, names: Sequence[str] = ()) -> None:
        self.path = path
        self.first_number: int | None = None
        self._gap: Path | None = None
        self._names: Sequence[str] = names or [path.name]
        self._folder = path if path.is_dir() else path.parent
        if path.is_dir():
            with about(path):
                self._names = _listing(path)
        elif not path.exists() and (pattern := Pattern.parse(path)):
            self._follow(pattern)
        if not self._names:
            raise DibrError(f"{path}: no pictures found")

    def _follow(self, pattern: Pattern) -> None:
        numbers = pattern.existing()
        self.first_number = first = min(numbers, default=0)
        self._names = [pattern.name(number) for i, number in enumerate(numbers) if number == first + i]
        if len(self._names) < len(numbers):
            self._gap = self._folder / pattern.name(first + len(self._names))

    def count(self, limit: int | None = None) -> int:
        if limit is not None and limit <= len(self._names):
            return limit
        if self._gap:
            raise DibrError(f"{self._gap}: missing from the numbered pictures")
        return len(self._names)

    def times(self, limit: int | None = None) -> Sequence[Fraction]:
        return ()

    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        for name in (self._names[number] for number in frames if number < len(self._names)):
            yield Stored(None, partial(read_color, self._folder / name), partial(read_gray, self._folder / name))

    def checksum(self, frames: range) -> bytes:
        return checksum_of(file_checksum(self._folder / name) for name in self._names[frames.start : frames.stop])


def _listing(folder: Path) -> list[str]:
    """Its frames, without strays: a few files of another kind, such as a cover, and those with no number."""
    kinds = defaultdict(list)
    for path in folder.iterdir():
        if path.suffix.lower() in PICTURE_ENDINGS + DEPTH_ENDINGS and path.name[0] != "." and not path.is_dir():
            kinds[path.suffix.lower()].append(path.name)
    numbered = {kind: [name for name in names if re.search(r"\d", name)] for kind, names in kinds.items()}
    if sum(map(len, numbered.values())) > max(sum(map(len, kinds.values())) // 2, 1):
        kinds.update(numbered)
    most = max(map(len, kinds.values()), default=0)
    rivals = sorted(kind for kind, names in kinds.items() if 2 * len(names) > most)
    # An array beside each picture is something else, such as its pose.
    rivals = [kind for kind in rivals if kind in PICTURE_ENDINGS] or rivals
    if len(rivals) > 1:
        raise DibrError(f"holds {' and '.join(rivals)} pictures; name one kind, as in %03d{rivals[0]}")
    return sorted(kinds[rivals[0]], key=_natural) if rivals else []


def _natural(name: str) -> list[int | str]:
    return [int(part) if i % 2 else part.lower() for i, part in enumerate(re.split(r"(\d+)", name))]
