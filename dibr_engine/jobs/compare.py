"""Fillers, ranked on the same frames."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from dibr_engine.errors import DibrError, require_choice
from dibr_engine.io.staging import Staging
from dibr_engine.jobs.contest import contest
from dibr_engine.jobs.job import Job, Name, ignore_progress
from dibr_engine.jobs.lineup import Fillers, line_up, numbered
from dibr_engine.quality.figures import FIGURES
from dibr_engine.reports.folder import Folder
from dibr_engine.reports.ranking import Comparison, Ranking

Jobs = Job[Any] | Iterable[Job[Any]] | Mapping[str, Job[Any]]


def compare(
    jobs: Jobs,
    fillers: Fillers | None = None,
    *,
    output: Name | None = None,
    rank_by: str | None = None,
    overwrite: bool = False,
    progress: Callable[[float], object] = ignore_progress,
    command: str | None = None,
) -> Comparison:
    """Run `fillers` on the frames of `jobs`, which are warped once, and rank them.

    A job is what `render`, `stereo`, `fill_frames` or `repair` returns; its own filler is not used. `fillers` are
    names, functions or specs, and by default all installed ones that fit. Either may be a dict, whose keys are the
    names in the tables. `output` is a folder for the reports. `rank_by` is a figure: by default "psnr_y", or for
    depth "depth_rmse", or without a truth "ms". `progress` and `command` are as in a job's `save`.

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
    ranking, before = Ranking(), 0
    with Staging([path for job in scenes.values() for path in job.inputs], range(1), overwrite=overwrite) as staging:
        folder = None if output is None else Folder(staging, Path(output), settings)
        for name, job in scenes.items():
            with closing(contest(job, chains, failures)) as views:
                for entries in views:
                    entries = [replace(entry, scene=name) for entry in entries]
                    ranking.add(entries)
                    if folder:
                        folder.add(entries)
                    progress(before + entries[0].frame + 1 - job.frames.start)
            before += len(job.frames)
        comparison = ranking.comparison(rank_by, failures)
        if folder:
            folder.end(comparison.summary)
    return comparison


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
