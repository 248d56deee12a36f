"""Hole filling with what other frames of the shot show."""

from dibr_engine import Filler, FillerSpec, hookimpl
from dibr_fillers.temporal.options import Options


def _filler(options: Options) -> Filler:
    from dibr_fillers.temporal.filler import Temporal

    return Temporal(options)


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    summary = "Fills holes with what earlier and later frames show, and steadies the next filler's guesses."
    return [
        FillerSpec(
            "temporal",
            summary,
            _filler,
            Options,
            fills={"color", "depth"},
            stateful=True,
            lookahead=lambda options: options.ahead,
            in_place=True,
            warm_up=48,
            quick=True,
        )
    ]
