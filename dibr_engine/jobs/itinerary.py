"""Where each view of a render stands in each frame, and what it is made from there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import get_args

import numpy as np

from dibr_engine.camera import Camera
from dibr_engine.defaults import NEAREST, CameraPath
from dibr_engine.errors import DibrError
from dibr_engine.film.depth_range import DepthRange
from dibr_engine.film.rig import StereoRig
from dibr_engine.io.scenes.pose_trace import PoseTrace
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.jobs import paths
from dibr_engine.jobs.choice import Chooser, around, is_a_row
from dibr_engine.jobs.job import Name
from dibr_engine.jobs.targets import Names, Place, Targets, evenly_spaced, named_line, named_places, named_sources
from dibr_engine.pipeline import Target
from dibr_engine.warp.unknown import complete_depth

Choose = Callable[[Camera], dict[str, float]]
Route = Callable[[int, int], Camera]  # From a frame, and the number of them all.


@dataclass(frozen=True)
class Course:
    """One view. `sources` are all that it may use."""

    name: str
    place: Place
    sources: Sequence[str]
    choose: Choose
    route: Route | None = None

    def target(self, scene: Scene, frame: int, length: int) -> Target:
        camera = self.route(frame, length) if self.route else self.place.camera
        fades = self.choose(camera)
        return Target(self.name, scene.at(frame + self.place.later, camera), tuple(fades), fades=tuple(fades.values()))


@dataclass(frozen=True)
class Wish:
    """The options that `dibr_engine.render` describes."""

    sources: Names | None
    target: Targets | None
    views: int | None
    path: Name | None
    nearest: int | None
    strength: float

    def __post_init__(self) -> None:
        StereoRig(self.strength)
        if self.nearest is not None and not (isinstance(self.nearest, Integral) and self.nearest >= 1):
            raise DibrError(f"--nearest must be a whole number from 1, not {self.nearest}")
        if self.views is not None and self.path is not None:
            raise DibrError("--views stand still and a --path moves, so give only one of them")


class Itinerary:
    def __init__(self, scene: Scene, wish: Wish) -> None:
        if not scene.sources:
            advice = "a scene.toml can name them, with this as its calibration" * (scene.kind != "scene.toml")
            raise DibrError("; ".join(filter(None, ["no camera has both colour and depth", *scene.notes, advice])))
        self._scene, self.wish, path = scene, wish, wish.path or scene.order.trace
        self._sources = scene.sources if wish.sources is None else named_sources(scene, wish.sources)
        self.path = None if path is None or wish.views is not None else str(path)
        built_in = self.path is None or self.path.lower() in get_args(CameraPath)
        self.trace = None if built_in else _trace(Path(path or ""))
        target = wish.target if wish.target is not None else scene.order.targets or None
        if wish.views is not None:
            places = evenly_spaced(scene, wish.target, self._sources, wish.views)
        elif line := self._line(target):
            sweep = partial(_to_and_fro, line)
            self.courses = [self._course("sweep", Place(line[0]), sweep)]
            return
        else:
            places = named_places(scene, self._middle() if self.path and target is None else target)
        self.courses = [self._course(name, place, self._route(place.camera)) for name, place in places.items()]

    def _line(self, target: Targets | None) -> Sequence[Camera] | None:
        """The cameras that a sweep goes through, unless it swings around one."""
        if (self.path or "").lower() != "sweep":
            return None
        cameras = [self._scene.cameras[name] for name in self._sources]
        spread_out = target is None and np.ptp([each.center for each in cameras], axis=0).any()
        return paths.across(cameras) if spread_out else named_line(self._scene, target)

    def _middle(self) -> str:
        centers = {name: self._scene.cameras[name].center for name in self._sources}
        middle = np.mean(list(centers.values()), axis=0)
        return self._scene.find("viewport") or min(centers, key=lambda name: math.dist(centers[name], middle))

    def _route(self, base: Camera) -> Route | None:
        scene, trace, path = self._scene, self.trace, (self.path or "").lower()
        if trace:
            return lambda frame, _: trace.camera(frame, base, mpeg_axes=scene.mpeg_axes)
        if not path:
            return None
        name = min(self._sources, key=lambda name: math.dist(scene.cameras[name].center, base.center))
        strength = self.wish.strength
        depth = DepthRange.of(complete_depth(scene.view(name)).inverse_depth, 0, 0)
        return lambda frame, length: paths.beside(base, paths.swing(path, frame, length), strength, depth, scene.metric)

    def _course(self, name: str, place: Place, route: Route | None) -> Course:
        wish, scene = self.wish, self._scene
        # A camera is not made from itself unless that is asked for, or it has left its place.
        named, has_left = wish.sources is not None or name in scene.order.targets, route or place.later
        sources = {each: scene.cameras[each] for each in self._sources if named or has_left or each != place.real}
        if not sources:
            raise DibrError(f"no camera but {name} has both colour and depth, so there is nothing to render it from")
        choose: Choose
        if wish.nearest is None and (wish.sources is not None or (named and len(sources) <= NEAREST + 1)):
            choose = partial(_same, dict.fromkeys(sources, 1.0))
        elif wish.nearest is None and not route and is_a_row(sources, place.camera):
            choose = partial(around, sources)
        else:
            choose = Chooser(sources, wish.nearest or NEAREST)
        if route:
            return Course(name, Place(place.camera, None, place.later), list(sources), choose, route)
        fades = choose(place.camera)
        return Course(name, place, list(fades), partial(_same, fades))


def _same(fades: dict[str, float], _: Camera) -> dict[str, float]:
    return fades


def _to_and_fro(line: Sequence[Camera], frame: int, length: int) -> Camera:
    """Each frame has the first camera's size."""
    camera = paths.along(line, 0.5 - 0.5 * paths.swing("orbit", frame, length).real)
    return camera if camera.size == line[0].size else line[0].toward(camera, 1)


def _trace(path: Path) -> PoseTrace:
    if not path.is_file():
        raise DibrError(f"{path}: no such file; a path is {', '.join(get_args(CameraPath))} or a pose trace")
    return PoseTrace.read(path)
