"""A sequence of pictures, whatever it is stored as."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Protocol

from dibr_engine.view import Gray, Picture


@dataclass(frozen=True)
class Playback:
    """How a clip is meant to be shown."""

    rate: Fraction
    time_base: Fraction  # Every timestamp is a multiple of it.
    pixel_aspect: Fraction = Fraction(1)  # Width over height, in the upright picture.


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
    has_audio: bool

    def count(self, limit: int | None = None) -> int:
        """The number of frames, or `limit` if there are more. Raises DibrError if some of them are missing."""

    def read(self, frames: range) -> Generator[Stored]:
        """Those of `frames` that exist."""


def stretch(color: Clip, depth: Clip) -> float:
    """How much wider the colour's pixels are shown than the depth's."""
    ours, theirs = (clip.playback.pixel_aspect if clip.playback else 1 for clip in (color, depth))
    return float(ours / theirs)
