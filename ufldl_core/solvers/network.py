"""An autoencoder's parameters, its inputs and its penalty."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ufldl_core import kernels
from ufldl_core.whitening import Whitening

REACH = 0.4  # of a squashed input from its middle: the exercise's [0.1, 0.9]


class Network(NamedTuple):
    """h = σ(weights · x + hidden_bias), and the output is h · decoder + output_bias.

    x is centred. Only the weights are in whitened space, as a squashed output is one of pixels.
    """

    weights: np.ndarray  # (k, n)
    hidden_bias: np.ndarray  # (k,)
    decoder: np.ndarray  # (k, p)
    output_bias: np.ndarray  # (p,)

    @classmethod
    def of(cls, state: Mapping[str, Any], whitening: Whitening, level: float) -> Self:
        """From a solver's state. Lone weights are tied to the decoder, and rest at `level`."""
        if len(state.get("decoder", ())):
            return cls(*(state[name] for name in cls._fields))
        weights = state["weights"]
        decoder = whitening.to_pixels(weights)
        rest = np.full(len(weights), np.log(level / (1 - level)))
        return cls(weights, rest, decoder, -level * decoder.sum(axis=0))


def inputs(white: np.ndarray, whitening: Whitening, squashed: bool) -> np.ndarray:
    """What the network is to rebuild: (m, p) at pixel positions, and cut off if `squashed`."""
    pixels = white if whitening.in_pixels else kernels.products.product(white, whitening.rotation)
    return pixels.clip(-REACH, REACH) if squashed else pixels


def divergence(level: float, activations: np.ndarray) -> tuple[float, np.ndarray]:
    """Σ_j KL(ρ ‖ ρ̂_j) for ρ = `level`, and its slope in each mean activation ρ̂_j."""
    held = np.minimum(np.maximum(activations, 1e-12), 1 - 1e-7)  # Sigmoids round to 0 and 1.
    on, off = level / held, (1 - level) / (1 - held)
    return float((level * np.log(on) + (1 - level) * np.log(off)).sum()), off - on


def sigmoid(drives: np.ndarray) -> np.ndarray:
    """σ, in place."""
    from scipy.special import expit

    return expit(drives, out=drives)
