"""The options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any, get_args

import click

from dibr_engine import defaults

Decorator = Callable[[Any], Any]
# The options that go to a job's `save`. The others make the job.
RUN_OPTIONS = ("report", "overwrite", "scheduler")
SAVE_OPTIONS = ("codec", "quality", "tracks", "holes", "depth_out", *RUN_OPTIONS)


def choice(literal: Any) -> click.Choice[str]:
    return click.Choice(get_args(literal), case_sensitive=False)


def _frames(_context: click.Context, _parameter: click.Parameter, text: str | None) -> slice | None:
    if text is None:
        return None
    try:
        start, stop = (int(bound) if bound.strip() else None for bound in text.split(":"))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a range such as 0:10, 100: or :50") from None
    return slice(start, stop)


def _together(*options: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def filler_option(default: str) -> Decorator:
    return click.option(
        "--filler",
        default=default,
        show_default=True,
        metavar="NAME[:key=value,...]",
        help="One from `dibr fillers`, or FILE.py:FUNCTION. With a+b, b fills what a leaves.",
    )


def output_option(*, required: bool) -> Decorator:
    return click.option(
        "-o",
        "--output",
        required=required,
        metavar="PATH",
        help="A video (.mp4 .mkv .mov .y4m .yuv), a picture, a pattern such as out/%03d.png, or - for Y4M on standard"
        " output. {view} stands for the view's name.",
    )


def depth_options(default: str | None) -> Decorator:
    meanings = "inverse: bright is near. metric: distance, 0 unknown. reversed: dark is near."
    guess = "  [default: inverse, unless it plainly looks otherwise]" * (not default)
    return _together(
        click.option(
            "--depth-kind", type=choice(defaults.DepthKind), default=default, show_default=True, help=meanings + guess
        ),
        click.option("--invalid", type=float, metavar="V", help="The depth value that means unknown."),
    )


report_option = click.option(
    "--report", metavar="PATH", multiple=True, help="Write each frame's figures to .jsonl, .csv or a page, .html."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace finished files. An input is never replaced.")
frames_option = click.option(
    "--frames", metavar="A:B", callback=_frames, help="From frame A up to, but not including, B."
)
workers_option = click.option("--workers", type=int, metavar="N", help="Threads to work on.  [default: one per core]")
yuv_option = click.option(
    "--yuv",
    metavar="WxH,FORMAT,DEPTH_FORMAT",
    help="For raw .yuv files whose names do not say, such as 1024x768,yuv420p10le,gray16le, or a part of that.",
)
video_options = _together(
    click.option("--codec", type=choice(defaults.Codec), help="ffv1 is lossless.  [default: h264; hevc above 8 bits]"),
    click.option(
        "--quality", "--crf", type=float, metavar="CRF", help="0 is the best, and 51 the smallest.  [default: 16]"
    ),
    click.option(
        "--no-tracks",
        "tracks",
        flag_value=False,
        default=True,
        show_default=False,
        help="Leave out the input's sound, subtitles and chapters.",
    ),
)
run_options = _together(
    report_option,
    overwrite_option,
    frames_option,
    click.option("--fps", metavar="RATE", help="The frame rate, such as 25 or 30000/1001.  [default: the input's]"),
    workers_option,
    click.option(
        "--segment-frames",
        type=int,
        metavar="N",
        help="The frames in each piece of work, of which an interruption loses one."
        f"  [default: {defaults.SEGMENT_FRAMES}, or {defaults.SLOW_SEGMENT_FRAMES} for a slow filler]",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Spread the pieces over a Dask cluster, as in tcp://host:8786."
    ),
)
job_options = _together(
    video_options,
    click.option("--holes", metavar="PATH", help="Also write the hole masks (255 is a hole), named like -o."),
    click.option(
        "--depth-out",
        metavar="PATH",
        help="Also write the depth in the input's encoding, or as float inverse depth to .npy, .pfm or .exr.",
    ),
    filler_option(defaults.VIDEO_FILLER),
    click.option(
        "--warp",
        type=choice(defaults.Warp),
        default="full",
        show_default=True,
        help="plain is the textbook warp, with no foreground growth and no finishing.",
    ),
    click.option(
        "--device",
        type=choice(defaults.Device),
        default="cpu",
        show_default=True,
        help="cuda works on an NVIDIA GPU: wholly with --filler background or hhf, and otherwise up to the filler.",
    ),
    run_options,
)
