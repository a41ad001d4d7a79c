"""Backpropagation through one hidden layer of sigmoids, in a single pass over the patches.

The penalty's slope depends on the mean activations, which are known only afterwards. So their
gradient is summed beside the error's, and the caller weighs it in.
"""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.arrays import dot, empty
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.chunks import add_product, chunks_of, gather
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.elementary import exp
from ufldl_core.kernels.lanes import prange
from ufldl_core.kernels.sums import sum_over_lanes

_CHUNK = 256


class Backpropagated(NamedTuple):
    """Means over a batch. The first axis of `encoder` and `hidden_bias` is (error, activation)."""

    error: float  # ½‖output - x‖²
    activations: np.ndarray  # (k,)
    encoder: np.ndarray  # (2, k, p): the gradients of the error, and of each unit's activation
    hidden_bias: np.ndarray  # (2, k)
    decoder: np.ndarray  # (k, p): the error's
    output_bias: np.ndarray  # (p,)


@serial
def _activate(
    drives: np.ndarray,
    bias: np.ndarray,
    level: float,
    sample_weight: np.ndarray,
    slopes: np.ndarray,
    activations: np.ndarray,
) -> None:
    """Turn `drives` (k, chunk) into activations less `level`, and fill in their `slopes`."""
    real = drives.dtype.type
    for j in range(len(drives)):
        total, own = real(0), bias[j]
        for i in range(len(sample_weight)):
            hidden = real(1) / (real(1) + real(exp(-drives[j, i] - own)))
            drives[j, i], slopes[j, i] = hidden - level, hidden * (real(1) - hidden)
            total += sample_weight[i] * hidden
        activations[j] += total


@serial
def _compare(
    outputs: np.ndarray,
    bias: np.ndarray,
    squashed: bool,
    chunk: np.ndarray,
    sample_weight: np.ndarray,
    bias_gradient: np.ndarray,
) -> float:
    """Turn `outputs` (chunk, p) into the error's weighted gradient in them, and sum the error."""
    real, total = outputs.dtype.type, 0.0
    for i in range(len(chunk)):
        energy, weight = real(0), sample_weight[i]
        for pixel in range(len(bias)):
            output, slope = outputs[i, pixel] + bias[pixel], weight
            if squashed:
                output = real(1) / (real(1) + real(exp(-output))) - real(0.5)
                slope *= real(0.25) - output * output
            error = output - chunk[i, pixel]
            energy += error * error
            outputs[i, pixel] = error * slope
        for pixel in range(len(bias)):
            bias_gradient[pixel] += outputs[i, pixel]
        total += weight * energy
    return total / 2


@serial
def _chain(pulls: np.ndarray, sample_weight: np.ndarray, bias_gradients: np.ndarray) -> None:
    """From the error's gradient in h above the slopes of h, to both gradients in the drives."""
    real, units = pulls.dtype.type, len(pulls) // 2
    for j in range(units):
        errors, slopes = pulls[j], pulls[units + j]
        of_error = of_activation = real(0)
        for i in range(len(errors)):
            errors[i] = value = errors[i] * slopes[i]
            of_error += value
        for i in range(len(slopes)):
            slopes[i] = value = sample_weight[i] * slopes[i]
            of_activation += value
        bias_gradients[j] += of_error
        bias_gradients[units + j] += of_activation


@parallel
def _pass(
    patches: np.ndarray,
    rows: np.ndarray,
    sample_weight: np.ndarray,
    encoder: np.ndarray,
    hidden_bias: np.ndarray,
    decoder: np.ndarray,
    output_bias: np.ndarray,
    level: float,
    squashed: bool,
    errors: np.ndarray,
    activations: np.ndarray,
    encoder_gradients: np.ndarray,
    hidden_bias_gradients: np.ndarray,
    decoder_gradients: np.ndarray,
    output_bias_gradients: np.ndarray,
) -> None:
    units = len(encoder)
    for lane in prange(len(errors)):
        for start, stop in chunks_of(lane, len(errors), len(rows), _CHUNK):
            chunk, weights = gather(patches, rows[start:stop]), sample_weight[start:stop]
            hidden = dot(encoder, chunk.T)
            pulls = empty((2 * units, len(chunk)), chunk.dtype)
            _activate(hidden, hidden_bias, level, weights, pulls[units:], activations[lane])
            outputs = dot(hidden.T, decoder)
            errors[lane, 0] += _compare(
                outputs, output_bias, squashed, chunk, weights, output_bias_gradients[lane]
            )
            add_product(decoder_gradients[lane], hidden, outputs)
            dot(decoder, outputs.T, pulls[:units])
            _chain(pulls, weights, hidden_bias_gradients[lane])
            add_product(encoder_gradients[lane], pulls, chunk)


def backpropagate(
    layers: tuple[np.ndarray, ...], batch: Batch, *, level: float, squashed: bool
) -> Backpropagated:
    """Of h = σ(W x + b) and the output (h - `level`) V + c, for `layers` W, b, V and c.

    If `squashed`, the output goes through σ - ½. All is in the precision of the patches.
    """
    (units, pixels), dtype = layers[0].shape, batch.patches.dtype

    def launch(block: slice, *sums: np.ndarray) -> None:
        rows, sample_weight = batch.rows[block], batch.sample_weight[block]
        _pass(batch.patches, rows, sample_weight, *layers, dtype.type(level), squashed, *sums)

    shapes = [(2 * units, pixels), 2 * units, (units, pixels), pixels]
    like = [np.empty(1), np.empty(units), *(np.empty(shape, dtype) for shape in shapes)]
    error, activations, encoder, bias, *of_decoder = sum_over_lanes(
        launch, batch, like, least=_CHUNK, flops_per_patch=12 * units * pixels
    )
    return Backpropagated(
        error.item(), activations, encoder.reshape(2, units, -1), bias.reshape(2, -1), *of_decoder
    )
