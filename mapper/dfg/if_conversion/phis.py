"""Remove each phi whose inputs have one source, and each web of phis that only hands an invariant round."""

from mapper.ir.cfg import Function
from mapper.ir.ops import Op, Operand, Ref
from mapper.support.deadline import checkpoint


def drop_trivial_phis(function: Function) -> Function:
    phis = {op.id: op for op in function.ops if op.opcode == "phi"}
    stands_for: dict[int, Operand] = {}  # optimistic: a phi is its first input until another turns up
    changed = True
    while changed:
        changed = False
        for phi in phis.values():
            if stands_for.get(phi.id) != phi.ref and (source := _only_source(phi, phis, stands_for)):
                changed |= stands_for.get(phi.id) != source
                stands_for[phi.id] = source
    trivial = {id: source for id, source in stands_for.items() if source != phis[id].ref}
    return function.rewritten(lambda op, _: trivial.get(op.id))


def _only_source(phi: Op, phis: dict[int, Op], stands_for: dict[int, Operand]) -> Operand | None:
    """Give the one value that reaches the phi, the phi itself if there are several, or None if none is known yet."""
    checkpoint()
    sources = set()
    for operand in phi.operands:
        source: Operand | None = operand
        while isinstance(source, Ref) and source.id in phis and source.id != phi.id:
            if stands_for.get(source.id) == source:
                break
            source = stands_for.get(source.id)
        if source is not None and source != phi.ref:
            sources.add(source)
    return phi.ref if len(sources) > 1 else next(iter(sources), None)
