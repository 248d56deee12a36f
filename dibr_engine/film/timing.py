"""Depth at another frame rate, paired with the film by time."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.errors import DibrError
from dibr_engine.io.altered import Altered
from dibr_engine.io.clip import Clip
from dibr_engine.io.reading import SAME_RATE, Frames, first_frame, select

_DROPPED = 2  # A tool may lose or add this many frames at the end.
_SURPLUS = 1.0  # Seconds. Depth that goes on for longer at another rate is likely to have the wrong rate written on it.


class Retimed(Altered):
    """A clip with the frames of `lead`, for each of which it shows its own frame of that index in `chosen`."""

    def __init__(self, clip: Clip, lead: Clip, chosen: Sequence[int]) -> None:
        super().__init__(clip)
        self._lead, self._chosen = lead, chosen
        assert clip.playback and lead.playback
        self.playback = replace(clip.playback, rate=lead.playback.rate)

    def count(self, limit: int | None = None) -> int:
        return len(self._chosen[:limit])

    def times(self, limit: int | None = None) -> Sequence[Fraction]:
        return self._lead.times(self.count(limit))

    def _shown(self, frames: Sequence[int]) -> Sequence[int]:
        return [self._chosen[number] for number in frames if number < len(self._chosen)]


def in_time_with(video: Clip, depth: Clip, frames: Frames) -> Clip:
    """Each frame gets the depth that is nearest in time. Clips of equal length pair frame by frame."""
    if not (video.playback and depth.playback):
        return depth
    wanted, rates = select(video, frames), (video.playback.rate, depth.playback.rate)
    ours, theirs = (_seconds(clip, wanted.stop) for clip in (video, depth))
    if len(ours) == len(theirs) and np.abs(ours - theirs).max() < 0.25 / rates[0] and rates[0] == rates[1]:
        return depth
    ours, theirs = _seconds(video), _seconds(depth)
    shared = min(len(ours), len(theirs))
    steady = np.abs(ours[:shared] * float(rates[0]) - theirs[:shared] * float(rates[1])).max() < 0.5
    one_rate = rates[0] == rates[1] or (
        abs(rates[1] / rates[0] - 1) < SAME_RATE and abs(len(ours) - len(theirs)) <= _DROPPED
    )
    if len(ours) == len(theirs) or (steady and one_rate):
        chosen, surplus = np.arange(shared), 0.0
    else:
        period = float(1 / rates[1])
        chosen = np.searchsorted((theirs[1:] + theirs[:-1]) / 2 + 1e-6, ours[ours < theirs[-1] + 2 * period - 1e-3])
        surplus = theirs[-1] - ours[-1] - period
    if len(chosen) < wanted.stop:
        raise _mismatch(video, depth, "ends early", f"--frames 0:{len(chosen)} converts that part")
    if surplus > _SURPLUS and frames is None:
        advice = f"if both start together and its rate is right, --frames 0:{len(ours)} accepts it"
        raise _mismatch(video, depth, "lasts longer", advice)
    return depth if len(ours) == len(theirs) or (steady and one_rate) else Retimed(depth, video, chosen.tolist())


def _seconds(clip: Clip, limit: int | None = None) -> Array:
    """Since its first frame."""
    times = np.array(clip.times(limit), float)
    return times - times[0]


def _mismatch(video: Clip, depth: Clip, fault: str, advice: str) -> DibrError:
    both = f"{_figures(depth)}, against {_figures(video)} in {video.path}"
    return DibrError(f"{depth.path}: the depth {fault}: {both}; {advice}")


def _figures(clip: Clip) -> str:
    assert clip.playback
    rate, (width, height) = float(clip.playback.rate), first_frame(clip).color().size
    return f"{clip.count()} frames of {width}x{height} at {rate:g} a second, {_seconds(clip)[-1] + 1 / rate:.2f} s"
