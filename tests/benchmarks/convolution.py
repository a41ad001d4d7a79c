"""Convolutional sparse coding beside SPORCO: learning filters, and coding one picture.

python -m tests.benchmarks.convolution [--quick] [--one-thread] [PICTURE...]

The last two pictures are held out. Every cost is worked out in plain NumPy. A set of filters is
scored by codes that our coder finds, and a bound from duality shows that no others cost less.
Both sides were tuned on Olshausen's ten scenes, which are not among the default pictures.
"""

import argparse
import time

import numpy as np
import sporco.fft
from PIL import Image
from sporco.admm.cbpdn import ConvBPDN
from sporco.dictlrn.onlinecdl import OnlineConvBPDNDictLearn

import ufldl_core
from tests import corpus
from tests import reference_convolution as reference
from tests.benchmarks.measuring import row
from ufldl_core.kernels.code_maps import EXACT, Effort, code_crops, code_picture
from ufldl_core.kernels.threads import cores
from ufldl_core.whitening import frequency_filter

PICTURES = "astronaut.png coffee.png motorcycle_left.png rocket.jpg chelsea.png camera.png"
SIDE, FILTERS, SPARSITY = 8, 64, 0.8  # the preset's
UNIT = 0.25  # SPORCO gets pictures at the scale of its own examples, where its λ is 0.1
LEARNING = {"crop": 48, "eta_a": 500, "eta_b": 40, "inner": 12, "rho": 10.0}
CODING = {"rho": 7.0, "RelaxParam": 1.8, "AutoRho": {"Enabled": False}}


def read(path):
    """Filtered, without the border that the filter spoils, and at a variance of 0.1."""
    with Image.open(path) as file:
        picture = frequency_filter(np.array(file.convert("L"), np.float32)[..., None])[4:-4, 4:-4]
    return picture * np.sqrt(0.1 / picture.var())


