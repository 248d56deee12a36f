"""Saving a job with a progress bar, and saying how it went."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from dibr_engine.quality.figures import FIGURES, Metrics

if TYPE_CHECKING:
    from dibr_engine.jobs.repair import Repair
    from dibr_engine.jobs.views import ViewJob

_MOST_LINES = 2  # Of views that share a picture. A quilt has dozens.
_HEADLINES = {
    "psnr_y": "Y-PSNR",
    "ws_psnr": "WS-PSNR",
    "ssim": "SSIM",
    "iv_psnr": "IV-PSNR",
    "depth_rmse": "RMSE",
    "bad_pixels": "bad pixels",
    "hole_fraction": "holes",
}


def command_line() -> str:
    return shlex.join(["dibr", *sys.argv[1:]])


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the number of frames done."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    rate = TextColumn("{task.fields[rate]}")
    columns = BarColumn(), MofNCompleteColumn(), rate, TimeRemainingColumn(), TextColumn("left")
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=total, rate="starting")

        def advance(frames: float) -> None:
            if not bar.tasks[0].completed:  # Frames of an earlier run say nothing about the speed.
                bar.reset(task, completed=int(frames))
            speed = bar.tasks[0].speed
            bar.update(task, completed=frames, rate=f"{speed:.1f} frames/s" if speed else "frames")

        yield advance


def save(job: "ViewJob[Any] | Repair", output: str | None, **options: Any) -> None:
    if output == "-" and sys.stdout.isatty():
        raise click.UsageError("-o - writes video to standard output; send that to a file or a player")
    written = _written(job, output, options.get("codec"))
    with progress_bar(len(job.frames)) as advance:
        options["output"] = output
        views = job.save(progress=advance, command=command_line(), **options)
    frames = max(int(figures["frames"] or 0) for figures in views.values())
    click.echo(f"{'standard output' if output == '-' else written}: {frames} frame{'s' * (frames != 1)}", err=True)
    for name, figures in views.items() if len(views) <= _MOST_LINES or not job.arrangement else ():
        click.echo(f"  {name}: {_describe(figures)}", err=True)


def _written(job: "ViewJob[Any] | Repair", output: str | None, codec: Any) -> str:
    from dibr_engine.jobs.outputs import paths_in
    from dibr_engine.jobs.views import ViewJob

    if not isinstance(job, ViewJob):
        return str(output)
    names = job.default_outputs(codec).values() if output is None else [job.output_path(output, codec)]
    return ", ".join(str(path) for name in names for path in paths_in(name))


def _describe(figures: Metrics) -> str:
    values = ((key, figures[key]) for key in _HEADLINES)
    text = ", ".join(f"{_HEADLINES[key]} {FIGURES[key].text(value)}" for key, value in values if value is not None)
    if over := figures["over_comfort_frames"]:
        text += f"; over the comfort limit in {over} of {figures['frames']} frames"
    if flat := figures["flat_frames"]:
        text += f"; no depth, so shown in 2D, in {flat} of {figures['frames']} frames"
    if blind := figures["all_hole_frames"]:
        text += (
            f"; SAW NOTHING of its sources in {blind} of {figures['frames']} frames: check the cameras and the depth"
        )
    return text
