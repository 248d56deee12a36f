"""Inpainting: a Gibbs chain from each initialisation, and the mean of each after its burn-in."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dibr_engine import Array, Mask, Share
from dibr_fillers.foe.annealing import softened
from dibr_fillers.foe.blocks import TILE, Batch, plan_sweep
from dibr_fillers.foe.experts import Experts
from dibr_fillers.foe.gibbs import sweep
from dibr_fillers.foe.options import Options
from dibr_fillers.foe.starts import guided_states, published_states

Task = tuple[int, Batch, np.random.Generator]  # A chain's number, its batch, and a generator for that alone.


def chain_means(
    experts: Experts,
    image: Array,
    unknown: Mask,
    options: Options,
    rng: np.random.Generator,
    share: Share,
    tints: Sequence[Array] = (),
) -> Array:
    """The (5, channels, H, W) means, which are 0 at known pixels. The grid of tiles moves after each sweep."""
    if options.guided:
        chains, faithful = guided_states(image, unknown, tints, share)
    else:
        chains, faithful = published_states(image, unknown, rng), 0
    means, plans = np.zeros_like(chains), [plan_sweep(unknown, offset) for offset in (0, TILE // 2)]

    def draw(model: Experts, heat: float, task: Task) -> None:
        chain, batch, generator = task
        sweep(chains[chain], batch.unknowns, batch.starts, model, generator, means[chain], heat)

    def advance(which: Sequence[int], number: int, model: Experts, heat: float) -> None:
        for batches in plans[number % len(plans)]:
            share(partial(draw, model, heat), [(chain, batch, *rng.spawn(1)) for batch in batches for chain in which])

    burning = range(faithful, len(chains))
    for number in range(options.burn_in):
        model, heat = (softened(experts, number / options.burn_in), 0.0) if options.guided else (experts, 1.0)
        advance(burning, number, model, heat)
    means.fill(0)
    for number in range(options.samples):
        advance(range(len(chains)), options.burn_in + number, experts, 1.0)
    return means / options.samples
