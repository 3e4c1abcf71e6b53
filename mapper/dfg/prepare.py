"""The steps that if-conversion and the optimiser both start with."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from mapper.dfg.graph.carried import drop_carried_invariants
from mapper.dfg.graph.casts import drop_casts
from mapper.dfg.graph.phis import with_exclusive_phis
from mapper.dfg.if_conversion.headers import simplify_headers
from mapper.dfg.if_conversion.phis import drop_trivial_phis
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.ops import FALSE, Arg
from mapper.ir.types import I32
from mapper.ir.verifier import verified
from mapper.legalise.calls import refuse_unused_calls
from mapper.legalise.pointers import in_word_pointers
from mapper.legalise.units import in_single_precision
from mapper.machine.target import Target

Form = TypeVar("Form", Function, Graph)


def first_steps(function: Function, target: Target) -> Iterator[tuple[str, Function]]:
    """Give each step's name and its result."""
    for name, function in _common_steps(function, target):  # noqa: B020
        verified(name, _with_symbols(function))  # the signature gains its further symbols only in the last step
        yield name, function
    yield "target", verified("target", _with_symbols(target.prepare(function).without_dead_ops()))


def before_target(code: Function | Graph, target: Target) -> Function | Graph:
    """Give the code as the target's own preparation gets it."""
    if isinstance(code, Graph):
        return drop_carried_invariants(drop_casts(code))
    return dict(_common_steps(code, target))["phis"]


def prepared_function(function: Function, target: Target) -> Function:
    return dict(first_steps(function, target))["target"]


def prepared_graph(graph: Graph, target: Target) -> Graph:
    graph = _with_symbols(target.prepare(drop_carried_invariants(drop_casts(graph))))
    return with_exclusive_phis(graph) if target.phis_are_exclusive else graph


def _common_steps(function: Function, target: Target) -> Iterator[tuple[str, Function]]:
    """Run the steps that come before the target's own.

    Ops that do nothing are removed here, since they would hide from the target which values are indices.
    """
    refuse_unused_calls(function.by_id)
    function = function.rewritten(lambda op, _: FALSE if op.opcode == "assert" else None).without_dead_ops()
    function = in_word_pointers(function, has_wide_words=not target.word)
    yield "words", function
    function = in_single_precision(drop_casts(function))
    yield "casts", function
    function = simplify_headers(function)
    yield "headers", function
    yield "phis", drop_trivial_phis(function).without_dead_ops()


def _with_symbols(code: Form) -> Form:
    """If the code reads a further symbol, add one to its signature for each of its arguments.

    A further symbol is a second word of an argument: the high word of a wide integer, or a pointer's byte offset.
    """
    parameters = code.signature.parameters
    if all(x.index < len(parameters) for op in code.ops for x in op.operands if isinstance(x, Arg)):
        return code
    return replace(code, signature=replace(code.signature, parameters=parameters + (I32,) * len(parameters)))
