"""Bring products into the one shape that a multiply-add can take, `x * y + z`, where that saves ops.

These rewrites are for graphs that flattening has made. There a select's operands are true whenever its result is
wanted, so it makes no difference which of them are read.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from mapper.ir.graph import Graph
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.ranges import largest, low_zeros
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, from_float, is_integer
from mapper.support.deadline import checkpoint


def selects_as_products(graph: Graph) -> Graph:
    """t ? c : 0 -> t * c. A select has room for one of the two immediates, and the other would take an op."""

    def rule(op: Op, emit: Builder) -> Operand | None:
        if op.opcode != "sel" or op.operands[2] != Const(0, I32) or op.refs != op.operands[:1]:
            return None
        return emit("mul", emit("zext", op.operands[0], type=I32), op.operands[1])

    return graph.rewritten(rule)


def clear_factors(graph: Graph) -> Graph:
    """z + (t ? x * y : 0) -> z + (t ? x : 0) * y. Products that have a factor in common share its select."""
    selects = (op for op in graph.ops if op.opcode == "sel" and op.operands[2] == Const(0, op.type))
    terms = (op for op in selects if is_integer(op.type) and _is_a_term(graph, op, "add", "sub"))
    products = {op.id: product for op in terms if (product := _own(graph, op.operands[1], "mul"))}
    choices = {id: [(graph.by_id[id].operands[0], x) for x in product.refs] for id, product in products.items()}
    chosen, cleared = _most_shared(choices, least=1), dict[Hashable, Operand]()

    def rule(op: Op, emit: Builder) -> Operand | None:
        if op.id not in chosen:
            return None
        key = choices[op.id][chosen[op.id]]
        factor, other = _factor_and_other(emit, op.operands[1], products[op.id].operands.index(key[1]))
        if key not in cleared:
            cleared[key] = emit("sel", op.operands[0], factor, 0)
        return emit("mul", cleared[key], other)

    return graph.rewritten(rule).without_dead_ops() if chosen else graph


def gather_subtractions(graph: Graph) -> Graph:
    """(z - p) - q -> z - (p + q), for integer products p and q."""

    def rule(op: Op, emit: Builder) -> Operand | None:
        if op.opcode != "sub" or not is_integer(op.type):
            return None
        before = graph.by_id[op.id].operands
        inner = _own(graph, before[0], "sub")
        if not inner or not _own(graph, before[1], "mul") or not _own(graph, inner.operands[1], "mul"):
            return None
        rewritten = emit.source(op.operands[0], "sub")
        assert rewritten is not None
        return emit("sub", rewritten.operands[0], emit("add", rewritten.operands[1], op.operands[1]))

    return graph.rewritten(rule).without_dead_ops()


def negate_factors(graph: Graph, multiply: str, subtract: str, add: str) -> Graph:
    """z - x * y -> z + -x * y, where x is a constant or several such products share it.

    This is exact for floats too, since they round alike in both directions.
    """
    differences = (op for op in graph.ops if op.opcode == subtract and is_integer(op.type) == (subtract == "sub"))
    products = {op.id: product for op in differences if (product := _own(graph, op.operands[1], multiply))}
    chosen = {id: 1 for id, product in products.items() if isinstance(product.operands[1], Const)}
    chosen |= _most_shared({id: product.operands for id, product in products.items() if id not in chosen}, least=2)
    negations: dict[Operand, Operand] = {}

    def rule(op: Op, emit: Builder) -> Operand | None:
        if op.id not in chosen:
            return None
        factor, other = _factor_and_other(emit, op.operands[1], chosen[op.id])
        if factor not in negations:
            negations[factor] = _negated(emit, factor)
        return emit(add, op.operands[0], emit(multiply, other, negations[factor]))

    return graph.rewritten(rule).without_dead_ops() if chosen else graph


def shifts_as_products(graph: Graph) -> Graph:
    """z + (x << n) -> z + x * (1 << n), where n is a constant or several such shifts share it.

    An `or` counts as a sum if its operands have no bit in common.
    """
    shifts = {op.id: op for op in graph.ops if op.opcode == "shl" and op.type == I32 and op.operands[0] in op.refs}
    amounts = {id: op.operands[1:] for id, op in shifts.items() if _is_a_term(graph, op, "add")}
    chosen, powers = _most_shared(amounts, least=2), dict[Operand, Operand]()

    def rule(op: Op, emit: Builder) -> Operand | None:
        if op.opcode not in ("add", "or") or op.type != I32:
            return None
        for position, original in enumerate(graph.by_id[op.id].operands):
            shift, addend = emit.source(op.operands[position], "shl"), op.operands[1 - position]
            if not shift or shift.id not in shifts or not _own(graph, original, "shl") or not isinstance(addend, Ref):
                continue
            if op.opcode == "or" and largest(emit, addend).bit_length() > low_zeros(emit, shift.ref):
                continue
            if emit.source(addend, "mul") and len(graph.users.get(addend.id, ())) == 1:  # the sum has its product
                continue
            value, amount = shift.operands
            if isinstance(amount, Const) or shift.id in chosen:
                if amount not in powers:
                    powers[amount] = emit("shl", const(1, I32), amount)
                return emit("add", addend, emit("mul", value, powers[amount]))
        return None

    return graph.rewritten(rule).without_dead_ops() if shifts else graph


def _negated(emit: Builder, value: Operand) -> Operand:
    """Emit the value with the other sign. A float is multiplied by -1, which leaves the sign of a NaN as it is."""
    if is_integer(value.type):
        return emit("sub", 0, value)
    return emit("fmul", value, Const(from_float(-1.0, value.type), value.type))


def _own(graph: Graph, operand: Operand, opcode: str) -> Op | None:
    """Give the op of this iteration that makes an operand, if it has this opcode and no other reader."""
    if not isinstance(operand, Ref) or operand.distance or len(graph.users[operand.id]) > 1:
        return None
    op = graph.by_id[operand.id]
    return op if op.opcode == opcode else None


def _is_a_term(graph: Graph, op: Op, *sums: str) -> bool:
    """Say whether an op has a single reader, and that has one of these opcodes."""
    users = graph.users[op.id]
    return len(users) == 1 and users[0].opcode in sums


def _factor_and_other(emit: Builder, product: Operand, position: int) -> tuple[Operand, Operand]:
    made = emit.source(product)
    assert made is not None
    return made.operands[position], made.operands[1 - position]


def _most_shared(choices: Mapping[int, Iterable[Hashable]], least: int) -> dict[int, int]:
    """Give each op the position of one of its choices, so that few different ones are taken.

    This is the greedy set cover. A choice is taken only if at least `least` ops then share it.
    """
    wanted_by: dict[Hashable, dict[int, int]] = defaultdict(dict)
    for id, options in choices.items():
        for position, option in enumerate(options):
            wanted_by[option][id] = position
    chosen: dict[int, int] = {}
    for size in range(max(map(len, wanted_by.values()), default=0), least - 1, -1):
        checkpoint()
        for positions in (each for each in wanted_by.values() if len(each) >= size):
            left = {id: position for id, position in positions.items() if id not in chosen}
            if len(left) >= size:
                chosen |= left
    return chosen