def middle(picture, side):
    top, left = (max(0, (length - side) // 2) for length in picture.shape[:2])
    return picture[top : top + side, left : left + side]


def score(filters, pictures, measure=reference.cost, effort=EXACT):
    """The cost for a patch's worth of pixels."""
    filters, total = filters / np.sqrt(np.sum(filters**2, (1, 2, 3), keepdims=True)), 0
    for picture in pictures:
        with cores():
            codes = code_crops(filters, picture[None], SPARSITY, effort).codes
        maps = reference.to_maps(codes, picture.shape, len(filters))
        total += measure(filters, maps, picture, SPARSITY) * SIDE**2 / picture.size
    return total / len(pictures)


def our_steps(pictures, threads):
    """The preset as shipped, until it stops. Its λ allows for the gain that it gives the data."""
    values = {"preset": "convolutional", "whitening": "none", "threads": threads}
    gain = ufldl_core.start(pictures, **values).step().whitening.gain
    training = ufldl_core.start(pictures, sparsity=SPARSITY * gain, **values)
    yield None
    while not training.run.stop_reason:
        yield training.step().weight_tiles


def their_steps(pictures, crop, eta_a, eta_b, inner, rho):
    """SPORCO's online learner, which beats its batch ones several times over."""
    random = np.random.default_rng(0)
    coding = CODING | {"rho": rho, "MaxMainIter": inner, "FastSolve": True}
    options = {"eta_a": eta_a, "eta_b": eta_b, "DataType": np.float32, "CBPDN": coding}
    learner = OnlineConvBPDNDictLearn(
        random.standard_normal((SIDE, SIDE, FILTERS), np.float32),
        UNIT * SPARSITY / 2,
        OnlineConvBPDNDictLearn.Options(options),
        dimK=0,
    )
    chances = np.array([each.size for each in pictures]) / sum(each.size for each in pictures)
    while True:  # The first step plans the FFTs, and is not timed.
        picture = pictures[random.choice(len(pictures), p=chances)]
        top, left = (random.integers(length - crop + 1) for length in picture.shape[:2])
        learner.solve(UNIT * picture[top : top + crop, left : left + crop, 0])
        yield np.moveaxis(learner.getdict().reshape(SIDE, SIDE, FILTERS, 1), 2, 0).copy()


def follow(steps, clock, limit):
    """(seconds, result) after each step but the first, which warms up."""
    next(steps)
    seconds, started = 0.0, clock()
    for result in steps:
        seconds += clock() - started
        yield seconds, result
        if seconds >= limit:
            return
        started = clock()


def race_learning(pictures, held_out, clock, threads, limit):
    theirs = list(follow(their_steps(pictures, **LEARNING), clock, limit))
    ours = list(follow(our_steps(pictures, threads), clock, limit))
    row("SPORCO's seconds", "held-out cost", "our seconds", "ratio")
    row(*"----")
    curve = ((seconds, score(filters, held_out)) for seconds, filters in ours)
    seconds, cost, target = 0.0, np.inf, np.inf
    for share in (1 / 8, 1 / 4, 1 / 2, 1):
        spent, filters = theirs[int(share * len(theirs)) - 1]
        target = min(target, score(filters, held_out))
        while cost > target:
            seconds, cost = next(curve, (np.inf, 0))
        row(f"{spent:.1f}", f"{target:.4f}", f"{seconds:.2f}", f"{spent / seconds:.0f}x")
    seconds, learned = ours[-1]
    bound = score(filters, held_out, reference.lower_bound, Effort(0, 100))
    print(f"\nOurs stops after {seconds:.1f} s at {score(learned, held_out):.4f}.", end=" ")
    print(f"No codes bring SPORCO's last filters below {bound:.4f}.\n")
    return learned


def their_codes(filters, picture, options=CODING):
    """ADMM's sparse iterate, two iterations at a time."""
    options = ConvBPDN.Options(options | {"MaxMainIter": 2, "FastSolve": True})
    bank = np.moveaxis(filters[..., 0], 0, 2).astype(np.float32)
    framed = UNIT * reference.frame(picture, SIDE)[..., 0]
    ConvBPDN(bank, framed, UNIT * SPARSITY / 2, options, dimK=0).solve()
    yield None
    solver = ConvBPDN(bank, framed, UNIT * SPARSITY / 2, options, dimK=0)
    while True:
        yield solver.solve()


def race_coding(filters, picture, clock, threads, limit):
    def cost(maps):
        return reference.cost(filters, maps, picture, SPARSITY)

    ours = []
    with cores(threads):
        for effort in (Effort(0, 100), *(Effort(0.3**n, 100) for n in range(1, 7)), EXACT):
            started = clock()
            codes = code_picture(filters, picture, SPARSITY, effort)
            ours.append((clock() - started, cost(reference.to_maps(codes, picture.shape, FILTERS))))
    least = ours[0][1]
    theirs = (
        (seconds, cost(maps.squeeze().astype(float) / UNIT))
        for seconds, maps in follow(their_codes(filters, picture), clock, limit)
    )
    row(f"{picture.shape[0]} x {picture.shape[1]}, within", "SPORCO's seconds", "ours", "ratio")
    row(*"----")
    for excess in (0.01, 0.001):
        spent, seconds = (
            next((seconds for seconds, value in each if value <= least * (1 + excess)), np.inf)
            for each in (theirs, ours[1:])
        )
        row(f"{excess:.1%}", f"{spent:.2f}", f"{seconds:.3f}", f"{spent / seconds:.0f}x")
    seconds, value = ours[-1]
    print(f"\nOur encoder as shipped takes {seconds:.3f} s, to within {value / least - 1:.3%}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="*")
    parser.add_argument("--quick", action="store_true", help="under a minute")
    parser.add_argument("--one-thread", action="store_true", help="and processor time")
    arguments = parser.parse_args()
    paths = arguments.pictures or [corpus.SHIPPED / name for name in PICTURES.split()]
    *pictures, other, last = map(read, paths)
    clock, threads = (time.process_time, 1) if arguments.one_thread else (time.perf_counter, None)
    sporco.fft.pyfftw_threads = threads or sporco.fft.pyfftw_threads
    limit, side = (20, 256) if arguments.quick else (120, 512)
    held_out = [middle(each, side // 2 + 64 - SIDE + 1) for each in (other, last)]
    filters = race_learning(pictures, held_out, clock, threads, limit)
    race_coding(filters, middle(last, side - SIDE + 1), clock, threads, limit)


if __name__ == "__main__":
    main()
