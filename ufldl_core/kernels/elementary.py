"""log and exp in plain arithmetic, which a loop can vectorise as it cannot the C library's."""

import math

import numpy as np

from ufldl_core.kernels.compiler import serial

_LN2 = math.log(2)
_ROOT_HALF_BITS = np.float64(0.5**0.5).view(np.int64)
_ATANH_SERIES = tuple(2 / power for power in range(17, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))


@serial
def log(value: float) -> float:
    """Of a positive, finite value, to about 1e-15."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # from √½ to √2
    z, total = (mantissa - 1) / (mantissa + 1), 0.0
    for coefficient in _ATANH_SERIES:
        total = total * z * z + coefficient
    return z * total + exponent * _LN2


@serial
def exp(value: float) -> float:
    """To about 1e-14, for a value that is held within ±700."""
    value = min(max(np.float64(value), -700.0), 700.0)
    exponent = np.floor(value / _LN2 + 0.5)
    rest, total = value - exponent * _LN2, 0.0
    for coefficient in _EXP_SERIES:
        total = total * rest + coefficient
    return total * np.int64((np.int64(exponent) + 1023) << 52).view(np.float64)
