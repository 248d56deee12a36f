"""The paper's inpainting: a Gibbs chain from each initialisation, and the mean of each after its burn-in."""

from functools import partial

import numpy as np

from dibr_engine import Array, Mask, Share
from dibr_fillers.foe.annealing import softened
from dibr_fillers.foe.blocks import TILE, Batch, plan_sweep
from dibr_fillers.foe.experts import Experts
from dibr_fillers.foe.gibbs import sweep
from dibr_fillers.foe.options import Options
from dibr_fillers.foe.starts import NAMES, first_states

Task = tuple[int, Batch, np.random.Generator]  # A chain's number, its batch, and a generator for that alone.


def chain_means(
    experts: Experts, image: Array, unknown: Mask, options: Options, rng: np.random.Generator, share: Share
) -> Array:
    """The (5, channels, H, W) means, which are 0 at known pixels. The grid of tiles moves after each sweep."""
    chains = first_states(image, unknown, rng)
    means = np.zeros_like(chains)

    def run(model: Experts, noise: float, task: Task) -> None:
        chain, batch, generator = task
        sweep(chains[chain], batch.unknowns, batch.starts, model, generator, means[chain], noise)

    plans = [
        [[(chain, batch, rng.spawn(1)[0]) for batch in batches for chain in range(len(NAMES))] for batches in rounds]
        for rounds in (plan_sweep(unknown, offset) for offset in (0, TILE // 2))
    ]
    for number in range(options.burn_in + options.samples):
        if number == options.burn_in:
            means.fill(0)
        soft = options.anneal and number < options.burn_in
        step = partial(run, softened(experts, number / options.burn_in), 0.0) if soft else partial(run, experts, 1.0)
        for tasks in plans[number % len(plans)]:
            share(step, tasks)
    return means / options.samples
