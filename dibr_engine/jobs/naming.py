"""The name of a conversion whose user gave only a folder, or nothing."""

import os
from pathlib import Path

from dibr_engine.defaults import Codec
from dibr_engine.io.encoding import CONTAINER_ENDINGS, FORMATS
from dibr_engine.io.names import unnumbered
from dibr_engine.io.raw_writer import STANDARD_OUTPUT
from dibr_engine.io.reading import Reader
from dibr_engine.jobs.job import Name, name_of
from dibr_engine.jobs.outputs import VIEW

PREVIEW = "_preview"


def output_path(output: Name | None, reader: Reader, suffix: str, codec: Codec | None) -> Path:
    """A film keeps its container if it can, since that holds all its tracks. A photo becomes a PNG."""
    path, lead = Path(output or ""), reader.inputs[0]
    if path == STANDARD_OUTPUT or (
        path.suffix and not path.is_dir() and not os.fspath(output or "").endswith(("/", os.sep))
    ):
        return path
    endings, own = FORMATS[codec].endings if codec else CONTAINER_ENDINGS, lead.path.suffix.lower()
    if suffix == PREVIEW or not (codec or lead.playback or len(reader.frames) > 1):
        ending = ".png"
    else:
        ending = next(each for each in (own if lead.playback else ".mp4", *endings) if each in endings)
    stem = lead.path.stem if lead.path.is_file() else name_of(lead.path)
    return path / f"{unnumbered(stem).replace(VIEW, '(view)')}{suffix}{ending}"
