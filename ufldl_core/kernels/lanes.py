"""How a kernel runs on many threads, in the manner of an OpenMP parallel region.

Every thread of Numba's pool runs the whole kernel, and its one `prange` loop hands each lane to
whichever thread asks first. Numba's own `prange` deals lanes out in advance, and takes twice
as long to compile.
"""

import ctypes
import threading
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.callconv import RETCODE_OK, excinfo_ptr_t
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ufldl_core.kernels.pieces import compile_piece

_INTEGER, _POINTER = ir.IntType(64), ir.IntType(8).as_pointer()

# One counter serves all kernels, so they take turns. The workqueue layer needs that too.
launching = threading.RLock()
_next_lane = ctypes.c_int64()
binding.add_symbol("ufldl_next_lane", ctypes.addressof(_next_lane))


def prange(count: int) -> Iterable[int]:
    """Those of `count` lanes that fall to this thread. A kernel has one such loop."""
    return range(count)


class _Lanes(types.SimpleIteratorType):
    """What `prange` is in compiled code. Its value is the count."""


_LANES = _Lanes("lanes", types.int64)
register_model(_Lanes)(lambda manager, kind: models.IntegerModel(manager, types.int64))
type_callable(prange)(lambda _: lambda count: _LANES(types.int64))
lower_builtin(prange, types.int64)(lambda context, builder, signature, values: values[0])


def _counter(module: Any) -> Any:
    name = "ufldl_next_lane"
    return module.globals.get(name) or ir.GlobalVariable(module, _INTEGER, name)


@lower_builtin("iternext", _Lanes)
@iternext_impl(RefType.UNTRACKED)
def _take_lane(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    lane = builder.atomic_rmw("add", _counter(builder.module), _INTEGER(1), "monotonic")
    builder.assume(builder.icmp_signed(">=", lane, _INTEGER(0)))
    result.set_valid(builder.icmp_signed("<", lane, values[0]))
    result.yield_(lane)


def _borrowed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """`value`, with arrays that count no references: the threads would fight over the counts."""
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = cgutils.get_null_value(array.meminfo.type)
        return array._getvalue()
    if isinstance(kind, types.Tuple | types.UniTuple | types.NamedTuple | types.NamedUniTuple):
        parts = zip(kind.types, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_borrowed(context, builder, *p) for p in parts])
    return value


def _emit_task(context: Any, module: Any, piece: Any, kind: Any, frame_type: Any) -> Any:
    """What each thread runs. Its last parameter points to the arguments, and room for an error."""
    task = ir.Function(module, ir.FunctionType(ir.VoidType(), [_POINTER] * 4), "task")
    task.linkage = "internal"
    builder = ir.IRBuilder(task.append_basic_block())
    frame = builder.bitcast(task.args[3], frame_type.as_pointer())
    arguments = _borrowed(context, builder, kind, builder.load(cgutils.gep(builder, frame, 0, 0)))
    status, _ = context.call_internal_no_propagate(
        builder, piece.fndesc, piece.signature, cgutils.unpack_tuple(builder, arguments)
    )
    with builder.if_then(status.is_error):
        builder.store(status.code, cgutils.gep(builder, frame, 0, 1))
        builder.store(status.excinfoptr, cgutils.gep(builder, frame, 0, 2))
    builder.ret_void()
    return task


def make_region(kernel: Callable[..., None]) -> Any:
    """`region(arguments)`, for compiled code: run `kernel` on each of the pool's threads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (arguments,), (kind,) = values, signature.args
        piece = compile_piece(kernel, tuple(kind))
        context.add_linking_libs([piece.library])
        no_error = [RETCODE_OK, excinfo_ptr_t(None)]
        contents = cgutils.make_anonymous_struct(builder, [arguments, *no_error])
        frame = cgutils.alloca_once_value(builder, contents)
        task = _emit_task(context, builder.module, piece, kind, contents.type)
        builder.store(_INTEGER(0), _counter(builder.module))
        count = ir.FunctionType(cgutils.int32_t, [])
        get_count = cgutils.get_or_insert_function(builder.module, count, "get_num_threads")
        threads = builder.sext(builder.call(get_count, []), _INTEGER)
        # The pool's entry, as for a ufunc with no arrays and one element for each thread.
        entry = ir.FunctionType(ir.VoidType(), [_POINTER] * 5 + [_INTEGER] * 3)
        shape, nothing = cgutils.alloca_once_value(builder, threads), _POINTER(None)
        pointers = [builder.bitcast(p, _POINTER) for p in (task, nothing, shape, nothing, frame)]
        builder.call(
            cgutils.get_or_insert_function(builder.module, entry, "numba_parallel_for"),
            [*pointers, _INTEGER(0), _INTEGER(0), threads],
        )
        code, exception = (builder.load(cgutils.gep(builder, frame, 0, at)) for at in (1, 2))
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", code, RETCODE_OK)):
            status = SimpleNamespace(code=code, excinfoptr=exception)
            context.call_conv.return_status_propagate(builder, status)

    return intrinsic(lambda _, arguments: (types.void(arguments), emit))
