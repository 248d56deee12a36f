from pathlib import Path

import click

import dibr_engine
from dibr_engine.cli.compare import show_comparison
from dibr_engine.cli.saving import save

_QUICK_FILLERS = ("temporal", "background", "fmm", "hhf", "telea")


@click.command()
@click.option("-o", "--output", "folder", type=Path, default="dibr-demo", show_default=True, metavar="DIR")
@click.option("--overwrite", is_flag=True, help="Replace the results of an earlier demo.")
def demo(folder: Path, overwrite: bool) -> None:
    """Make a small scene, render views of it, and compare fillers on it."""
    from dibr_sequences.demo import DISPARITY_SCALE, write_scene

    scene = folder / "scene"
    click.echo(f"Ray-casting a scene with three cameras into {scene}", err=True)
    write_scene(scene, overwrite=overwrite)
    click.echo("Rendering cam1 from cam0 and cam2.", err=True)
    job = dibr_engine.render(scene, ["cam0", "cam2"], "cam1")
    save(job, str(folder / "cam1.mp4"), report=folder / "cam1.jsonl", overwrite=overwrite)
    click.echo("Making a stereo pair from cam1, with cam2 as the true right eye.", err=True)
    color, depth, truth = (
        scene / name for name in ("cam1/color-%03d.png", "cam1/depth-%03d.png", "cam2/color-%03d.png")
    )
    pair = dibr_engine.stereo(
        color, depth, keep="left", disparity_scale=DISPARITY_SCALE, truth=truth, fps=job.reader.playback.rate
    )
    save(pair, str(folder / "stereo.mp4"), report=folder / "stereo.jsonl", overwrite=overwrite)
    click.echo(f"The videos, and their scores frame by frame (.jsonl), are in {folder.resolve()}", err=True)
    click.echo("Comparing the quick fillers on cam1, seen from cam0 alone.", err=True)
    show_comparison([dibr_engine.render(scene, "cam0", "cam1")], _QUICK_FILLERS, folder, overwrite=overwrite)
