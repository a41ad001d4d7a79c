"""All Numba code, and the thread policy.

Importing Numba takes longer than the window or `--help` may. So other packages import only this
one, and a module is loaded when it is first used: `kernels.products.product(a, b)`.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ufldl_core.kernels import adam as adam
    from ufldl_core.kernels import atom_update as atom_update
    from ufldl_core.kernels import autoencoding as autoencoding
    from ufldl_core.kernels import coding as coding
    from ufldl_core.kernels import compiler as compiler
    from ufldl_core.kernels import convolution as convolution
    from ufldl_core.kernels import gabor as gabor
    from ufldl_core.kernels import ksvd as ksvd
    from ufldl_core.kernels import margins as margins
    from ufldl_core.kernels import moments as moments
    from ufldl_core.kernels import nonnegative as nonnegative
    from ufldl_core.kernels import overlap as overlap
    from ufldl_core.kernels import penalty as penalty
    from ufldl_core.kernels import pooling as pooling
    from ufldl_core.kernels import products as products
    from ufldl_core.kernels import pursuit as pursuit
    from ufldl_core.kernels import responses as responses
    from ufldl_core.kernels import similar as similar
    from ufldl_core.kernels import smooth_codes as smooth_codes
    from ufldl_core.kernels import sums as sums
    from ufldl_core.kernels import threads as threads
    from ufldl_core.kernels import windows as windows


def __getattr__(name: str) -> ModuleType:
    if not find_spec(f"{__name__}.{name}"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
