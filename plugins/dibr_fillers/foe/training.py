"""From folders of pictures to a prior's file, with a checkpoint beside it."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path

from dibr_engine import DibrError, Workers
from dibr_fillers.foe.archive import read_archive, write_archive
from dibr_fillers.foe.learning import Learner, State
from dibr_fillers.foe.patches import cut_patches
from dibr_fillers.foe.prior import Prior
from dibr_fillers.foe.settings import Training

CHECKPOINT_SECONDS = 5


def train_prior(
    folders: Sequence[str | PathLike[str]],
    output: str | PathLike[str],
    settings: Training | None = None,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Callable[[int], object] = lambda steps: None,
) -> Prior:
    """Learn a prior from the colour and depth pairs in `folders`, and write it to `output`, an .npz file.

    The same call again goes on from its checkpoint, and ends with the same prior. `progress` is called with the number
    of steps done.
    """
    output, settings = Path(output), settings or Training()
    paths = [Path(folders)] if isinstance(folders, str | PathLike) else [Path(folder) for folder in folders]
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    if output.suffix.lower() != ".npz" or output.is_dir():
        raise DibrError(f"{output}: a prior is a file whose name ends in .npz")
    if output.exists() and not overwrite:
        raise DibrError(f"{output}: exists already; --overwrite replaces it")
    if not paths:
        raise DibrError("name a folder to train on")
    with Workers(workers) as pool:
        patches = cut_patches(paths, settings, pool)
        learner, job = (
            Learner(patches, settings),
            json.dumps([asdict(settings), hashlib.sha256(patches.data).hexdigest()]),
        )
        state, saved = _resume(checkpoint, job) or learner.start(), -float("inf")
        while state.step < settings.steps:
            progress(state.step)
            learner.advance(state, pool)
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                write_archive(checkpoint, "checkpoint", job=job, **asdict(state))
                saved = time.monotonic()
    prior = replace(
        learner.prior(state), training={"folders": [path.resolve().name for path in paths], **asdict(settings)}
    )
    prior.save(output)
    checkpoint.unlink(missing_ok=True)
    return prior


def _resume(checkpoint: Path, job: str) -> State | None:
    if not checkpoint.exists():
        return None
    arrays = read_archive(checkpoint, "checkpoint", ("job", "step", "parameters", "velocity", "power"))
    if str(arrays.pop("job")) != job:
        raise DibrError(f"{checkpoint}: is from other pictures or settings; use those, another -o, or delete it")
    return State(int(arrays.pop("step")), **arrays)
