"""The figures of bench/prior.py."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from dibr_engine import Workers
from dibr_fillers.foe.chains import chain_means
from dibr_fillers.foe.experts import all_corners, gather_cliques
from dibr_fillers.foe.learning import DITHER, resample_interior
from dibr_fillers.foe.options import Options
from dibr_fillers.foe.patches import cut_patches
from dibr_fillers.foe.prior import Prior
from dibr_fillers.foe.settings import Training
from dibr_fillers.foe.starts import PUBLISHED, published_states

SAMPLED_PATCHES, SWEEPS, RIM = 100, 40, 8  # The rim, which the fixed border holds close to the data, is not counted.


def draw_filters(path: Path) -> None:
    """Fig. 2. Each half of a filter has its own scale, and its norm stands above it."""
    filters, figure = Prior.built_in().filters, Figure((12, 2), layout="constrained")
    grid = figure.subplots(2, len(filters), subplot_kw={"xticks": [], "yticks": []})
    for row, halves, name in zip(grid, filters.swapaxes(0, 1), ("intensity", "disparity"), strict=True):
        row[0].set_ylabel(name)
        for axes, half in zip(row, halves, strict=True):
            axes.imshow(half, "RdBu", vmin=-np.abs(half).max() - 1e-9, vmax=np.abs(half).max() + 1e-9)
            axes.set_title(f"{np.linalg.norm(half):.2g}", fontsize=9)
    figure.savefig(path, dpi=80)


def draw_statistics(path: Path, folders: Sequence[Path]) -> None:
    """Training patches, beside what they become after many sweeps of the sampler."""
    rng, experts = np.random.default_rng(0), Prior.built_in().experts
    with Workers() as workers:
        data = cut_patches(folders, Training(patches=SAMPLED_PATCHES), workers)
        data[:, -1] += rng.normal(0, DITHER, data[:, -1].shape)
        samples = data.copy()
        for _ in range(SWEEPS):
            tasks = list(zip(samples, rng.spawn(len(samples)), strict=True))
            workers.share(lambda task: resample_interior(task[0], experts, task[1]), tasks)
    figure = Figure((12, 3), layout="constrained")
    grid = figure.subplots(1, 3, sharey=True)
    for label, patches in (("data", data), ("samples", samples)):
        inner = patches[..., RIM:-RIM, RIM:-RIM].copy()
        responses = [experts.filters @ gather_cliques(patch, all_corners(patch.shape)) for patch in inner]
        curves = {
            "Step of intensity": (np.diff(inner[:, 0]), 150),
            "Step of disparity": (np.diff(inner[:, 1]), 100),
            "Response of any filter": (np.array(responses), 200),
        }
        for axes, (title, (values, limit)) in zip(grid, curves.items(), strict=True):
            counts, edges = np.histogram(values, 61, (-limit, limit))
            axes.semilogy((edges[1:] + edges[:-1]) / 2, counts / values.size, label=label)
            axes.set_title(title)
    grid[0].legend()
    figure.savefig(path, dpi=80)


def draw_initialisations(path: Path, rgb: np.ndarray, disparity: np.ndarray, holes: np.ndarray) -> None:
    """Fig. 3: the published sampler's five chains, around the hole with the most varied depth."""
    intensity, removed = rgb @ [0.299, 0.587, 0.114], holes | np.isnan(disparity)
    windows = [np.s_[y : y + 80, x : x + 80] for y in range(0, len(holes), 80) for x in range(0, len(holes), 80)]
    window = max(windows, key=lambda each: np.nanstd(disparity[each][holes[each]]))
    image = np.stack([intensity[window], np.nan_to_num(disparity[window])], dtype=np.float32)
    unknown, rng = np.stack([np.zeros_like(removed[window]), removed[window]]), np.random.default_rng(0)
    with Workers() as workers:
        rows = {"Start": published_states(image, unknown, rng)[:, -1]}
        for channels, first in (("depth", 1), ("joint", 0)):
            options = Options(channels=channels, guided=False, burn_in=100, samples=50)
            means = chain_means(
                options.load_prior().experts, image[first:], unknown[first:], options, rng, workers.share
            )
            rows[f"{channels.title()} prior"] = np.where(unknown[1], means[:, -1], image[1])
    figure = Figure((12, 6), layout="constrained")
    grid = figure.subplots(3, 6, subplot_kw={"xticks": [], "yticks": []})
    for row, (label, chains) in zip(grid, rows.items(), strict=True):
        row[0].set_ylabel(label)
        last = {"intensity": image[0]} if label == "Start" else {"median of the five": np.median(chains, axis=0)}
        for axes, (name, picture) in zip(row, (dict(zip(PUBLISHED, chains, strict=True)) | last).items(), strict=True):
            axes.imshow(picture, "gray", vmin=0, vmax=255)
            axes.set_title(name)
    figure.savefig(path, dpi=80)
