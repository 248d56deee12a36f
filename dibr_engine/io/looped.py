"""A clip that plays to and fro for as long as it is needed."""

import functools
import itertools
from collections.abc import Generator, Sequence
from fractions import Fraction

from dibr_engine.io.altered import Altered
from dibr_engine.io.clip import Clip, Stored


class Looped(Altered):
    """From the start of `part` on, it shows `length` frames: the part forward, then backward, and so on."""

    def __init__(self, clip: Clip, part: range, length: int) -> None:
        super().__init__(clip)
        self._part, self._count = part, part.start + length
        self.playback, self.tracks = None, ()

    def count(self, limit: int | None = None) -> int:
        return min(self._count, limit or self._count)

    def times(self, limit: int | None = None) -> Sequence[Fraction]:
        return ()

    def _shown(self, frames: Sequence[int]) -> Sequence[int]:
        turns = ((number, *divmod(number - self._part.start, len(self._part))) for number in frames)
        return [
            number if turn < 0 else self._part[-1 - place if turn % 2 else place]
            for number, turn, place in turns
            if number < self._count
        ]

    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        for shown, repeats in itertools.groupby(self._shown(frames)):
            for stored in list(self._clip.read([shown])):
                once = Stored(None, functools.cache(stored.color), functools.cache(stored.gray))
                yield from (once for _ in repeats)
