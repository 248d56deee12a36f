from typing import Any

import click

import dibr_engine
from dibr_engine import defaults
from dibr_engine.cli.options import SAVE_OPTIONS, choice, depth_options, job_options
from dibr_engine.cli.saving import save


@click.command(context_settings={"show_default": True})
@click.argument("video")
@click.argument("depth")
@click.option("--layout", type=choice(defaults.Layout), default="sbs")
@click.option("--strength", default=defaults.STRENGTH, help="The range of disparity, in percent of the width.")
@click.option("--convergence", default=defaults.CONVERGENCE, help="The depth on the screen: 0 farthest, 1 nearest.")
@click.option("--keep", type=choice(defaults.Eye), help="The eye that is the input itself. Otherwise both move.")
@depth_options
@click.option(
    "--disparity-scale",
    type=float,
    metavar="S",
    help="Depth value / S is the true disparity in pixels. Strength and convergence then do not apply.",
)
@click.option("--truth", metavar="PATH", help="The real right eye (the left with --keep right), to score against.")
@click.option(
    "--comfort", default=defaults.COMFORT, help="Reports flag a wider range of disparity than this percentage."
)
@job_options
def stereo(video: str, depth: str, **options: Any) -> None:
    """Turn a video and its depth into stereo.

    VIDEO and DEPTH are each a video, a picture, a folder of pictures or a pattern such as frames/%03d.png.
    """
    saving = {name: options.pop(name) for name in SAVE_OPTIONS}
    job = dibr_engine.stereo(video, depth, **options)
    save(job, **saving)
    if job.reader.inputs[0].has_audio:
        click.echo(f"The output has pictures only: the sound of {video} was not copied.", err=True)
