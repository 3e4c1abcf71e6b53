"""`privatise(L, n)`: a loop is unrolled by n, and each copy of an update such as `bins[x]++` gets a table of its own.

    for i:                 ->   for i step 2:
      bins[x[i]]++                first[x[i]]++
                                  second[x[i + 1]]++
                                for b: bins[b] += first[b] + second[b]

A copy then waits only for itself, so n updates take as long as one. The tables lie among the kernel's own words, and
the last loop clears them again. It skips a word that nothing was added to, so it touches no more than the source.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mapper.ir.nest import Guarded, Item, Loop, Nest, drained, guard_of, loops_of
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder, trusting
from mapper.ir.types import I32, POINTER, VOID
from mapper.loops.buffers import obstacle_to_buffers, with_buffer
from mapper.loops.copies import Copy
from mapper.loops.counters import canonical_count, step_of
from mapper.loops.indexed_updates import IndexedUpdate, Table, indexed_updates, table_of
from mapper.loops.reassociate import Grouping, identity
from mapper.loops.schedule import Label, Primitive, Variant
from mapper.loops.unroller import Unroller, copies_of

LARGEST_TABLE = 1024  # in words; merging the copies of a larger one would seldom pay


@dataclass(frozen=True)
class Privatise(Primitive):
    loop: Label
    factor: int

    name = "privatise"
    saying = "updates made in private tables"

    def obstacle(self, variant: Variant) -> str | None:
        nest, loops = variant.nest, variant.nest.loops_labelled(self.loop)
        if len(loops) != 1:
            return f"there must be exactly one loop L{self.loop}"
        count = canonical_count(loops[0], nest.builder())
        if self.factor < 2:
            return "there must be at least 2 copies"
        if count is None or step_of(count.phi, nest.builder()) is None or count.trips == 1:
            return "it is not a counted loop, or has been unrolled already"
        tables = [table for _, table in tabled_updates(loops[0], nest)]
        if not tables:
            return f"it has no array of at most {LARGEST_TABLE} integers that it only updates at computed indices"
        return obstacle_to_buffers(nest, self.factor * sum(table.words for table in tables))

    def transform(self, variant: Variant) -> Nest:
        nest, (loop,) = variant.nest, variant.nest.loops_labelled(self.loop)
        copies, emit = copies_of(loop, nest, self.factor), nest.builder()
        label = max(each.label for each in loops_of(nest.body))
        private: dict[int, list[Const]] = {}  # each copy's table, by the id of the op that stands for it in the body
        redirected, before, after = loop, list[Item](), list[Item]()
        for update, table in list(tabled_updates(loop, nest)):
            nest, tables = _with_tables(nest, update, table, copies)
            emit.follow(update.store.line, update.store.also)
            first = emit("gep", table.pointer, const(table.first, I32), type=POINTER)
            stand_in = emit("constant", tables[0])
            assert isinstance(stand_in, Ref)
            private[stand_in.id], label = tables, label + 1
            before += drained(emit, loop.guard)
            redirected = _redirected(redirected, update, first, stand_in, emit)
            after.append(replace(_merging(update, first, tables, table.words, emit), guard=loop.guard, label=label))
        nest = nest.replacing(loop, [*before, redirected, *after])
        unroller = _PrivateUnroller(redirected, nest, copies, variant.grouping, private)
        return nest.replacing(redirected, list(unroller.items()))

    def added_ops(self, nest: Nest) -> int:
        return sum(2 * self.factor * len(loop.defined) for loop in nest.loops_labelled(self.loop))


def tabled_updates(loop: Loop, nest: Nest) -> Iterator[tuple[IndexedUpdate, Table]]:
    for update in indexed_updates(loop, nest):
        table = table_of(update, loop, nest)
        if table and table.words <= LARGEST_TABLE:
            yield update, table


class _PrivateUnroller(Unroller):
    def __init__(
        self, loop: Loop, nest: Nest, factor: int, grouping: Grouping, private: dict[int, list[Const]]
    ) -> None:
        super().__init__(loop, nest, factor, grouping, repeats_loads=False)
        self.private = private

    def bodies(self, copies: list[Copy]) -> list[Item]:
        for copy in copies:
            copy.names |= {id: tables[copy.number] for id, tables in self.private.items()}
        return super().bodies(copies)


def _with_tables(nest: Nest, update: IndexedUpdate, table: Table, copies: int) -> tuple[Nest, list[Const]]:
    tables = []
    for _ in range(copies):
        nest, address = with_buffer(nest, table.words, identity(update.gathering, I32).value)
        tables.append(address)
    return nest if table.trusted_line is None else trusting(nest, [table.trusted_line]), tables


def _redirected(loop: Loop, update: IndexedUpdate, first: Operand, table: Operand, emit: Builder) -> Loop:
    """Give the loop with an update moved into a private table. That gathers the terms, even if they are subtracted."""
    address = emit("gep", table, emit("sub", update.address, first, type=I32), type=POINTER)
    body: list[Item] = []
    for item in loop.ops:
        op = item.op
        if op.id == update.load.id:
            body += drained(emit, update.guard)
        if op.id in (update.load.id, update.store.id):
            op = Op(op.id, op.opcode, (*op.operands[:-1], address), op.type, op.line, also=op.also)
        elif op.id == update.update.id:
            op = replace(op, opcode=update.gathering)
        body.append(Guarded(op, item.guard))
    return replace(loop, body=tuple(body))


def _merging(update: IndexedUpdate, first: Operand, tables: Sequence[Const], words: int, emit: Builder) -> Loop:
    """Give the loop that adds the private tables to the source's array, and clears them."""
    index, neutral = Ref(emit.fresh_id(), I32), identity(update.gathering, I32)
    addresses = [emit("gep", table, index, type=POINTER) for table in tables]
    parts = [emit("load", address, type=I32) for address in addresses]
    for address in addresses:
        emit("store", neutral, address, type=VOID)
    total = Grouping().tree(emit, update.gathering, parts)
    has_changed, address = emit("icmp_ne", total, neutral), emit("gep", first, index, type=POINTER)
    counter = Op(index.id, "phi", (const(0, I32), emit("add", index, 1)), I32, emit.line)
    again = emit("icmp_ne", index, words - 1)
    body = drained(emit, ())
    emit("store", emit(update.update.opcode, emit("load", address, type=I32), total), address, type=VOID)
    body += drained(emit, guard_of([has_changed]))
    return Loop((), (counter,), tuple(body), (again,), words, emit.line)
