"""What each op of a nest costs, and with which loops it varies."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from mapper.analysis.polynomials import Polynomials, slope
from mapper.analysis.useful import data_ops
from mapper.dfg.graph.finish import TargetContext, expanded
from mapper.ir.graph import Graph
from mapper.ir.nest import reads_of
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Arg, Const, Op, Ref, Signature
from mapper.loops.reassociate import Grouping
from mapper.machine import cost
from mapper.optimiser.tiling.space import TilingSpace

Labels = frozenset[int]

UNKNOWN_STRIDE = 1 << 40  # its powers stand for strides that meet no other
_FUSED = {"add": ("mul", "mul_add"), "fadd": ("fmul", "fmul_fadd")}


class Profile:
    """What is known of each op of a nest, for any part of it and any tiling."""

    def __init__(self, space: TilingSpace, context: TargetContext) -> None:
        nest = space.nest
        self.space, self.context, self.ops = space, context, nest.by_id
        self.values = Polynomials(nest, kept=nest.by_id)
        self.data, self.readers = data_ops(nest, self.values), Counter(reads_of(nest.body))
        self.regroupable = Grouping(space.request.fast_math).opcodes
        self._weights: dict[Hashable, tuple[int, int]] = {}
        self.fused = {id for op in self.ops.values() for id in self._products(op)[:1]}
        self.varies: dict[int, Labels] = defaultdict(frozenset)
        for _ in range(2):
            for op in self.ops.values():
                is_phi, around = op.opcode == "phi", self.labels(op)
                inputs = op.refs if not is_phi or op.id in self.data else []
                self.varies[op.id] = frozenset(around[-1:] * is_phi).union(*(self.varies[r.id] for r in inputs)) & {
                    *around
                }

    def labels(self, op: Op) -> list[int]:
        return [loop.label for loop in self.values.places[op.id].loops]

    def weight(self, op: Op) -> tuple[int, int]:
        """Its slots and its latency, in the target's own ops."""
        if op.id in self.fused or not is_pure(op):
            return (0, 0) if op.id in self.fused else (1, self.context.array.timing(op.opcode).cycles)
        operands = tuple(x if isinstance(x, Const) else Arg(n, x.type) for n, x in enumerate(op.operands))
        key = (
            op.opcode,
            op.type,
            tuple(x.type if "div" not in op.opcode and "rem" not in op.opcode else x for x in operands),
        )
        if key not in self._weights:
            array, target = self.context.array, self.context.target
            alone = Op(0, op.opcode, operands, op.type), Op(1, "return_value", (Ref(0, op.type),), "")
            depth: dict[int, int] = {}
            ops = expanded(Graph(Signature(""), alone), self.context).ops[:-1]
            for each in ops:
                depth[each.id] = cost.latency(each, array, target) + max((depth[r.id] for r in each.refs), default=0)
            self._weights[key] = sum(cost.slots(each, array, target) for each in ops), max(depth.values(), default=0)
        return self._weights[key]

    def longest(self, ops: Iterable[Op], start: Op | None = None) -> dict[int, int]:
        """The latency up to each op, from a phi or from anywhere."""
        depth = {start.id: 0} if start else {}
        for op in (op for op in ops if op.opcode != "phi"):
            before = [depth[ref.id] for ref in op.refs if ref.id in depth]
            if before or not start:
                depth[op.id] = max(before, default=0) + self.weight(op)[1]
        return depth

    def stream_of(self, access: Op) -> tuple[Hashable, dict[int, int], int]:
        """What it shares with the other accesses of its stream; its stride in each loop; and its offset."""
        address = self.values.address(access)
        strides: Counter[int] = Counter()
        for atom in {atom for monomial in address or () for atom in monomial}:
            thing = self.values.atoms[atom]
            op = self.ops[thing.id] if isinstance(thing, Ref) else None
            step = self.values.step(op) if op and op.opcode == "phi" else None
            rate = slope(address or {}, atom)
            for label in self.varies[op.id] if op else ():
                is_known = step is not None and not any(step) and not any(rate)
                strides[label] += (step or {}).get((), 0) * rate[()] if is_known else UNKNOWN_STRIDE**label
        if address is None:
            return access.id, {label: UNKNOWN_STRIDE**label for label in self.labels(access)}, 0
        return frozenset((m, f) for m, f in address.items() if m), dict(strides), address.get((), 0)

    def _products(self, op: Op) -> list[int]:
        """The operands that could become one op with this sum."""
        product, fused = _FUSED.get(op.opcode, ("", ""))
        is_offered = fused in self.context.target.opcodes and self.context.array.offers(fused)
        return [r.id for r in op.refs if is_offered and self.ops[r.id].opcode == product and self.readers[r] == 1]
