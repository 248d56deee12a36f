from typing import Any

import click

import dibr_engine
from dibr_engine import defaults
from dibr_engine.cli.options import (
    RUN_OPTIONS,
    depth_options,
    filler_option,
    output_option,
    run_options,
    video_options,
    yuv_option,
)
from dibr_engine.cli.saving import save


@click.command()
@click.argument("color")
@click.argument("holes")
@output_option(required=True)
@video_options
@filler_option(defaults.FILLER)
@click.option("--depth", metavar="PATH", help="The warped view's depth, which tells foreground from background.")
@depth_options("inverse")
@click.option("--truth", metavar="PATH", help="The real view, to score against.")
@yuv_option
@run_options
def fill(**options: Any) -> None:
    """Fill the holes of frames that another renderer made.

    COLOR and HOLES are each a video, a picture, a folder of pictures or a pattern such as frames/%03d.png. Holes are
    white.
    """
    saving = {name: options.pop(name) for name in ("output", "codec", "quality", "tracks", *RUN_OPTIONS)}
    save(dibr_engine.fill_frames(**options), **saving)
