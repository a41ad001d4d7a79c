"""Vector instructions on a filter's window of a canvas, for `convolution`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8  # a window is read in pieces of so many values; a filter's rows are padded to match
_FLOAT = ir.FloatType()
_PIECE = ir.VectorType(_FLOAT, LANES)
_FAST = ("contract", "reassoc")


def _over_window(emit: Callable[..., Any]) -> Any:
    """f(canvas, address, pieces, rows, row, factor) runs `emit` on a window and `rows[row]`.

    LLVM leaves loops as short as a filter's side unvectorised, so the vectors are spelled out.
    `pieces` are the offsets from the address. What `emit` returns is summed.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        canvas, pieces, rows = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (0, 2, 3)
        )
        window = builder.gep(canvas.data, [arguments[1]])
        own = builder.bitcast(rows.data, _PIECE.as_pointer())
        own = builder.gep(own, [builder.mul(arguments[4], pieces.nitems)])
        factor, lane = _PIECE(None), ir.IntType(32)
        for n in range(LANES):
            factor = builder.insert_element(factor, arguments[5], lane(n))
        total = cgutils.alloca_once_value(builder, _PIECE(None))
        with cgutils.for_range(builder, pieces.nitems) as loop:
            piece = builder.gep(window, [builder.load(builder.gep(pieces.data, [loop.index]))])
            piece = builder.bitcast(piece, _PIECE.as_pointer())
            if term := emit(builder, piece, builder.gep(own, [loop.index]), factor):
                builder.store(builder.fadd(builder.load(total), term, flags=_FAST), total)
        kind, name = ir.FunctionType(_FLOAT, [_FLOAT, _PIECE]), "llvm.vector.reduce.fadd.v8f32"
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add_up, [_FLOAT(-0.0), builder.load(total)], fastmath=_FAST)

    def typed(_: Any, canvas: Any, at: Any, pieces: Any, rows: Any, row: Any, factor: Any) -> Any:
        kinds = canvas, types.intp, pieces, rows, types.intp, types.float32
        return types.float32(*kinds), generate

    return intrinsic(typed)


@_over_window
def correlate(builder: Any, piece: Any, own: Any, _: Any) -> Any:
    """The window's dot product with the row."""
    return builder.fmul(builder.load(piece, align=4), builder.load(own, align=4), flags=_FAST)


@_over_window
def subtract(builder: Any, piece: Any, own: Any, factor: Any) -> None:
    """Take `factor` times the row from the window."""
    scaled = builder.fmul(builder.load(own, align=4), factor, flags=_FAST)
    builder.store(builder.fsub(builder.load(piece, align=4), scaled, flags=_FAST), piece, align=4)


@_over_window
def copy_out(builder: Any, piece: Any, own: Any, _: Any) -> None:
    """Copy the window into the row."""
    builder.store(builder.load(piece, align=4), own, align=4)
