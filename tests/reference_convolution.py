"""Convolutional sparse coding's cost in plain NumPy, and pictures with planted filters."""

import numpy as np


def to_maps(codes, size, count):
    """(H, W, k) from a list of codes."""
    maps = np.zeros((*size[:2], count))
    np.add.at(maps, (codes["y"], codes["x"], codes["feature"]), codes["value"])
    return maps


def frame(picture, side):
    """The picture amid the zeros that its filters can reach."""
    return np.pad(picture, [((side - 1) // 2, side // 2)] * 2 + [(0, 0)])


def _spectra(filters, size):
    return np.fft.rfft2(filters.astype(float), size, axes=(1, 2))


def residual(filters, maps, picture):
    """What the maps leave of the framed picture. Maps as large as the frame wrap round."""
    framed = frame(picture, filters.shape[1])
    size = framed.shape[:2]
    spectrum = np.einsum("yxk,kyxc->yxc", np.fft.rfft2(maps, size, (0, 1)), _spectra(filters, size))
    return framed - np.fft.irfft2(spectrum, size, (0, 1))


def correlations(filters, left):
    """(H, W, k): each filter's dot product with a framed residual, at each code's place."""
    size, reach = left.shape[:2], filters.shape[1] - 1
    spectrum = np.fft.rfft2(left, axes=(0, 1))
    every = np.einsum("yxc,kyxc->yxk", spectrum, _spectra(filters, size).conj())
    return np.fft.irfft2(every, size, (0, 1))[:-reach, :-reach]


def cost(filters, maps, picture, sparsity):
    return np.sum(residual(filters, maps, picture) ** 2) + sparsity * np.abs(maps).sum()


def lower_bound(filters, maps, picture, sparsity):
    """By duality, no codes cost less. It meets the cost as `maps` reach the minimum."""
    left = residual(filters, maps, picture)
    left *= min(1, sparsity / 2 / np.abs(correlations(filters, left)).max())
    return 2 * np.vdot(left, frame(picture, filters.shape[1])) - np.sum(left**2)


def likeness(first, second):
    """(j, k): the largest |cos| of each two filters, over all shifts."""
    size = [2 * first.shape[1]] * 2
    a, b = (
        _spectra(each / np.sqrt(np.sum(each**2, axis=(1, 2, 3), keepdims=True)), size)
        for each in (first, second)
    )
    return np.abs(np.fft.irfft2(np.einsum("jyxc,kyxc->jkyx", a, b.conj()), size)).max(axis=(2, 3))


def planted(filters, count, side, density, random, noise=0.01):
    """Pictures (count, side, side, c) with each filter at the share `density` of the pixels."""
    shape, empty = (side, side, len(filters)), np.zeros((side, side, filters.shape[3]))
    maps = [random.laplace(size=shape) * (random.random(shape) < density) for _ in range(count)]
    pictures = np.array([-residual(filters, each, empty)[:side, :side] for each in maps])
    return pictures + noise * random.standard_normal(pictures.shape)
