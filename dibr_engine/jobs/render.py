"""Virtual views of a calibrated scene."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from dibr_engine.defaults import STRENGTH, VIDEO_FILLER, Codec, Device, Warp
from dibr_engine.depth import DepthCoding
from dibr_engine.devices import Place, placing
from dibr_engine.errors import about
from dibr_engine.filling import FillerLike
from dibr_engine.io.altered import Later
from dibr_engine.io.clip import Clip, sized_color
from dibr_engine.io.looped import Looped
from dibr_engine.io.raw_format import UNKNOWN, RawFormat
from dibr_engine.io.raw_video import RawClip, in_format
from dibr_engine.io.reading import Frames, Instant, first_frame, frame_rate
from dibr_engine.io.scenes import as_scene
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.io.writing import UNFILLED, Content
from dibr_engine.jobs.itinerary import Course, Itinerary, Wish
from dibr_engine.jobs.job import Name, Pace, name_of
from dibr_engine.jobs.outputs import Naming
from dibr_engine.jobs.result import Result
from dibr_engine.jobs.schedule import scheduled
from dibr_engine.jobs.targets import Names, Targets
from dibr_engine.jobs.views import ViewJob
from dibr_engine.pipeline import Request, in_shots
from dibr_engine.resume.identity import scene_meaning
from dibr_engine.threads import Share, Workers, one_by_one
from dibr_engine.view import Frame, Gray, Picture, View
from dibr_engine.warp.dead_lines import without_dead_lines
from dibr_engine.warp.unknown import complete_depth

_LARGE_FRAME = 16_000_000  # Pixels, of all its sources together.


def render(
    scene: Scene | Name,
    sources: Names | None = None,
    target: Targets | None = None,
    *,
    views: int | None = None,
    path: Name | None = None,
    length: int | None = None,
    strength: float = STRENGTH,
    nearest: int | None = None,
    filler: FillerLike = VIDEO_FILLER,
    warp: Warp = "full",
    frames: Frames = None,
    fps: float | str | Fraction | None = None,
    workers: int | None = None,
    segment_frames: int | None = None,
    device: Device = "cpu",
) -> "Render":
    """Plan views of `scene`. Iterate the job for a `Result` per frame and view, or `save` it.

    `sources` are camera names; by default, those around each target. With `nearest`, about so many of them are chosen
    for each view and frame. `target` is a camera's name, a position such as ``"cam3:cam5@0.25"``, a `Camera`, or a
    list of those. `views` asks for that many instead, evenly spaced from the first source to the last, or along a
    `target` such as ``"cam3:cam5"``. Where a target has pictures of its own, results are scored against them.

    `path` moves the target: "sweep", "orbit", or a pose trace's file. The first two take `length` frames for a round,
    and around one camera they slide the depth by `strength` percent of the width. `frames` is a slice or a range.
    A VSRS or RVS configuration gives the defaults for all of these, and for `save`.

    >>> for result in render("Ballet", ["cam3", "cam5"], "cam4"):  # doctest: +SKIP
    ...     print(result.frame, result.metrics["psnr_y"])
    """
    scene = as_scene(scene)
    rate, wish = scene.rate if fps is None else frame_rate(fps), Wish(sources, target, views, path, nearest, strength)
    with about(scene.path):
        itinerary = Itinerary(scene, wish)
    job = Render(scene, itinerary, frames, length, rate, filler, warp, Pace(workers, segment_frames, device))
    scene.tell_notes()
    return job


def _is_named(path: Path) -> bool:
    """Whether it is more telling than its folder, which a calibration file or a scene.toml is not."""
    return path.is_dir() or (path.suffix.lower() in (".toml", ".cfg", ".json") and path.stem.lower() != "scene")


class Render(ViewJob[Result]):
    def __init__(
        self,
        scene: Scene,
        itinerary: Itinerary,
        frames: Frames,
        length: int | None,
        rate: Fraction | None,
        filler: FillerLike,
        warp: Warp,
        pace: Pace,
    ) -> None:
        super().__init__(filler, warp, pace)
        self._scene, self._courses = scene, itinerary.courses
        self._sources = list(dict.fromkeys(name for course in self._courses for name in course.sources))
        self._clips = [clip for name in self._sources for clip in scene.clips(name)]
        self.reader, self._length = scheduled(scene, itinerary, self._clips, frames, length, rate)
        self._made_from(*scene.files, itinerary.trace.path if itinerary.trace else None)
        self._real: list[Clip | None] = []
        self.targets = [course.name for course in self._courses]
        first = [course.target(scene, self.frames.start, self._length) for course in self._courses]
        sizes = [scene.cameras[name].size for name in {name for target in first for name in target.sources}]
        self.frugal = sum(width * height for width, height in sizes) > _LARGE_FRAME
        self._settings = {
            "command": "render",
            "name": name_of(scene.path if _is_named(scene.path) else scene.path.parent),
            "scene": scene.path,
            "sources": {course.name: tuple(course.sources) for course in self._courses},
            "path": itinerary.path,
        }
        places = [course.target(scene, n, self._length) for course in self._courses for n in self.frames[:3]]
        self._meaning = scene_meaning(scene) | {"length": self._length, "nearest": itinerary.wish.nearest}
        self._meaning |= {"targets": [(each.name, each.camera) for each in places], "trace": itinerary.trace}
        self._meaning |= {"path": itinerary.trace.path if itinerary.trace else itinerary.path}

    def default_outputs(self, codec: Codec | None = None) -> Mapping[Content, Naming]:
        outputs = self._scene.order.outputs
        fit = outputs and all(list(names) == self.targets for names in outputs.values())
        return outputs if fit else super().default_outputs(codec)

    def _coding(self) -> DepthCoding:
        gray = first_frame(self._clips[1]).gray()
        with about(self._clips[1].path):
            return self._scene.footage[self._sources[0]].coding(gray)

    def _image(self, coding: DepthCoding, content: Content, path: Path, results: Sequence[Result]) -> Picture | Gray:
        """Raw files get the format that a configuration gives their camera. Otherwise depth gets the source's."""
        (result,), clip, formats = results, self._clips[1], self._scene.order.formats
        result = result if content == "color" else result.on_host()
        if content in UNFILLED:
            view, holes, content = result.view, result.holes, UNFILLED[content]
            color = np.where(holes, view.space.black[:, None, None], view.color)
            result = replace(result, view=replace(view, color=color, holes=holes, depth_holes=holes))
        own = RawFormat(sampling=clip.format.sampling) if isinstance(clip, RawClip) else UNKNOWN
        (form, depth), files = formats.get(result.target, (UNKNOWN, own)), self._scene.footage.get(result.target)
        if content == "depth" and depth.bits and files and files.values:
            coding = files.values.coding(Gray(result.holes, depth.bits))
        if content == "depth" and formats and path.suffix.lower() == ".exr":  # RVS keeps distances in these.
            return DepthCoding(metric=True).encode(result.view)
        image = super()._image(coding, content, path, [result])
        form = {"color": form, "depth": depth, "holes": RawFormat(sampling=form.sampling)}[content]
        return in_format(image, form) if path.suffix.lower() == ".yuv" else image

    def _truths(self, *, asked: bool) -> Sequence[Clip | None]:
        if asked and not self._real:
            self._real = list(map(self._truth, self._courses))
        return self._real if asked else [None] * len(self._courses)

    def requests(self, workers: Workers, frames: range, *, truth: bool) -> Iterator[Request]:
        truths = self._truths(asked=truth)
        load = partial(self._load, truths, placing(self._device), workers.share if workers.frugal else one_by_one)
        return in_shots(workers.map(load, self.reader.read(truths, frames)))

    def _truth(self, course: Course) -> Clip | None:
        files = self._scene.footage.get(course.place.real or "")
        if not (files and files.color) or isinstance(self.reader.inputs[0], Looped):
            return None
        return Later(self._scene.clips(course.place.real or "", depth=False)[0], course.place.later)

    def _load(self, truths: Sequence[Clip | None], place: Place, share: Share, instant: Instant) -> Request:
        targets = [course.target(self._scene, instant.number, self._length) for course in self._courses]
        targets = [
            replace(target, truth=partial(sized_color, clip, stored, target.camera.size)) if clip and stored else target
            for target, clip, stored in zip(targets, truths, instant.truths, strict=True)
        ]
        used, views = [name for name in self._sources if any(name in each.sources for each in targets)], {}
        share(lambda name: views.update({name: self._source(name, instant, place)}), used)
        frame = Frame(instant.number, instant.time, {name: views[name] for name in used}, metric=self._scene.metric)
        return frame, targets

    def _source(self, name: str, instant: Instant, place: Place) -> View:
        index = 2 * self._sources.index(name)
        view = self._scene.view_of(name, instant.number, self._clips[index:][:2], instant.inputs[index:][:2], place)
        if self.plain or view.camera.lens.model == "fisheye":  # Its corners have no depth because they show nothing.
            return view
        return complete_depth(view) if view.camera.wraps else without_dead_lines(complete_depth(view))

    def _present(self, group: Sequence[Result]) -> Result:
        return group[0]
