import os
from contextlib import suppress

import pytest

# The strictest layer: it aborts if two threads ever launch kernels at once.
os.environ.setdefault("NUMBA_THREADING_LAYER", "workqueue")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture
def symlink():
    """`symlink(link, target)`, which skips the test where the system makes none."""

    def make(link, target):
        with suppress(OSError):
            link.symlink_to(target)
        if not link.is_symlink():
            pytest.skip("Windows makes symbolic links only in Developer Mode, and Wine never.")

    return make
