"""A contact sheet of a stereo conversion, for choosing its strength."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from dibr_engine.anaglyph import anaglyph
from dibr_engine.arrays import Array
from dibr_engine.color import ColorSpace
from dibr_engine.errors import DibrError, about
from dibr_engine.false_color import depth_colors
from dibr_engine.filling import Chain
from dibr_engine.film.film import Film, Sample
from dibr_engine.film.rig import MAX_STRENGTH
from dibr_engine.film.sampling import MOST_SAMPLES
from dibr_engine.io.names import PICTURE_ENDINGS, Pattern
from dibr_engine.io.staging import Staging
from dibr_engine.io.writing import PictureWriter
from dibr_engine.jobs.stills import eyes_of_picture
from dibr_engine.reports.contact_sheet import captioned
from dibr_engine.threads import Workers
from dibr_engine.view import Picture

_SIDE = 560  # The longer one of each picture.
_FACTORS = (0.5, 1, 1.5, 2)  # Of the strength.


def write_preview(film: Film, path: Path, inputs: Sequence[Path], workers: int | None, *, overwrite: bool) -> None:
    """A row for each frame: its depth as it was understood, and an anaglyph for each strength."""
    if path.suffix.lower() not in PICTURE_ENDINGS or Pattern.parse(path):
        raise DibrError(f"{path}: a preview is one picture, such as preview.png")
    with Staging(inputs, range(1), overwrite=overwrite) as staging, Workers(workers) as pool:
        writer = PictureWriter(staging.claim(path))
        sheet = np.vstack([_row(film, sample, pool) for sample in film.sampled(MOST_SAMPLES)])
        with about(path):
            writer.write(0, Fraction(0), writer.encode(Picture.from_rgb(sheet)))


def _row(film: Film, sample: Sample, pool: Workers) -> Array:
    (width, height), rig, aspect = film.size, film.rig, float(film.reader.playback.pixel_aspect)
    scale = min(_SIDE / max(width * aspect, height), 1)
    picture = sample.picture.reduced((max(round(width * aspect * scale), 1), max(round(height * scale), 1)))
    picture = Picture(picture.space.convert(picture.color, ColorSpace()), ColorSpace())
    if rig.disparity_scale:
        rigs = {"True disparity": replace(rig, disparity_scale=rig.disparity_scale * width / picture.size[0])}
    else:
        strengths = (min(rig.strength * factor, MAX_STRENGTH) for factor in _FACTORS)
        rigs = {f"--strength {strength:g}": replace(rig, strength=strength) for strength in strengths}
    # The depth has the shape of the colour either as that was stored or as it is now.
    shape, tiles = sample.depth.size[0] / sample.depth.size[1] * picture.size[1] / picture.size[0], []
    for caption, each in rigs.items():
        source, eyes = eyes_of_picture(picture, sample.depth, replace(film.traits, stretch=shape), each, Chain(), pool)
        tiles.append(captioned(caption, anaglyph(*eyes).rgb))
    depth = np.pad(source.view.inverse_depth, (source.bars.rows, source.bars.columns), constant_values=np.nan)
    colors = depth_colors(depth, source.own.far, source.own.near)
    return np.hstack([captioned(f"Frame {sample.number}: red is near", colors), *tiles])
