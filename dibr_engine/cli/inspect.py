import json
from typing import Any

import click

import dibr_engine
from dibr_engine.cli.options import overwrite_option
from dibr_engine.cli.render import SCENE_OPTIONS, render
from dibr_engine.cli.stereo import stereo
from dibr_engine.errors import DibrError
from dibr_engine.reports.tables import printable

_FILM_OPTIONS = ("packed", "depth_kind", "invalid", "disparity_scale", "yuv")
_SCENE_ACTIONS = ("check", "draw", "write_scene")


@click.command()
@click.argument("source", metavar="SCENE|VIDEO")
@click.argument("depth", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every camera under the key cameras.")
@click.option("--check", is_flag=True, default=None, help="Score the calibration, by warping pictures onto each other.")
@click.option("--draw", metavar="RIG.png", help="Draw the cameras from above and from behind.")
@click.option("--write-scene", metavar="SCENE.toml", help="Write the equivalent scene file.")
@overwrite_option
def inspect(source: str, depth: str | None, as_json: bool, overwrite: bool, **options: Any) -> None:
    """Say what is understood of a scene or a file of cameras, or of a video and its depth."""
    from dibr_engine.jobs.inspect import is_film

    given, film = {name: value for name, value in options.items() if value is not None}, is_film(source, depth, options)
    for name in given.keys() - set(_FILM_OPTIONS if film else SCENE_OPTIONS + _SCENE_ACTIONS):
        raise click.UsageError(f"--{name.replace('_', '-')} does not apply to a {'video' if film else 'scene'}")
    if film:
        lines = dibr_engine.inspect(source, depth, **given)
        return _show(lines, lines if as_json else None)
    check, drawing, toml = (given.pop(name, None) for name in _SCENE_ACTIONS)
    scene = dibr_engine.open_scene(source, **given)
    if drawing:
        dibr_engine.draw_rig(scene, drawing, overwrite=overwrite)
    if toml:
        dibr_engine.write_scene(scene, toml, overwrite=overwrite)
    matches = dibr_engine.check_calibration(scene) if check else []
    if as_json:
        checks = {"check": [vars(each) | {"holds": each.holds} for each in matches]} if check else {}
        _show({}, dibr_engine.scene_data(scene) | checks)
    else:
        _show(dibr_engine.inspect(scene) | {f"{each.source} onto {each.target}": str(each) for each in matches}, None)
    if not all(each.holds for each in matches):
        raise DibrError(f"{scene.path}: the calibration does not fit the pictures")


def _show(lines: dict[str, str], data: object) -> None:
    width = max(map(len, lines), default=0)
    for text in (
        [json.dumps(data)] if data else (printable(f"{topic:{width}}  {text}") for topic, text in lines.items())
    ):
        click.echo(text)


inspect.params += [each for each in stereo.params if each.name in _FILM_OPTIONS]
inspect.params += [each for each in render.params if each.name in set(SCENE_OPTIONS) - set(_FILM_OPTIONS)]
