"""Hole filling by sparse coding over patches of the picture itself, with and without the assistance of depth."""

from dibr_engine import Filler, FillerSpec, hookimpl
from dibr_fillers.dictionary.options import DepthOptions, Options


def _sparse(options: Options) -> Filler:
    from dibr_fillers.dictionary.fillers import SparseDictionary

    return SparseDictionary(options)


def _depth(options: DepthOptions) -> Filler:
    from dibr_fillers.dictionary.fillers import DepthDictionary

    return DepthDictionary(options)


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    sparse = "Sparse coding over the picture's own patches, blind to depth (Shen, Hu, Zhang and Zhang)."
    depth = "Sparse coding over patches of the background: first the depth, then the colour."
    return [
        FillerSpec("sparse-dictionary", sparse, _sparse, Options),
        FillerSpec("depth-dictionary", depth, _depth, DepthOptions, fills={"color", "depth"}),
    ]
