from typing import Any

import click

import dibr_engine
from dibr_engine.cli.render import SCENE_OPTIONS, render
from dibr_engine.cli.stereo import stereo
from dibr_engine.reports.tables import printable

_FILM_OPTIONS = ("packed", "depth_kind", "invalid", "disparity_scale")


@click.command()
@click.argument("source", metavar="SCENE|VIDEO")
@click.argument("depth", required=False)
def inspect(source: str, depth: str | None, **options: Any) -> None:
    """Say what is understood of a scene, or of a video and its depth."""
    given = {name: value for name, value in options.items() if value is not None}
    is_film = bool(depth or options["packed"])
    for name in given.keys() - set(_FILM_OPTIONS if is_film else SCENE_OPTIONS):
        raise click.UsageError(f"--{name.replace('_', '-')} does not apply to a {'video' if is_film else 'scene'}")
    lines = dibr_engine.inspect(source, depth, **given)
    for topic, text in lines.items():
        click.echo(printable(f"{topic:{max(map(len, lines))}}  {text}"))


inspect.params += [each for each in stereo.params if each.name in _FILM_OPTIONS]
inspect.params += [each for each in render.params if each.name in set(SCENE_OPTIONS) - set(_FILM_OPTIONS)]
