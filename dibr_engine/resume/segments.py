"""Where a job is cut. That depends on the job alone, so its pictures are the same however it runs."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral

from dibr_engine.defaults import SEGMENT_FRAMES, SLOW_SEGMENT_FRAMES
from dibr_engine.errors import DibrError
from dibr_engine.filling import Chain

_WARM_UPS = 25  # A default segment is at least so many times as long as its warm-up.
_CUT_EVIDENCE = 2  # The frames before one that tell whether it is a cut.


@dataclass(frozen=True)
class Segment:
    """`frames` are what it gives. Fillers warm up on the rest of `filled`, and `read` is all that it looks at."""

    frames: range
    filled: range
    read: range
    scene: str | None = None  # Which of a comparison's jobs it is part of.


def require_length(length: int | None) -> None:
    if length is not None and not (isinstance(length, Integral) and length >= 1):
        raise DibrError(f"--segment-frames must be a whole number from 1, not {length}")


def cut(
    frames: range, length: int | None, chains: Collection[Chain], settling: int, *, measured: bool
) -> list[Segment]:
    """`settling` is how many frames the stages before the warp need to find their state.

    A `measured` frame is set against the one before it. Nothing outside `frames` is looked at.
    """
    warm_up = max([int(measured), *(chain.warm_up for chain in chains)])
    ahead = max((chain.lookahead for chain in chains), default=0)
    usual = SEGMENT_FRAMES if all(chain.quick for chain in chains) else SLOW_SEGMENT_FRAMES
    length = length or max(usual, _WARM_UPS * warm_up)

    def around(start: int, before: int, after: int) -> range:
        return frames[max(start - before, 0) : start + length + after]

    lead = max(warm_up, settling, _CUT_EVIDENCE)
    return [
        Segment(around(start, 0, 0), around(start, warm_up, 0), around(start, lead, ahead))
        for start in range(0, len(frames), length)
    ]
