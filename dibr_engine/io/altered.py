"""A clip that is read through another."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from fractions import Fraction

from dibr_engine.io.clip import Clip, Stored


class Altered:
    """Each frame of `clip` passes through `change`."""

    def __init__(self, clip: Clip, change: Callable[[Stored], Stored] = lambda stored: stored) -> None:
        self._clip, self._change = clip, change
        self.path, self.playback, self.first_number, self.tracks = (
            clip.path,
            clip.playback,
            clip.first_number,
            clip.tracks,
        )

    def _shown(self, frames: Sequence[int]) -> Sequence[int]:
        """Their numbers in the other clip."""
        return frames

    def count(self, limit: int | None = None) -> int:
        return self._clip.count(limit)

    def times(self, limit: int | None = None) -> Sequence[Fraction]:
        return self._clip.times(limit)

    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        with closing(self._clip.read(self._shown(frames))) as stored:
            yield from map(self._change, stored)

    def checksum(self, frames: range) -> bytes:
        shown = self._shown(frames)
        return self._clip.checksum(range(min(shown), max(shown) + 1)) if shown else b""


class Later(Altered):
    """In place of each frame, the one that comes `offset` after it."""

    def __init__(self, clip: Clip, offset: int) -> None:
        super().__init__(clip)
        self._offset = offset

    def _shown(self, frames: Sequence[int]) -> Sequence[int]:
        return [number + self._offset for number in frames] if self._offset else frames
