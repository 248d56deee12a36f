"""Saving a job with a progress bar, and saying how it went."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from dibr_engine.jobs.repair import Repair
    from dibr_engine.jobs.views import ViewJob


def save(job: "ViewJob[Any] | Repair", output: str, **options: Any) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    if output == "-" and sys.stdout.isatty():
        raise click.UsageError("-o - writes video to standard output; send that to a file or a player")
    rate = TextColumn("{task.fields[rate]}")
    columns = BarColumn(), MofNCompleteColumn(), rate, TimeRemainingColumn(), TextColumn("left")
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=len(job.frames), rate="starting (the first run compiles)")

        def advance(frames: float) -> None:
            speed = bar.tasks[0].speed
            bar.update(task, completed=frames, rate=f"{speed:.1f} frames/s" if speed else "frames")

        views = job.save(output, progress=advance, **options)
    frames = max(int(figures["frames"] or 0) for figures in views.values())
    click.echo(f"{'standard output' if output == '-' else output}: {frames} frame{'s' * (frames != 1)}", err=True)
    for name, figures in views.items():
        click.echo(f"  {name}: {_describe(figures)}", err=True)


def _describe(figures: Mapping[str, float | None]) -> str:
    forms = {
        "psnr_y": "Y-PSNR {:.2f} dB",
        "ssim": "SSIM {:.4f}",
        "depth_rmse": "RMSE {:.4g}",
        "bad_pixels": "bad pixels {:.1%}",
        "hole_fraction": "holes {:.1%}",
    }
    text = ", ".join(form.format(figures[key]) for key, form in forms.items() if figures.get(key) is not None)
    if blind := figures["all_hole_frames"]:
        text += (
            f"; SAW NOTHING of its sources in {blind} of {figures['frames']} frames: check the cameras and the depth"
        )
    return text
