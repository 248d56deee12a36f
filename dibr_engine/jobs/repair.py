"""Sensor depth, filled and enlarged under the guidance of its colour."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from dibr_engine.defaults import DEPTH_FILLER, EDGES, DepthKind, Edges
from dibr_engine.errors import DibrError, about
from dibr_engine.false_color import depth_colors, depth_limits
from dibr_engine.filling import FillerLike
from dibr_engine.io.clip import Clip
from dibr_engine.io.encoding import Encoding
from dibr_engine.io.raw_format import given
from dibr_engine.io.reading import Frames, Instant, Reader, frame_rate, open_clip
from dibr_engine.io.scenes import open_scene
from dibr_engine.io.scenes.formats import NotAScene
from dibr_engine.io.scenes.scene import Scene
from dibr_engine.io.writing import Content
from dibr_engine.jobs.job import Figures, Job, Name, Pace, ignore_progress, name_of, named
from dibr_engine.jobs.result import RepairResult, Result
from dibr_engine.jobs.saving import save
from dibr_engine.pipeline import Request, Synthesis, Target, assumed_depth_step, in_shots
from dibr_engine.quality.depth_error import assess_depth
from dibr_engine.quality.metrics import Evidence
from dibr_engine.resume.identity import scene_meaning
from dibr_engine.resume.workers import Scheduler
from dibr_engine.sensor import Measurement, SensorRules, require_depth_filler
from dibr_engine.threads import Workers
from dibr_engine.view import Frame, Gray, Picture, View

NAME = "depth"  # Of the one source and the one target.


def repair(
    color: Name,
    depth: Name | None = None,
    *,
    filler: FillerLike = DEPTH_FILLER,
    depth_kind: DepthKind = "metric",
    invalid: float | None = None,
    edges: Edges = EDGES,
    dilate: int = 0,
    max_hole: int | None = None,
    truth: Name | None = None,
    yuv: str | None = None,
    frames: Frames = None,
    fps: float | str | Fraction | None = None,
    workers: int | None = None,
    segment_frames: int | None = None,
) -> "Repair":
    """Plan the repair of depth files. Iterate the job for a `RepairResult` per frame, or `save` it.

    `color`, `depth` and `truth` are each a video, a picture, a folder of pictures or a pattern. `truth` is the real
    depth, in the same units and at the result's size. `repair_depth` describes the settings.
    `yuv` gives raw files their format, as in `open_scene`.

    Without `depth`, `color` is a scene of one camera, such as a TUM folder, whose poses then guide the temporal filler.

    >>> repair("rgb", "depth", filler="foe").save("repaired/%05d.png")  # doctest: +SKIP
    """
    rules = SensorRules(depth_kind, invalid, edges, dilate, max_hole)
    (raw, raw_depth), rate, scene = given(yuv), None if fps is None else frame_rate(fps), None
    if depth is None:
        scene = _sensor_scene(Path(color), yuv)
        clips, rate = scene.clips(scene.sources[0]), rate or scene.rate
    else:
        clips = [open_clip(Path(color), raw), open_clip(Path(depth), raw_depth)]
    reader = Reader(clips, frames, rate)
    reader.require_all_used(reader.inputs[1])
    return Repair(
        reader,
        None if truth is None else open_clip(Path(truth), raw_depth),
        scene,
        rules,
        filler,
        Pace(workers, segment_frames),
    )


def _sensor_scene(path: Path, yuv: str | None) -> Scene:
    try:
        scene = open_scene(path, yuv=yuv)
    except NotAScene:
        raise DibrError(f"{path}: name its depth too; only a TUM folder or a scene.toml holds both") from None
    if len(scene.sources) != 1:
        raise DibrError(f"{path}: has {len(scene.sources)} cameras with depth; name one's colour and depth")
    if scene.trajectory:
        scene.trajectory.require_frames(scene.clips(scene.sources[0])[0].count())
    scene.tell_notes()
    return scene


def _posed(request: Request, scene: Scene) -> Request:
    """With the camera where it was, in the unit of the stored depth."""
    (frame, (target,)), name = request, scene.sources[0]
    camera, values = scene.at(frame.number, scene.cameras[name]), scene.footage[name].values
    if not (values and values.kind == "metric" and frame.metric and camera.size == target.camera.size):
        return request
    camera = replace(camera, cam_from_world=camera.cam_from_world * np.array([1, 1, 1, values.scale]))
    return replace(frame, sources={NAME: replace(frame.sources[NAME], camera=camera)}), [replace(target, camera=camera)]


@dataclass(frozen=True, kw_only=True)
class _Sensor(Target):
    measurement: Measurement


def repair_request(
    number: int, time: Fraction, picture: Picture, depth: Gray, rules: SensorRules, truth: Callable[[], Gray] | None
) -> Request:
    """A view seen from its own camera, which the pipeline fills without warping it."""
    measurement = Measurement.of(depth, rules)
    view, step = measurement.view(picture), assumed_depth_step(measurement.inverse_depth[~measurement.unknown])
    target = _Sensor(NAME, view.camera, (NAME,), truth, step, measurement=measurement)
    return Frame(number, time, {NAME: view}, metric=rules.depth_kind == "metric"), [target]


def repair_result(synthesis: Synthesis) -> RepairResult:
    target = synthesis.target
    assert isinstance(target, _Sensor)
    measurement = target.measurement
    view, depth, invented = measurement.restore(synthesis.view, synthesis.holes)
    spread = view.extras.get("uncertainty")
    uncertainty = None if spread is None else measurement.in_stored_units(spread * invented, view)
    return RepairResult(synthesis.frame, synthesis.time, NAME, view, invented, {}, depth, uncertainty)


class Repair(Job[RepairResult]):
    plane = "depth"

    def __init__(
        self,
        reader: Reader,
        truth: Clip | None,
        scene: Scene | None,
        rules: SensorRules,
        filler: FillerLike,
        pace: Pace,
    ) -> None:
        super().__init__(filler, "plain", pace)
        require_depth_filler(self.chain)
        self.reader, self.targets, self._rules = reader, [NAME], rules
        self._truth, self._scene = truth, scene
        (color, depth), real = (clip.path for clip in reader.inputs), truth.path if truth else None
        self._made_from(*(scene.files if scene else ()), color, depth, real)
        self._meaning = scene_meaning(scene) if scene else {}
        self._settings = {"command": "repair", "name": name_of(depth), "color": color, "depth": depth, "truth": real}
        self._settings |= asdict(rules)

    def save(
        self,
        output: Name,
        *,
        holes: Name | None = None,
        preview: Name | None = None,
        uncertainty: Name | None = None,
        report: Name | Sequence[Name] = (),
        overwrite: bool = False,
        scheduler: Scheduler | None = None,
        progress: Callable[[float], object] = ignore_progress,
        command: str | None = None,
    ) -> Figures:
        """Repair every frame into files, which appear only when all are whole. Returns the mean figures.

        Names mean what they do on the command line, and a job that was interrupted goes on. `scheduler` is a Dask
        scheduler's address or any `concurrent.futures.Executor`. `progress` is called with the number of frames done,
        and the reports quote `command` as what made them.
        """
        names = named({"depth": output, "holes": holes, "color": preview, "map": uncertainty})
        return save(
            self, self._destination(names, self._image, Encoding(), report), overwrite, scheduler, progress, command
        )

    def _truths(self, *, asked: bool) -> Sequence[Clip | None]:
        return [self._truth]  # Whoever names a truth asks for scores.

    def requests(self, workers: Workers, frames: range, *, truth: bool) -> Iterator[Request]:
        return in_shots(workers.map(self._load, self.reader.read([self._truth], frames)))

    def _load(self, instant: Instant) -> Request:
        picture, depth, truth = instant.inputs[0].color(), instant.inputs[1].gray(), instant.truths[0]
        where = f", frame {instant.number}" * (len(self.frames) > 1)
        with about(f"{self.reader.inputs[1].path}{where}"):
            real = truth.gray if truth else None
            request = repair_request(instant.number, instant.time, picture, depth, self._rules, real)
        return _posed(request, self._scene) if self._scene else request

    def _result(self, synthesis: Synthesis, *, measure: bool) -> tuple[Result, Evidence | None]:
        result, read_truth = repair_result(synthesis), synthesis.target.truth
        if not measure:
            return result, None
        assert isinstance(synthesis.target, _Sensor)
        truth, wanted = read_truth() if read_truth else None, synthesis.target.measurement.wanted(synthesis.holes)
        with about(self.inputs[-1]):
            metrics, evidence = assess_depth(result.stored, wanted, truth, self._rules.coding)
        return replace(result, metrics=metrics), evidence

    def _present(self, group: Sequence[Result]) -> RepairResult:
        assert isinstance(group[0], RepairResult)
        return group[0]

    def _image(self, content: Content, path: Path, group: Sequence[Result]) -> Picture | Gray:
        result = self._present(group)
        if content == "map":
            if result.uncertainty is None and result.holes.any():
                raise DibrError(f"the filler {self.chain.name} gives no uncertainty; foe does")
            return Gray(result.holes * np.float32(0) if result.uncertainty is None else result.uncertainty, None)
        if content == "holes":
            return Gray(result.holes * np.uint8(255), 8)
        return result.stored if content == "depth" else _preview(result.view)


def _preview(view: View) -> Picture:
    depth = np.where(view.depth_holes, np.float32(np.nan), view.inverse_depth)
    return Picture.from_rgb(depth_colors(depth, *depth_limits(depth)))
