"""Give a translated function the marks of its loaded pointers, of its structs' arrays and of `restrict`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from mapper.frontend.llvm.arrays.declarations import Declarations
from mapper.frontend.llvm.arrays.doubts import Guess, likely_arrays
from mapper.frontend.llvm.arrays.loaded import Places
from mapper.frontend.llvm.arrays.members import InMember, in_members
from mapper.frontend.llvm.arrays.restrict import kept_apart, restricted_members, restricted_parameters
from mapper.frontend.llvm.arrays.tracing import Tracer
from mapper.ir.cfg import Function
from mapper.ir.marks import array_name, in_array
from mapper.ir.ops import Const, Op, Operand
from mapper.ir.original import Global
from mapper.ir.rewrite import Builder, folded


def with_arrays_marked(
    function: Function,
    declarations: Declarations,
    tables: Sequence[Global],
    initial: Mapping[int, Const],
    head: str | None,
) -> Function:
    """`initial` has the pointers among the globals' first bytes, by their own addresses.

    `head` is the function's `define` line. It is None if only one loop of a function is mapped. One argument may then
    be a copy of another, so `restrict` promises nothing.
    """
    tracer = Tracer(function)
    variables = {array_name(op) for op in function.ops if op.opcode == "in_array"}
    restricted = set(restricted_parameters(head, declarations.interface)) if head else set()
    if not variables and not restricted and not any(tracer.load_of(op.ref) for op in function.ops):
        return function
    places = Places(tracer, declarations, tables, initial)
    guesses = likely_arrays(places)
    holders = {pointer: place.holder for pointer, place in places.loaded.items()}
    shared = {holder.name for x, holder in holders.items() if x not in guesses or guesses[x].array != holder.name}
    shared |= {guess.array for x, guess in guesses.items() if guess.array != holders[x].name}
    if head:
        restricted |= set(restricted_members({holders[pointer] for pointer in guesses})) - shared
        restricted |= variables - {""} - _into_local_arrays(tracer, places) - _into_used_arrays(function, tracer)
    function = _with_marks(function, guesses, in_members(function, places, shared))
    kept = kept_apart(function, restricted, [guess.array for guess in guesses.values()]) if restricted else frozenset()
    function = _without_idle_marks(function, variables - kept)
    return replace(function, signature=replace(function.signature, restricted=kept))


def _into_local_arrays(tracer: Tracer, places: Places) -> set[str]:
    """Name the variables that point into a local array. Such an array keeps its name, by which pragmas know it."""
    marks = (op for op in tracer.ops.values() if op.opcode == "in_array")
    roots = ((op, source.root) for op in marks for source in tracer.sources(op.ref))
    return {array_name(op) for op, root in roots if isinstance(root, Const) and root.symbol not in places.tables}


def _into_used_arrays(function: Function, tracer: Tracer) -> set[str]:
    """Name the variables that are made from a pointer through which the kernel makes accesses of its own.

    C's promise covers the whole block. But in `a[0] = 0; int *restrict p = a;` it is not meant to.
    """
    marks = [op for op in function.ops if op.opcode == "in_array" and array_name(op)]
    up_to_marks = Tracer(function, stops={op.id for op in marks})
    used = {source.root for access in tracer.accesses for source in up_to_marks.sources(access.operands[-1])}
    return {array_name(op) for op in marks if any(source.root in used for source in tracer.sources(op.ref))}


def _with_marks(function: Function, guesses: Mapping[Operand, Guess], members: Mapping[int, InMember]) -> Function:
    marked: dict[Operand, Operand] = {}

    def rule(op: Op, emit: Builder) -> Op | Operand | None:
        if guess := guesses.get(op.ref):
            marked[op.ref] = in_array(emit, emit.add(replace(op, id=emit.fresh_id())), *guess)
            return marked[op.ref]
        if inside := members.get(op.id):
            start = in_array(emit, emit.element(marked.get(inside.root, inside.root), inside.start), inside.array)
            pointer = emit.element(start, inside.offset)
            return pointer if op.opcode == "in_array" else op.reading((*op.operands[:-1], pointer))
        return None

    return function.rewritten(rule)


def _without_idle_marks(function: Function, unwanted: Collection[str]) -> Function:
    """Remove the marks that have one of these names, and those that only repeat a name, as after `p++`."""
    tracer = Tracer(function, stops={op.id for op in function.ops if op.opcode == "in_array"})

    def repeats(mark: Op) -> bool:
        earlier = (tracer.made(source.root, "in_array") for source in tracer.sources(mark.operands[0]))
        return all(each and array_name(each) == array_name(mark) for each in earlier)

    def rule(op: Op, _: Builder) -> Operand | None:
        if op.opcode == "in_array" and (array_name(op) in unwanted or repeats(function.by_id[op.id])):
            return op.operands[0]
        return folded(op) if op.opcode == "gep" else None

    return function.rewritten(rule)
