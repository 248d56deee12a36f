"""The commands that this plugin adds to `dibr`. They import the model only when they run."""

from pathlib import Path
from typing import Any, get_args

import click

from dibr_fillers.foe.settings import Channels, DepthKind, Training


@click.command(context_settings={"show_default": True})
@click.argument("folders", nargs=-1, required=True, metavar="FOLDER...")
@click.option("-o", "--output", required=True, metavar="PATH.npz", help="The prior, for --filler foe:prior=PATH.npz.")
@click.option("--channels", type=click.Choice(get_args(Channels)), default=Training.channels)
@click.option("--patches", default=Training.patches, help="How many to cut. The folders get equal shares.")
@click.option("--side", default=Training.side, help="Of a patch, in pixels.")
@click.option(
    "--reduce",
    default=Training.reduce,
    type=int,
    multiple=True,
    help="Shrink the pictures this many times, to align their edges. Give it once, or once for each folder.",
)
@click.option("--steps", default=Training.steps, help="Updates of the model.")
@click.option("--batch", default=Training.batch, help="Patches for each update.")
@click.option("--seed", default=Training.seed)
@click.option(
    "--depth-kind", type=click.Choice(get_args(DepthKind)), help="[default: metric, or inverse in files named disp]"
)
@click.option("--overwrite", is_flag=True, help="Replace a finished prior.")
@click.option("--workers", type=int, metavar="N", help="Threads to train on.  [default: one per core]")
def train_prior(folders: list[str], output: str, overwrite: bool, workers: int | None, **settings: Any) -> None:
    """Learn a prior for the foe filler from pairs of colour and depth.

    If it is interrupted, the same command goes on from its checkpoint.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from dibr_fillers.foe import training

    console, chosen, started = Console(stderr=True), Training(**settings), False
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, transient=True) as bar:
        task = bar.add_task("Reading", total=None)

        def advance(steps: int) -> None:
            nonlocal started
            if not started:
                bar.reset(task, description="Training", total=chosen.steps, completed=steps)
            if (steps and not started) or (steps % max(chosen.steps // 10, 1) == 0 and not console.is_terminal):
                console.print(f"{'At' if started or not steps else 'Going on from'} step {steps} of {chosen.steps}")
            started = True
            bar.update(task, completed=steps)

        training.train_prior(folders, output, chosen, overwrite=overwrite, workers=workers, progress=advance)
    click.echo(f"{output}: a {chosen.channels} prior", err=True)


@click.command(context_settings={"show_default": True})
@click.argument("color")
@click.argument("depth")
@click.option("-o", "--output", type=Path, required=True, metavar="PATH", help="Floats as .npy, or colours as .png.")
@click.option("--depth-kind", type=click.Choice(get_args(DepthKind)), default="metric")
@click.option("--prior", metavar="PATH.npz", help="A file from train-prior, in place of the built-in joint prior.")
@click.option("--overwrite", is_flag=True, help="Replace a finished file.")
def energy_map(color: str, depth: str, output: Path, depth_kind: DepthKind, prior: str | None, overwrite: bool) -> None:
    """Show where the foe prior finds a picture and its depth unlikely."""
    from dibr_fillers.foe.energy_file import save_energy_map

    save_energy_map(Path(color), Path(depth), output, depth_kind, prior, overwrite)
    click.echo(f"{output}: 1 frame", err=True)
