"""Fillers, ranked on the same frames."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dibr_engine.errors import DibrError, about, require_choice
from dibr_engine.filling import Chain
from dibr_engine.io.staging import Staging, closer
from dibr_engine.jobs.contest import contest
from dibr_engine.jobs.job import Job, Name, ignore_progress
from dibr_engine.jobs.lineup import Fillers, line_up, numbered
from dibr_engine.quality.figures import FIGURES
from dibr_engine.reports.folder import Folder
from dibr_engine.reports.ranking import Comparison, Ranking
from dibr_engine.reports.record import Recorder, replayed
from dibr_engine.resume.identity import fillers_of, identity_of, label_of
from dibr_engine.resume.pieces import Progress, Stamps, watched
from dibr_engine.resume.segments import Segment
from dibr_engine.resume.unfinished import completed
from dibr_engine.resume.workers import Scheduler

Jobs = Job[Any] | Iterable[Job[Any]] | Mapping[str, Job[Any]]


def compare(
    jobs: Jobs,
    fillers: Fillers | None = None,
    *,
    output: Name | None = None,
    rank_by: str | None = None,
    overwrite: bool = False,
    scheduler: Scheduler | None = None,
    progress: Callable[[float], object] = ignore_progress,
    command: str | None = None,
) -> Comparison:
    """Run `fillers` on the frames of `jobs`, which are warped once, and rank them.

    A job is what `render`, `stereo`, `fill_frames` or `repair` returns; its own filler is not used. `fillers` are
    names, functions or specs, and by default all installed ones that fit. Either may be a dict, whose keys are the
    names in the tables. `output` is a folder for the reports. `rank_by` is a figure: by default "psnr_y", or for
    depth "depth_rmse", or without a truth "ms". `scheduler`, `progress` and `command` are as in a job's `save`.

    >>> print(compare(render("Ballet", "cam5", "cam4"), ["fmm", "hhf", my_function], output="out"))  # doctest: +SKIP
    """
    if rank_by is not None:
        require_choice("figure", rank_by, FIGURES)
    scenes = _named(jobs)
    chains, failures = line_up(fillers, next(iter(scenes.values())).plane)
    settings = {
        "command": "compare",
        "scenes": {name: job.settings for name, job in scenes.items()},
        "fillers": {name: chain.settings for name, chain in chains.items()},
        "command_line": command,
    }
    segments = [
        replace(segment, scene=name)
        for name, job in scenes.items()
        for segment in job.segments(chains.values(), measured=True)
    ]
    identity = identity_of(
        {f"{key} of {name}": value for name, job in scenes.items() for key, value in job.identity.items()}
        | fillers_of(chains)
        | {"labels": list(chains)}  # The rows of its pieces go by these.
        | {"scenes": list(scenes), "segment_frames": sorted({len(segment.frames) for segment in segments})}
    )
    inputs, ranking = [path for job in scenes.values() for path in job.inputs], Ranking()
    with Staging(inputs, range(1), overwrite=overwrite, label=label_of(identity)) as staging:
        folder = None if output is None else Folder(staging, Path(output), settings)
        stamps = watched([job.stamps for job in scenes.values()], chains.values())
        work = _Comparing(scenes, segments, chains, illustrated=bool(folder), stamps=stamps)
        with completed(work, staging, identity if folder else None, scheduler, progress) as pieces:
            for entries in replayed(pieces, failures):
                ranking.add(entries)
                if folder:
                    folder.add(entries)
            comparison = ranking.comparison(rank_by, failures)
            if folder:
                folder.end(comparison.summary)
    return comparison


@dataclass(frozen=True)
class _Comparing:
    jobs: Mapping[str, Job[Any]]
    segments: Sequence[Segment]
    chains: Mapping[str, Chain]
    illustrated: bool
    stamps: Stamps

    def checksum(self, segment: Segment) -> bytes:
        return self.jobs[str(segment.scene)].checksum(segment, truth=True)

    def require_joinable(self, pieces: Sequence[Path]) -> None:
        """Rows always are."""

    def render(self, segment: Segment, folder: Path, progress: Progress) -> Mapping[Path, int]:
        failures: dict[str, str] = {}
        with about(folder):
            recorder = Recorder(folder, [None] * self.illustrated, max(len(job.frames) for job in self.jobs.values()))
        with ExitStack() as stack:
            stack.push(closer(folder, recorder.close))
            views = contest(self.jobs[str(segment.scene)], segment, self.chains, failures)
            for entries in stack.enter_context(closing(views)):
                progress(entries[0].frame + 1 - segment.frames.start)
                with about(folder):
                    recorder.add(entries)
            with about(folder):
                recorder.finish(failures)
        return {}


def _named(jobs: Jobs) -> dict[str, Job[Any]]:
    if isinstance(jobs, Job) or not isinstance(jobs, Iterable):
        jobs = [jobs]
    given = list(jobs.values() if isinstance(jobs, Mapping) else jobs)
    found = [job for job in given if isinstance(job, Job)]
    if not found or len(found) < len(given):
        raise DibrError('compare takes one job or more, such as render(scene, "cam5", "cam4")')
    if len({job.plane for job in found}) > 1:
        raise DibrError("depth repair and new views have different figures, so they cannot be in one comparison")
    names = map(str, jobs) if isinstance(jobs, Mapping) else (job.settings["name"] for job in found)
    return numbered(zip(names, found, strict=True))
