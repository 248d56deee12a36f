from typing import Any

import click

import dibr_engine
from dibr_engine import defaults
from dibr_engine.cli.options import SAVE_OPTIONS, depth_options, job_options, output_option, yuv_option
from dibr_engine.cli.saving import save

SCENE_OPTIONS = ("near", "far", "disparity_scale", "yuv")  # They go to `open_scene`.
_SCENE_ONLY = ("sources", "target", "views", "nearest", "near", "far", "disparity_scale")
_PHOTO_ONLY = ("depth_kind", "invalid")


@click.command()
@click.argument("scene", metavar="SCENE|PHOTO")
@click.argument("depth", required=False)
@click.option("--from", "sources", metavar="CAM,...", help="Source cameras.  [default: those around the target]")
@click.option("--to", "target", metavar="CAM,...", help="Target cameras, or positions such as cam3:cam5@0.25.")
@click.option("--views", type=int, metavar="N", help="N evenly spaced views across the sources, or along --to A:B.")
@click.option("--path", metavar="sweep|orbit|TRACE.csv", help="Move the target, by itself or along a pose trace.")
@click.option(
    "--length",
    type=int,
    metavar="N",
    help=f"The frames of a path's round.  [default: the video's, or {defaults.STILL_FRAMES} for a still]",
)
@click.option(
    "--strength",
    default=defaults.STRENGTH,
    show_default=True,
    help="How far a path around one camera slides near against far, in percent of the width.",
)
@click.option("--nearest", type=int, metavar="N", help="Choose about N of the sources for each view and frame.")
@output_option(required=False)
@job_options
@yuv_option
@click.option("--near", type=float, help="For an MSR folder: the depth of the value 255.")
@click.option("--far", type=float, help="For an MSR folder: the depth of the value 0.")
@click.option("--disparity-scale", type=float, help="For a resized Middlebury folder: the grey value of one pixel.")
@depth_options(None)
def render(scene: str, depth: str | None, output: str | None, **options: Any) -> None:
    """Render virtual views of a scene, or a parallax clip of a photo and its depth.

    SCENE is a scene.toml; a VSRS or RVS configuration; MIV's JSON; or an MSR, Middlebury or TUM folder. A configuration
    brings its own cameras, frames and output names.
    """
    saving = {name: options.pop(name) for name in SAVE_OPTIONS}
    for parameter in render.params:
        if parameter.name in (_SCENE_ONLY if depth else _PHOTO_ONLY) and options.pop(parameter.name) is not None:
            raise click.UsageError(f"{parameter.opts[-1]} does not apply to a {'photo' if depth else 'scene'}")
    if depth:
        options["path"] = options["path"] or "orbit"
        save(dibr_engine.parallax(scene, depth, **options), output, **saving)
    else:
        opened = dibr_engine.open_scene(scene, **{name: options.pop(name) for name in SCENE_OPTIONS})
        save(dibr_engine.render(opened, **options), output, **saving)
