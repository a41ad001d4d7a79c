"""Damaged input gives patches or a refusal. Set FUZZ_ROUNDS for a longer search."""

import os

import numpy as np
import pytest

from tests.core.data.scenes import sampled, scenes
from tests.core.data.test_array_formats import idx, octave_matrix
from ufldl_core.errors import UfldlError

PATCHES = scenes(12, 4, 4)
ROWS = PATCHES.reshape(12, 16)
CELL = "# name: c\n# type: cell\n# rows: 1\n# columns: 2\n"
SEEDS = {
    "a.csv": "label," + "p," * 15 + "p\n" + "".join(f"1,{','.join(map(str, r))}\n" for r in ROWS),
    "b.csv": "".join(";".join(f"{value},5" for value in row) + ";cat\r\n" for row in ROWS),
    "a.txt": "".join(" ".join(map(str, row / 8)) + "\n" for row in ROWS),
    "a.mat": CELL + octave_matrix("e", ROWS) + octave_matrix("e", PATCHES),
    "a-idx3-ubyte": idx(PATCHES),
    "a.bin": b"\1" + scenes(1, 32, 32, 3).tobytes(),
    "a.ppm": b"P6 4 12 1000\n" + scenes(1, 12, 4, 3).astype(">u2").tobytes(),
}
TOKENS = [*(bytes([byte]) for byte in b'\n\r\t ,;."#-e\0\xff'), b"9" * 30, b"nan", b"1e999", b""]
# What a slip in this package, and not a judgement on the file, would raise.
SLIPS = (AttributeError, IndexError, StopIteration, TypeError, ZeroDivisionError, Warning)


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 5)):
        start = int(len(content) * rng.random() ** 2)
        length = rng.choice([0, 1, 1, 3, 40, len(content)])
        content[start : start + length] = TOKENS[rng.integers(len(TOKENS))]
    return content


@pytest.mark.parametrize("name", SEEDS)
def test_damage_gives_patches_or_a_refusal(tmp_path, name):
    rng = np.random.default_rng(0)
    seed = SEEDS[name].encode() if isinstance(SEEDS[name], str) else SEEDS[name]
    outcomes = set()
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", "100"))):
        (tmp_path / name).write_bytes(damaged(seed, rng))
        try:
            patches = sampled(tmp_path / name).patches
        except UfldlError as refusal:
            if isinstance(refusal.__cause__, SLIPS):
                raise
            outcomes.add("refused")
        else:
            assert np.isfinite(patches).all()
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
