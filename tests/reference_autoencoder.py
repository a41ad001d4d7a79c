"""The autoencoder exercises in plain NumPy, on `optTheta` and in the precision of the inputs."""

import numpy as np


def _sigmoid(drives):
    """In place, by tanh, which is NumPy's quickest way."""
    drives *= 0.5
    np.tanh(drives, out=drives)
    drives *= 0.5
    drives += 0.5
    return drives


def _unpack(theta, inputs):
    """W₁ᵀ, W₂ᵀ, b₁ and b₂, which is how column-major matrices read in rows."""
    pixels = inputs.shape[1]
    units = (len(theta) - pixels) // (2 * pixels + 1)
    ends = np.cumsum([units * pixels, units * pixels, units])
    first, second, *biases = np.split(theta.astype(inputs.dtype), ends)
    return first.reshape(pixels, units), second.reshape(units, pixels), *biases


def exercise_start(units, pixels, seed=0):
    reach = (6 / (units + pixels + 1)) ** 0.5
    weights = np.random.default_rng(seed).uniform(-reach, reach, 2 * units * pixels)
    return np.concatenate([weights, np.zeros(units + pixels)])


def feed_forward(theta, inputs):
    first, _, bias, _ = _unpack(theta, inputs)
    return _sigmoid(inputs @ first + bias)


def exercise_cost(theta, inputs, level, decay, sparsity, linear):
    """The cost and its gradient, for `inputs` in rows."""
    first, second, _, offset = _unpack(theta, inputs)
    hidden, count = feed_forward(theta, inputs), len(inputs)
    mean = np.full(count, 1 / count, inputs.dtype)
    outputs = hidden @ second
    outputs += offset
    errors = (outputs if linear else _sigmoid(outputs)) - inputs
    active = (mean @ hidden).astype(float).clip(1e-12, 1 - 1e-7)
    on, off = level / active, (1 - level) / (1 - active)
    cost = np.einsum("ij,ij->i", errors, errors).mean(dtype=float) / 2
    cost += decay / 2 * np.sum(theta[: 2 * first.size].astype(float) ** 2)
    cost += sparsity * np.sum(level * np.log(on) + (1 - level) * np.log(off))
    if not linear:
        errors *= outputs * (1 - outputs)
    back = errors @ second.T
    back += (sparsity * (off - on)).astype(inputs.dtype)
    of_second = hidden.T @ errors / count + decay * second
    back *= hidden
    back *= np.subtract(1, hidden, out=hidden)
    of_first = inputs.T @ back / count + decay * first
    gradient = [of_first.ravel(), of_second.ravel(), mean @ back, mean @ errors]
    return cost, np.concatenate(gradient, dtype=float)
