"""No filling: the holes stay black."""

from dibr_engine import Context, FillerSpec, View, hookimpl


class NoFiller:
    def fill(self, view: View, context: Context) -> View:
        return view


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    return [
        FillerSpec(
            "none",
            "Leaves holes black.",
            lambda _: NoFiller(),
            fills=frozenset(),
            final=True,
            quick=True,
            on_device=True,
        )
    ]
