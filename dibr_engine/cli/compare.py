import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import dibr_engine
from dibr_engine import defaults
from dibr_engine.cli.options import choice
from dibr_engine.cli.render import SCENE_OPTIONS, render
from dibr_engine.cli.repair import repair
from dibr_engine.cli.saving import command_line, progress_bar
from dibr_engine.cli.stereo import stereo
from dibr_engine.errors import DibrError
from dibr_engine.quality.figures import FIGURES

# A mode takes the options of the command that it is named after, less those about that command's output.
_COMMANDS = {"render": render, "stereo": stereo, "repair": repair}
_LEFT_OUT = {
    "holes",
    "depth_out",
    "preview",
    "uncertainty",
    "report",
    "layout",
    "quilt",
    "packed",
    "codec",
    "quality",
    "tracks",
    "device",
}


@click.command()
@click.argument("scenes", nargs=-1, metavar="[SCENE]...")
@click.option(
    "--stereo", "pairs", nargs=2, multiple=True, metavar="VIDEO DEPTH", help="Compare on a stereo conversion."
)
@click.option("--repair", "sensors", nargs=2, multiple=True, metavar="COLOR DEPTH", help="Compare on depth repair.")
@click.option(
    "--truth", multiple=True, metavar="PATH", help="The real eye or depth, one for each --stereo or --repair."
)
@click.option(
    "--filler",
    multiple=True,
    metavar="NAME[:key=value,...]",
    help="Or FILE.py:FUNCTION. Give it once for each.  [default: every installed one that fits]",
)
@click.option("-o", "--output", type=Path, metavar="DIR", help="A folder for the page, the tables and the figure.")
@click.option(
    "--rank-by",
    type=click.Choice(list(FIGURES), case_sensitive=False),
    metavar="FIGURE",
    help="Such as psnr_holes, iv_psnr or flicker.  [default: psnr_y; depth_rmse for depth; ms without a truth]",
)
@click.option("--depth-kind", type=choice(defaults.DepthKind), help="As in `dibr stereo` or `dibr repair`.")
@click.option("--disparity-scale", type=float, metavar="S", help="As in `dibr render` or `dibr stereo`.")
def compare(
    scenes: Sequence[str],
    pairs: Sequence[tuple[str, str]],
    sensors: Sequence[tuple[str, str]],
    truth: Sequence[str],
    filler: Sequence[str],
    output: Path | None,
    rank_by: str | None,
    overwrite: bool,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Rank fillers on the same warped frames.

    Give scenes, or --stereo, or --repair, each as often as you like, with the options and defaults of `dibr render`,
    `dibr stereo` or `dibr repair`.
    """
    if sum(map(bool, (scenes, pairs, sensors))) != 1:
        raise click.UsageError("give one of these: scenes, --stereo VIDEO DEPTH or --repair COLOR DEPTH")
    mode, files = "render" if scenes else "stereo" if pairs else "repair", pairs or sensors
    if truth and len(truth) != len(files):
        raise click.UsageError("give one --truth for each --stereo or --repair; a scene's truth is its target camera")
    given = _given(mode, options)
    opening = {name: given.pop(name) for name in SCENE_OPTIONS if scenes and name in given}
    jobs: list[Any] = [dibr_engine.render(dibr_engine.open_scene(scene, **opening), **given) for scene in scenes]
    for pair, real in itertools.zip_longest(files, truth):
        jobs.append(getattr(dibr_engine, mode)(*pair, truth=real, **given))
    show_comparison(jobs, filler, output, rank_by=rank_by, overwrite=overwrite, scheduler=scheduler)


def show_comparison(jobs: Sequence[Any], fillers: Sequence[str], folder: Path | None, **options: Any) -> None:
    from dibr_engine.reports.folder import PAGE

    with progress_bar(sum(len(job.frames) for job in jobs)) as advance:
        result = dibr_engine.compare(jobs, fillers, output=folder, progress=advance, command=command_line(), **options)
    click.echo(result)
    if folder:
        click.echo(f"Open {(folder / PAGE).resolve()}", err=True)
    if not result.standings[0].rank:
        raise DibrError("every filler failed")


def _given(mode: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed, all of which must suit the mode."""
    context, suited = click.get_current_context(), {parameter.name for parameter in _COMMANDS[mode].params}
    given = {
        name: value for name, value in options.items() if context.get_parameter_source(name) != ParameterSource.DEFAULT
    }
    suited -= {"depth_kind", "invalid"} if mode == "render" else set()  # They are for its photos.
    for parameter in compare.params:
        if parameter.name in given.keys() - suited:
            raise click.UsageError(
                f"{parameter.opts[-1]} does not apply to {'scenes' if mode == 'render' else f'--{mode}'}"
            )
    return given


for _command in _COMMANDS.values():
    _taken = {parameter.name for parameter in compare.params} | _LEFT_OUT
    compare.params += [each for each in _command.params if isinstance(each, click.Option) and each.name not in _taken]
