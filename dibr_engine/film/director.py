"""Where the eyes stand in each frame of a film."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from dibr_engine.film.bars import Bars
from dibr_engine.film.depth_range import DepthRange
from dibr_engine.film.rig import StereoRig
from dibr_engine.film.source import SOURCE, Source, Surround
from dibr_engine.pipeline import Request, Synthesis, Target
from dibr_engine.shots import Shots
from dibr_engine.view import Frame, Picture


@dataclass(frozen=True, kw_only=True)
class _Eye(Target):
    surround: Surround | None


class Director:
    """It is given the frames in order. `eyes` gives each view's place in one, as `StereoRig.camera` takes it."""

    def __init__(self, rig: StereoRig, eyes: Callable[[int], Mapping[str, complex]], comfort: float) -> None:
        self._rig, self._eyes, self._comfort = rig, eyes, comfort
        self._shots, self._shot, self._look = Shots(), -1, (-1, Bars())
        self._extent, self._time = DepthRange(), Fraction(0)

    def request(
        self, number: int, time: Fraction, source: Source, truths: Mapping[str, Callable[[], Picture]]
    ) -> Request:
        # Other bars make another picture size, which no filler's memory survives.
        if self._look != (look := (self._shots.number(source.picture), source.bars)):
            self._shot, self._look, self._extent = self._shot + 1, look, DepthRange()
        extent, rig, (width, _) = source.own, self._rig, source.picture.size
        if extent.span and not rig.disparity_scale:  # A flat frame, as in a fade, leaves the range alone.
            self._extent = extent = self._extent.following(extent, float(time - self._time))
            self._time = time
            source.confine(extent)
        figures, targets = self._figures(width, extent, source.own), []
        for eye, place in self._eyes(number).items():
            camera, whole = (rig.camera(place, width, each.size, extent) for each in (source.view, source.picture))
            surround = Surround(source.picture, source.bars, rig.screen(extent), whole) if source.bars else None
            targets.append(_Eye(eye, camera, (SOURCE,), truths.get(eye), figures=figures, surround=surround))
        return Frame(number, time, {SOURCE: source.view}, self._shot, rig.depth_kind == "metric"), targets

    def _figures(self, width: int, extent: DepthRange, own: DepthRange) -> dict[str, float]:
        far, near = self._rig.disparities(width, extent, own)
        span = round(near - far, 6)  # A strength that equals the limit is not over it.
        flags = {"over_comfort": span > self._comfort, "flat": not own.span}
        return {"disparity_range": span, "disparity_near": near, "disparity_far": far, **flags}


def with_bars(synthesis: Synthesis) -> Synthesis:
    assert isinstance(synthesis.target, _Eye)
    if not synthesis.target.surround:
        return synthesis
    view, holes = synthesis.target.surround.around(synthesis.view, synthesis.holes)
    return replace(synthesis, view=view, holes=holes)
