from typing import Any

import click

import dibr_engine
from dibr_engine import defaults
from dibr_engine.cli.options import choice, frames_option, overwrite_option, report_option, workers_option, yuv_option
from dibr_engine.cli.saving import command_line, progress_bar
from dibr_engine.quality.figures import FIGURES
from dibr_engine.reports.tables import Table


@click.command()
@click.argument("test")
@click.argument("truth")
@click.option("--mask", metavar="HOLES", help="Masks, white in the holes, for the figures inside them.")
@click.option("--depth-kind", type=choice(defaults.DepthKind), help="The files are depth of this kind, not colour.")
@click.option("--invalid", type=float, metavar="V", help="The depth value that means unknown.  [default: 0]")
@click.option("--equirectangular", is_flag=True, help="They are panoramas from pole to pole, so add WS-PSNR.")
@yuv_option
@report_option
@overwrite_option
@frames_option
@workers_option
def score(report: tuple[str, ...], overwrite: bool, **options: Any) -> None:
    """Score any pictures against the true ones.

    TEST and TRUTH are each a video, a picture, a folder of pictures or a pattern such as frames/%03d.png.
    """
    job = dibr_engine.score(**options)
    with progress_bar(len(job.frames)) as advance:
        (figures,) = job.save(report=report, overwrite=overwrite, progress=advance, command=command_line()).values()
    values = ((figure, figures[key]) for key, figure in FIGURES.items())
    rows = [[figure.heading, figure.number(value)] for figure, value in values if value is not None]
    click.echo(Table(["Frames", str(figures["frames"])], rows).text())
