"""A sequence of pictures, whatever it is stored as."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Protocol

from dibr_engine.errors import DibrError
from dibr_engine.view import Gray, Picture


@dataclass(frozen=True)
class Playback:
    """How a clip is meant to be shown."""

    rate: Fraction
    time_base: Fraction  # Every timestamp is a multiple of it.
    pixel_aspect: Fraction = Fraction(1)  # Width over height, in the upright picture.
    # Tags that are only passed on: H.273's code, FFmpeg's chroma location, and HDR10's two in x265's notation.
    matrix_code: int | None = None
    chroma_location: int = 0
    mastering_display: str | None = None
    light_levels: str | None = None


@dataclass(frozen=True)
class Excerpt:
    """A video file from one time in seconds up to another. None leaves that end open."""

    path: Path
    start: Fraction | None
    end: Fraction | None

    def covers(self, time: Fraction) -> bool:
        return (self.start is None or self.start <= time) and (self.end is None or time < self.end)


@dataclass(frozen=True)
class Stored:
    """A frame that has been fetched. The costly part of reading it waits in the two calls, for a worker thread."""

    time: Fraction | None  # In seconds; None for a picture file.
    color: Callable[[], Picture]
    gray: Callable[[], Gray]


class Clip(Protocol):
    path: Path
    playback: Playback | None  # None for pictures.
    first_number: int | None  # The number in the first file's name, for a pattern.
    tracks: Sequence[str]  # A few words on each track of sound or subtitles.

    def count(self, limit: int | None = None) -> int:
        """The number of frames, or `limit` if there are more. Raises DibrError if some of them are missing."""

    def times(self, limit: int | None = None) -> Sequence[Fraction]:
        """When each of `count(limit)` frames is shown, in seconds. Pictures have no times."""

    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        """Those of `frames` that exist. The numbers may repeat and skip, but not go back."""

    def checksum(self, frames: range) -> bytes:
        """Of the stored bytes that those of `frames` that exist are made from."""


def stretch(color: Clip, depth: Clip) -> float:
    """How much wider the colour's pixels are shown than the depth's."""
    ours, theirs = (clip.playback.pixel_aspect if clip.playback else 1 for clip in (color, depth))
    return float(ours / theirs)


def sized_color(clip: Clip, stored: Stored, size: tuple[int, int]) -> Picture:
    """The colour of a stored frame, which must have the size that the job was planned for."""
    picture = stored.color()
    if picture.size != size:
        raise DibrError("{}: has a picture of {}x{} where {}x{} is expected".format(clip.path, *picture.size, *size))
    return picture
