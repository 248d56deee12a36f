"""The filler's registration."""

from dibr_engine import Filler, FillerSpec, hookimpl
from dibr_fillers.foe.options import Options


def _filler(options: Options) -> Filler:
    from dibr_fillers.foe.filler import FieldOfExperts

    return FieldOfExperts(options)


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    summary = "Samples from a learned prior of intensity and depth, a Field of Experts (Herrera et al.)."
    return [FillerSpec("foe", summary, _filler, Options, fills={"color", "depth"})]
