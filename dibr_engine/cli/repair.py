from typing import Any

import click

import dibr_engine
from dibr_engine import defaults
from dibr_engine.cli.options import RUN_OPTIONS, choice, filler_option, run_options, yuv_option
from dibr_engine.cli.saving import save


@click.command(context_settings={"show_default": True})
@click.argument("color", metavar="COLOR|SCENE")
@click.argument("depth", required=False)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="PATH",
    help="The depth, in the input's units and bit depth: a picture, a pattern such as out/%03d.png, or .mkv.",
)
@filler_option(defaults.DEPTH_FILLER)
@click.option(
    "--edges",
    type=choice(defaults.Edges),
    default=defaults.EDGES,
    help="sharp puts each filled pixel on one surface. mean keeps the filler's estimate, which scores higher.",
)
@click.option(
    "--depth-kind",
    type=choice(defaults.DepthKind),
    default="metric",
    help="metric: distance. inverse: disparity, bright is near. reversed: dark is near.",
)
@click.option("--invalid", type=float, metavar="V", help="The depth value that means unknown.  [default: 0]")
@click.option("--dilate", default=0, metavar="N", help="Widen the holes with an NxN square first. The paper uses 10.")
@click.option("--max-hole", type=int, metavar="PIXELS", help="Leave holes of a larger area unknown.")
@click.option("--truth", metavar="PATH", help="The real depth, to score the invented pixels against.")
@click.option("--holes", metavar="PATH", help="Also write masks of the invented pixels (255), named like -o.")
@click.option("--preview", metavar="PATH", help="Also write the depth in colours, as pictures or a video.")
@click.option("--uncertainty", metavar="PATH", help="Also write foe's uncertainty, to .npy, .pfm, .exr or .tif.")
@yuv_option
@run_options
def repair(color: str, depth: str | None, **options: Any) -> None:
    """Fill the holes of sensor depth, and enlarge it to its colour.

    COLOR and DEPTH are each a video, a picture, a folder of pictures or a pattern such as frames/%03d.png. A TUM
    folder, or a scene.toml of one camera, stands for both.
    """
    saving = {name: options.pop(name) for name in ("output", "holes", "preview", "uncertainty", *RUN_OPTIONS)}
    save(dibr_engine.repair(color, depth, **options), **saving)
