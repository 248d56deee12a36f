"""A check of a scene's cameras: one picture warped onto another, as it is read and as it might have been meant."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera, pose_of
from dibr_engine.errors import DibrError
from dibr_engine.film.sampling import spread
from dibr_engine.io.scenes import as_scene
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.jobs.job import Name
from dibr_engine.quality.metrics import psnr
from dibr_engine.view import Picture, View
from dibr_engine.warp import warp

_MOST_PAIRS, _LATER, _TRIES = 8, 5, 5
_GAIN, _BETTER = 3, 1  # dB: over no warp at all, and of another convention over the one that was read.
_LEAST_COVERED = {True: 0.1, False: 0.005}  # Of a pinhole's picture, and of one that may be far wider than the source.
_FLIP = np.diag([1, -1, -1])


def _from_the_bottom(camera: Camera) -> Camera:
    return replace(camera, intrinsics=[[1, 0, 0], [0, -1, camera.size[1] - 1], [0, 0, 1]] @ camera.intrinsics)


def _posed(pose: Callable[[Array, Array, Array], Array]) -> Callable[[Camera], Camera]:
    """`pose` takes R, t and the centre."""
    return lambda c: replace(c, cam_from_world=pose(c.cam_from_world[:, :3], c.cam_from_world[:, 3], c.center))


_MISREADINGS: Mapping[str, Callable[[Camera], Camera]] = {
    "rows count from the other edge": _from_the_bottom,
    "what was taken for t is the camera's centre": _posed(lambda r, t, _: pose_of(r, t)),
    "what was taken for the camera's centre is t": _posed(lambda r, _, center: np.column_stack([r, center])),
    "the poses are the inverse ones": _posed(lambda r, t, _: pose_of(r.T, t)),
    "the rotations are transposed": _posed(lambda r, _, center: pose_of(r.T, center)),
    "the cameras' y and z point the other way": _posed(lambda r, _, center: pose_of(_FLIP @ r, center)),
    "the positions are in a unit 1000 times larger than the depth's": _posed(lambda r, _, c: pose_of(r, c * 1000)),
    "the positions are in a unit 1000 times smaller than the depth's": _posed(lambda r, _, c: pose_of(r, c / 1000)),
}


@dataclass(frozen=True)
class Match:
    """Y-PSNR on the `covered` share of the target. `better` names another convention that scores clearly more."""

    source: str
    target: str
    covered: float
    warped: float | None
    unwarped: float | None  # None for pictures of two sizes.
    better: tuple[str, float] | None

    @property
    def holds(self) -> bool:
        return self.warped is not None and not self.better and self.warped > (self.unwarped or 0) + _GAIN

    def __str__(self) -> str:
        if self.warped is None:
            text = f"WRONG: it covers {self.covered:.0%} of the picture"
        else:
            text = f"{'fits' if self.holds else 'DOUBTFUL'}: {self.warped:.1f} dB on {self.covered:.0%} of the picture"
            text += f", and {self.unwarped:.1f} without the warp" if self.unwarped else ""
        return text + ("; {1:.1f} dB if {0}".format(*self.better) if self.better else "")


def check_calibration(scene: Scene | Name) -> list[Match]:
    """Warp up to eight sources, each onto the nearest other camera that has pictures, in the first frame.

    A single camera that moves is warped onto a later frame of its own, in a part of the clip that fits typically.
    """
    scene = as_scene(scene)
    if not (matches := [_match(scene, *pair) for pair in list(_pairs(scene))[:_MOST_PAIRS]]):
        raise DibrError(f"{scene.path}: a check needs a camera with colour and depth, and another with colour")
    return matches


def _pairs(scene: Scene) -> Iterator[tuple[str, str, int, int]]:
    """A source, a target and the frame of each."""
    for source in scene.sources:
        others = [name for name, files in scene.footage.items() if files.color and name != source]
        distances = {name: math.dist(scene.cameras[name].center, scene.cameras[source].center) for name in others}
        if others:
            yield source, min(others, key=distances.__getitem__), 0, 0
        elif scene.trajectory and (count := len(scene.trajectory.table)) > 1:
            later = min(_LATER, count - 1)
            tries = [(source, source, start, start + later) for start in spread(range(count - later), _TRIES)]
            scores = {pair: _scores(*_seen(scene, *pair)) for pair in tries}
            yield sorted(tries, key=lambda pair: (scores[pair][1] or 0) - (scores[pair][2] or 0))[len(tries) // 2]


def _seen(scene: Scene, source: str, target: str, start: int, frame: int) -> tuple[View, Camera, Picture]:
    return scene.view(source, start), scene.at(frame, scene.cameras[target]), scene.picture(target, frame)


def _match(scene: Scene, source: str, target: str, start: int, frame: int) -> Match:
    view, camera, truth = _seen(scene, source, target, start, frame)
    covered, warped, unwarped = _scores(view, camera, truth)
    files, rivals = scene.footage[source], {}
    for cause, reread in _MISREADINGS.items():
        if scene.trajectory:
            rivals[cause] = _scores(replace(view, camera=reread(view.camera)), reread(camera), truth)[1]
        else:  # The world's Z gives another depth with another camera.
            other = replace(scene, cameras={**scene.cameras, source: reread(view.camera)})
            rivals[cause] = _scores(other.view(source), reread(camera), truth)[1]
    if files.values and not scene.trajectory:
        axis, cause = ("camera", "along the axis") if files.values.axis == "world" else ("world", "the world's Z")
        other = replace(
            scene,
            footage={**scene.footage, source: replace(files, values=files.values.model_copy(update={"axis": axis}))},
        )
        rivals[f"the depth is {cause}"] = _scores(other.view(source), camera, truth)[1]
    best = max(((cause, score or 0) for cause, score in rivals.items()), key=lambda rival: rival[1])
    better = best if best[1] > max((warped or 0) + _BETTER, (unwarped or 0) + _GAIN) else None
    return Match(source, target + f"+{frame - start}" * bool(frame), covered, warped, unwarped, better)


def _scores(source: View, camera: Camera, truth: Picture) -> tuple[float, float | None, float | None]:
    view, space = warp([source], camera), truth.space
    seen = ~view.holes
    if seen.mean() < _LEAST_COVERED[camera.lens.model == "perspective"]:
        return float(seen.mean()), None, None
    warped, unwarped = (
        psnr((space.luma(each.space.convert(each.color, space)) - truth.luma)[seen], space.peak)
        if each.size == truth.size
        else None
        for each in (view, source)
    )
    return float(seen.mean()), warped, unwarped
