"""Allocation and matrix products for kernels, each of which compiles to a few instructions.

Numba's versions are layers of Python, compiled afresh for each mix of types: a third of the wait.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.typing.npydecl import parse_dtype, parse_shape
from numba.extending import get_cython_function_address, lower_builtin, type_callable

_CACHE_LINE = 64  # bytes; loads that straddle two cost a quarter more
_PRECISIONS = {types.float32: "s", types.float64: "d"}
_POINTER = ir.IntType(8).as_pointer()

for _name in ("sgemm", "dgemm", "dsyrk"):
    _address = get_cython_function_address("scipy.linalg.cython_blas", _name)
    binding.add_symbol(f"ufldl_{_name}", _address)


def zeros(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """`np.zeros`, starting on a cache line."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % _CACHE_LINE)


def empty(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Like `zeros`, but compiled code does not clear it."""
    return zeros(shape, dtype)


def dot(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The product of two contiguous matrices of one precision. Either may be transposed."""
    return np.dot(left, right, out)


def add_squares(total: np.ndarray, rows: np.ndarray) -> None:
    """The lower triangle of `total` += rowsᵀ rows, in float64: half the work of a `dot`."""
    total += np.tril(rows.T @ rows)


@type_callable(empty)
@type_callable(zeros)
def _type_allocation(_: Any) -> Any:
    return lambda shape, dtype: types.Array(parse_dtype(dtype), parse_shape(shape), "C")


def _allocate(context: Any, builder: Any, kind: Any, shape: list[Any]) -> Any:
    array = context.make_array(kind)(context, builder)
    item = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    strides = [cgutils.intp_t(item)]
    for length in reversed(shape):
        strides.insert(0, builder.mul(strides[0], length))
    memory = context.nrt.meminfo_alloc_aligned(builder, strides[0], _CACHE_LINE)
    data = builder.bitcast(context.nrt.meminfo_data(builder, memory), array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides[1:], itemsize=item, meminfo=memory
    )
    return array


def _emit_allocation(context: Any, builder: Any, signature: Any, values: Any, clear: bool) -> Any:
    lengths, kinds = values[:1], signature.args[:1]
    if isinstance(kinds[0], types.BaseTuple):
        lengths, kinds = cgutils.unpack_tuple(builder, values[0]), signature.args[0]
    shape = [context.cast(builder, *each, types.intp) for each in zip(lengths, kinds, strict=True)]
    array = _allocate(context, builder, signature.return_type, shape)
    if clear:
        cgutils.memset(builder, array.data, builder.mul(array.nitems, array.itemsize), 0)
    return array._getvalue()


lower_builtin(empty, types.Any, types.Any)(partial(_emit_allocation, clear=False))
lower_builtin(zeros, types.Any, types.Any)(partial(_emit_allocation, clear=True))


def _call_blas(builder: Any, name: str, arguments: list[Any]) -> None:
    """Fortran takes everything by reference: letters, 32-bit lengths and factors alike."""

    def address(value: Any) -> Any:
        if isinstance(value, str):
            value = cgutils.int8_t(ord(value))
        elif value.type == cgutils.intp_t:
            value = builder.trunc(value, cgutils.int32_t)
        if not value.type.is_pointer:
            value = cgutils.alloca_once_value(builder, value)
        return builder.bitcast(value, _POINTER)

    kind = ir.FunctionType(ir.VoidType(), [_POINTER] * len(arguments))
    routine = cgutils.get_or_insert_function(builder.module, kind, f"ufldl_{name}")
    builder.call(routine, [address(each) for each in arguments])


def _operand(builder: Any, matrix: Any, layout: str = "C") -> list[Any]:
    """Its data, and its leading dimension, which BLAS wants positive even if it is empty."""
    length = builder.extract_value(matrix.shape, 1 if layout == "C" else 0)
    is_zero = builder.icmp_signed("==", length, length.type(0))
    return [matrix.data, builder.select(is_zero, length.type(1), length)]


def _matrices(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    pairs = zip(signature.args, values, strict=True)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


def _require_shape(context: Any, builder: Any, matrix: Any, shape: list[Any]) -> None:
    for pair in zip(cgutils.unpack_tuple(builder, matrix.shape), shape, strict=True):
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", *pair)):
            context.call_conv.return_user_exc(builder, ValueError, ("The shapes do not match.",))


@type_callable(dot)
def _type_product(_: Any) -> Any:
    def find_result(left: Any, right: Any, out: Any = None) -> Any:
        result = types.Array(left.dtype, 2, "C")
        forms = {(each.dtype, each.ndim, each.is_contig) for each in (left, right)}
        return result if forms == {(left.dtype, 2, True)} and out in (None, result) else None

    return find_result


@lower_builtin(dot, types.VarArg(types.Array))
def _emit_product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, layouts = signature.return_type, [each.layout for each in signature.args]
    left, right, *given = _matrices(context, builder, signature, values)
    rows, inner = cgutils.unpack_tuple(builder, left.shape)
    columns = builder.extract_value(right.shape, 1)
    _require_shape(context, builder, right, [inner, columns])
    if given:
        _require_shape(context, builder, given[0], [rows, columns])
        context.nrt.incref(builder, kind, values[2])
    out = given[0] if given else _allocate(context, builder, kind, [rows, columns])
    # BLAS reads by columns, so it is asked for outᵀ = rightᵀ leftᵀ.
    turns = ["N" if layout == "C" else "T" for layout in (layouts[1], layouts[0])]
    factors = [*_operand(builder, right, layouts[1]), *_operand(builder, left, layouts[0])]
    one, zero = (context.get_constant(kind.dtype, value) for value in (1, 0))
    arguments = [*turns, columns, rows, inner, one, *factors, zero, *_operand(builder, out)]
    _call_blas(builder, f"{_PRECISIONS[kind.dtype]}gemm", arguments)
    return out._getvalue()


_DOUBLES = types.float64[:, ::1]
type_callable(add_squares)(lambda _: lambda total, rows: types.void(_DOUBLES, _DOUBLES))


@lower_builtin(add_squares, _DOUBLES, _DOUBLES)
def _emit_squares(context: Any, builder: Any, signature: Any, values: Any) -> None:
    total, rows = _matrices(context, builder, signature, values)
    count, width = cgutils.unpack_tuple(builder, rows.shape)
    _require_shape(context, builder, total, [width, width])
    one = context.get_constant(types.float64, 1)
    operands = [one, *_operand(builder, rows), one, *_operand(builder, total)]
    _call_blas(builder, "dsyrk", ["U", "N", width, count, *operands])
