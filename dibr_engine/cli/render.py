from typing import Any

import click

import dibr_engine
from dibr_engine.cli.options import SAVE_OPTIONS, job_options, output_option
from dibr_engine.cli.saving import save

SCENE_OPTIONS = ("near", "far", "disparity_scale")  # They go to `open_scene`.


@click.command()
@click.argument("scene")
@click.option("--from", "sources", metavar="CAM,...", help="Source cameras.  [default: the two around the target]")
@click.option("--to", "target", metavar="CAM,...", help="Target cameras, or positions such as cam3:cam5@0.25.")
@click.option("--views", type=int, metavar="N", help="N evenly spaced views across the sources, or along --to A:B.")
@output_option
@job_options
@click.option("--near", type=float, help="For an MSR folder: the depth of the value 255.")
@click.option("--far", type=float, help="For an MSR folder: the depth of the value 0.")
@click.option("--disparity-scale", type=float, help="For a resized Middlebury folder: the grey value of one pixel.")
def render(scene: str, output: str, **options: Any) -> None:
    """Render virtual views of a scene.

    SCENE is a scene.toml, an MSR 3D Video folder or a Middlebury 2005/2006 folder.
    """
    saving = {name: options.pop(name) for name in SAVE_OPTIONS}
    opened = dibr_engine.open_scene(scene, **{name: options.pop(name) for name in SCENE_OPTIONS})
    save(dibr_engine.render(opened, **options), output, **saving)
