"""How the inner loops are compiled. They allocate nothing, so they run without reference counts or the GIL.

Left to itself, numba optimises every function and makes machine code of it, once for each mix of integer types
that it is called with, and again inside each caller. Here only the entries get that work, and only once.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numpy as np
from numba import typeof, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])
Table = Any  # a NumPy array, mostly of records, whose fields compiled code reads as attributes
Number = TypeVar("Number", int, float)

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


class _Optimised(JITCodeLibrary):
    """A numba library that runs one light optimisation over its whole module, and none over single functions."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(opt=2, loop_vectorize=False, slp_vectorize=False)
        passes.run(self._final_module, builder)


class _OnlyLinked(_Optimised):
    """A numba library that stays LLVM IR, to be linked into its callers."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """There is no machine code to hand Python objects to."""
        return SimpleNamespace(set_env=lambda *_: None)


class _Compiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        library = _OnlyLinked if self.state.flags.no_cpython_wrapper else _Optimised
        self.state.library = library(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _Dispatcher(CPUDispatcher):
    """Widens integer and float arguments to 64 bits, so that each function is compiled only once."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        return super().get_call_template(tuple(_widest(types.unliteral(type)) for type in args), keywords)


def _widest(type: Any) -> Any:
    if isinstance(type, types.Integer):
        return types.int64
    return types.float64 if isinstance(type, types.Float) else type


def _dispatcher(function: Function, **options: bool) -> Function:
    return cast(Function, _Dispatcher(function, targetoptions=_OPTIONS | options, pipeline_class=_Compiler))


def entry(function: Function) -> Function:
    """Compile a function that Python calls through numba."""
    return _dispatcher(function)


def compiled(function: Function) -> Function:
    """Compile a function that only compiled code calls, or that goes into an object file."""
    return _dispatcher(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """Compile a function that only compiled code calls, and inline it there."""
    return _dispatcher(function, no_cpython_wrapper=True, forceinline=True)


def object_code(examples: Mapping[Any, Sequence[object]], machine: Any) -> bytes:
    """Make an object file of `compiled` functions, each under its own name and for the types of its arguments."""
    whole = llvm.parse_assembly("")
    whole.triple, whole.data_layout = machine.triple, str(machine.target_data)
    names = {}
    for function, arguments in examples.items():
        signature = tuple(map(typeof, arguments))
        function.compile(signature)
        result = function.overloads[signature]
        whole.link_in(llvm.parse_assembly(result.library.get_llvm_str()))
        names[result.fndesc.mangled_name] = function.__name__
    for each in whole.functions:
        if each.name in names:
            each.name = names[each.name]
        elif not each.is_declaration:
            each.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(whole, builder)
    return bytes(machine.emit_object(whole))


@inlined
def lesser(a: Number, b: Number) -> Number:
    """Give the lesser of two numbers. numba's own `min` and `max` take a second to compile."""
    return b if b < a else a


@inlined
def greater(a: Number, b: Number) -> Number:
    return b if b > a else a


@inlined
def uniform(run: Table) -> float:
    """Draw a number between 0 and 1 from a 64-bit linear congruential generator.

    Each run keeps its own state, so threads do not disturb each other.
    """
    run.random = run.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    number: float = (np.int64(run.random >> np.uint64(32)) + 0.5) / 2.0**32
    return number


@inlined
def below(run: Table, limit: int) -> int:
    """Draw a whole number from 0 up to, but not including, the limit."""
    return int(uniform(run) * limit)
