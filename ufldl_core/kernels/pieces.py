"""Functions that are compiled only as parts of a kernel.

Numba optimises each callee and makes machine code of it, and then does both again in every caller.
A piece is left as it was lowered, and meets the optimiser once, inside the kernel.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import compile_internal
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.extending import lower_builtin, type_callable


class _Unfinished(JITCodeLibrary):
    """Code to be linked, and never run by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def compile_piece(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Numba's record of `function` for these types, with the options of the calling kernel."""
    flags = ConfigStack().top().copy()
    flags.no_compile = flags.no_cpython_wrapper = True
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _Unfinished(target.codegen(), function.__name__)
    return compile_internal(typing, target, library, function, arguments, None, flags, {})


def register_piece(function: Callable[..., Any]) -> None:
    """Let compiled code call `function`, with positional arguments."""

    @wraps(function)
    def find_signature(*arguments: Any) -> Any:
        return compile_piece(function, tuple(map(types.unliteral, arguments))).signature

    def emit_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        piece = compile_piece(function, signature.args)
        context.add_linking_libs([piece.library])
        return context.call_internal(builder, piece.fndesc, signature, values)

    type_callable(function)(lambda _: find_signature)
    lower_builtin(function, types.VarArg(types.Any))(emit_call)
