from typing import Any

import click

import dibr_engine
from dibr_engine import defaults
from dibr_engine.cli.options import SAVE_OPTIONS, choice, depth_options, job_options, yuv_option
from dibr_engine.cli.saving import save


def _convergence(_context: click.Context, _parameter: click.Parameter, text: str) -> defaults.Convergence:
    try:
        return "auto" if text.strip().lower() == "auto" else float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither auto nor a number from 0 to 1") from None


@click.command(context_settings={"show_default": True})
@click.argument("video")
@click.argument("depth", required=False)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A video (.mkv .mp4 .mov .y4m .yuv), a picture, a pattern such as out/%03d.png, - for Y4M on standard output,"
    " or a folder, in which it gets a name that VR players understand.  [default: this folder]",
)
@click.option(
    "--packed", type=choice(defaults.Packing), help="In place of DEPTH: it is the right or bottom half of VIDEO."
)
@click.option("--preview", is_flag=True, help="Write only a contact sheet of frames at several strengths.")
@click.option("--layout", type=choice(defaults.Layout), default="sbs")
@click.option("--quilt", default=defaults.QUILT, metavar="COLUMNSxROWS", help="The views of --layout quilt.")
@click.option("--strength", default=defaults.STRENGTH, help="The range of disparity, in percent of the width.")
@click.option(
    "--convergence",
    default=str(defaults.CONVERGENCE),
    callback=_convergence,
    metavar="X|auto",
    help="The depth on the screen: 0 farthest, 1 nearest. auto follows the subject.",
)
@click.option("--keep", type=choice(defaults.Eye), help="The eye that is the input itself. Otherwise both move.")
@depth_options(None)
@click.option(
    "--disparity-scale",
    type=float,
    metavar="S",
    help="Depth value / S is the true disparity in pixels. Strength and convergence then do not apply.",
)
@click.option("--truth", metavar="PATH", help="The real right eye (the left with --keep right), to score against.")
@click.option("--comfort", default=defaults.COMFORT, help="Reports flag a wider range of disparity than this.")
@job_options
@yuv_option
def stereo(video: str, depth: str | None, output: str | None, preview: bool, **options: Any) -> None:
    """Turn a video and its depth into stereo, with its sound, subtitles and chapters.

    VIDEO and DEPTH are each a video, a picture, a folder of pictures or a pattern such as frames/%03d.png. DEPTH may
    be grey, colour-mapped, or floats (.npy .npz .exr .pfm .dpt).
    """
    saving = {name: options.pop(name) for name in SAVE_OPTIONS}
    if preview and (others := [name for name in ("holes", "depth_out", "report") if saving[name]]):
        raise click.UsageError(f"--preview writes only a contact sheet, so it takes no --{others[0].replace('_', '-')}")
    job = dibr_engine.stereo(video, depth, **options)
    if preview:
        click.echo(f"{job.preview(output, overwrite=saving['overwrite'])}: a preview for red-cyan glasses", err=True)
    else:
        save(job, output, **saving)
