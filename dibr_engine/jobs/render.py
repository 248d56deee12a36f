"""Virtual views of a calibrated scene."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from dibr_engine.defaults import VIDEO_FILLER, Warp
from dibr_engine.depth import DepthCoding
from dibr_engine.errors import about
from dibr_engine.filling import FillerLike
from dibr_engine.io.clip import Clip, stretch
from dibr_engine.io.reading import Frames, Instant, Reader, first_frame, frame_rate, open_clip
from dibr_engine.io.scenes import open_scene
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.jobs.job import Name, name_of, sized_color
from dibr_engine.jobs.result import Result
from dibr_engine.jobs.targets import Names, Targets, plan
from dibr_engine.jobs.views import ViewJob
from dibr_engine.pipeline import Request, Target, in_shots
from dibr_engine.threads import Workers
from dibr_engine.view import Frame, View
from dibr_engine.warp.dead_lines import without_dead_lines
from dibr_engine.warp.unknown import complete_depth


def render(
    scene: Scene | Name,
    sources: Names | None = None,
    target: Targets | None = None,
    *,
    views: int | None = None,
    filler: FillerLike = VIDEO_FILLER,
    warp: Warp = "full",
    frames: Frames = None,
    fps: float | str | Fraction | None = None,
    workers: int | None = None,
) -> "Render":
    """Plan views of `scene`. Iterate the job for a `Result` per frame and view, or `save` it.

    `sources` are camera names; by default, the two around each target. `target` is a camera's name, a position such
    as ``"cam3:cam5@0.25"``, a `Camera`, or a list of those. `views` asks for that many instead, evenly spaced from
    the first source to the last, or along a `target` such as ``"cam3:cam5"``. `frames` is a slice or a range.
    Where a target has pictures of its own, results are scored against them.

    >>> for result in render("Ballet", ["cam3", "cam5"], "cam4"):  # doctest: +SKIP
    ...     print(result.frame, result.metrics["psnr_y"])
    """
    scene = scene if isinstance(scene, Scene) else open_scene(scene)
    rate = scene.rate if fps is None else frame_rate(fps)
    return Render(scene, plan(scene, sources, target, views), frames, rate, filler, warp, workers)


def _is_named(path: Path) -> bool:
    """Whether it is more telling than its folder, which a calibration file or a scene.toml is not."""
    return path.is_dir() or (path.suffix.lower() == ".toml" and path.stem.lower() != "scene")


class Render(ViewJob[Result]):
    def __init__(
        self,
        scene: Scene,
        targets: Sequence[Target],
        frames: Frames,
        rate: Fraction | None,
        filler: FillerLike,
        warp: Warp,
        workers: int | None,
    ) -> None:
        super().__init__(filler, warp, workers)
        self._scene, self._targets = scene, targets
        self._sources = list(dict.fromkeys(name for target in targets for name in target.sources))
        files = [scene.footage[name] for name in self._sources]
        clips = [open_clip(path) for footage in files for path in (footage.color, footage.depth) if path]
        self.reader, self.inputs = Reader(clips, frames, rate), scene.files
        for color in clips[2::2]:  # The order of the sources must not decide the length.
            self.reader.require_all_used(color)
        if scene.trajectory:
            scene.trajectory.require_frames(clips[0].count())
        self.targets = [target.name for target in targets]
        self._settings = {
            "command": "render",
            "name": name_of(scene.path if _is_named(scene.path) else scene.path.parent),
            "scene": scene.path,
            "sources": {target.name: target.sources for target in targets},
        }

    def _coding(self) -> DepthCoding:
        clip = self.reader.inputs[1]
        gray = first_frame(clip).gray()
        with about(clip.path):
            return self._scene.footage[self._sources[0]].coding(gray)

    def requests(self, workers: Workers, *, truth: bool) -> Iterator[Request]:
        footage = (self._scene.footage.get(target.name) if truth else None for target in self._targets)
        truths = [open_clip(files.color) if files and files.color else None for files in footage]
        return in_shots(workers.map(partial(self._load, truths), self.reader.read(truths)))

    def _load(self, truths: Sequence[Clip | None], instant: Instant) -> Request:
        views = {name: self._source(name, 2 * i, instant) for i, name in enumerate(self._sources)}
        targets = [
            replace(target, truth=partial(sized_color, clip, stored, target.camera.size)) if clip and stored else target
            for target, clip, stored in zip(self._targets, truths, instant.truths, strict=True)
        ]
        targets = [replace(target, camera=self._scene.at(instant.number, target.camera)) for target in targets]
        return Frame(instant.number, instant.time, views, metric=self._scene.metric), targets

    def _source(self, name: str, index: int, instant: Instant) -> View:
        """The view whose colour and depth are the inputs at `index` and after it."""
        camera, stored = self._scene.at(instant.number, self._scene.cameras[name]), instant.inputs
        color, depth = self.reader.inputs[index : index + 2]
        picture, gray = sized_color(color, stored[index], camera.size), stored[index + 1].gray()
        with about(depth.path):
            coding = self._scene.footage[name].coding(gray)
            view = coding.view(picture, gray.values, camera, stretch=stretch(color, depth))
        return view if self.plain else without_dead_lines(complete_depth(view))

    def _present(self, group: Sequence[Result]) -> Result:
        return group[0]
