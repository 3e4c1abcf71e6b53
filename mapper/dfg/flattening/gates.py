"""Build a graph in which almost every value is true in every iteration.

A value has a word and a predicate, and is *true* or *false* as its predicate is. Conditions are ordinary data, 0 or 1,
and a condition *holds* if it is true and not zero. To *gate* a value is to make it false unless a condition holds.

Only an access is gated, through its address. But a load that is gated off is false, and so is all that follows from it.
A `sel` would pass that falseness on even from the operand that it does not choose, so a choice between such values is
made by a phi of grants. For example, `y = c ? a[i] + 1 : 0` becomes:

    op                                      needs    implies
    j = grant_predicate i, c                c        c
    x = load (gep a, j)                     c        c
    t = add x, 1                            c        c
    e = grant_predicate 0, (not c)          not c    not c
    y = phi t, e

The two columns are the sets of conditions that are kept for each value. The value is true whenever all that it *needs*
hold, and all that it *implies* hold whenever it is true. Since `t` needs `c`, a `sel` will not do. Since `t` implies
`c`, it takes no grant of its own. And `y` needs nothing, so a later choice that reads it can be a `sel` again.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence

from mapper.analysis.thresholds import Threshold, threshold
from mapper.ir.opcodes import MIRRORED, NEGATED, carriers, is_pure
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder, folded
from mapper.ir.types import I1, Type

Conditions = frozenset[Operand]
_Start = tuple[Conditions, Operand, Operand | int]  # what an address is gated on, that address, and the way from it

_NEAREST_OFFSETS = 128  # an address may start from one of so many that were gated last; a tile's rows are shorter
NO_CONDITIONS: Conditions = frozenset()
UNKNOWN_NEED: Conditions = frozenset({Ref(-1, I1)})  # a need that nothing is known to meet


def _key(
    opcode: str, operands: tuple[Operand, ...], type: Type, strides: tuple[int, ...] = (), name: str = ""
) -> Hashable:
    """Give what two ops have in common if one can serve for both."""
    return opcode, operands, type, strides, name


def _union(table: Mapping[Operand, Conditions], values: Iterable[Operand]) -> Conditions:
    """Give all the conditions that a table has for these values."""
    found = NO_CONDITIONS
    for value in values:
        if conditions := table.get(value):
            found = found | conditions if found else conditions
    return found


class Gates:
    """A builder of ops that knows what each value needs and implies, and so emits as few gates as it can."""

    def __init__(self) -> None:
        self.emit = Builder()
        self._needs: dict[Operand, Conditions] = {}
        self._implies: dict[Operand, Conditions] = {}
        self._holding_with: dict[Operand, Conditions] = {}  # other conditions that hold if this one does
        self._stands_for: dict[Operand, Conditions] = {}  # for a token: the conditions that together make it hold
        self._made: dict[Hashable, Operand] = {}  # the ops that can be shared
        self._granted_on: set[Operand] = set()  # the conditions that some grant has
        self._next: dict[int, Operand] = {}  # the next value of each state
        self._gated: dict[Operand, list[tuple[Conditions, Operand]]] = {}  # the gated forms of each address
        # For each pointer, the gated addresses at constant offsets from it, with those offsets.
        self._gated_offsets: dict[Operand, list[tuple[Conditions, Operand, Const]]] = {}
        self.geps_of_shared_pointers: set[Operand] = set()  # their pointers lead to other accesses too
        self._thresholds: dict[Operand, list[tuple[Threshold, Operand]]] = {}
        self.live = self.state(self.once(TRUE), NO_CONDITIONS)  # 1 until the return, and false after it

    def ops(self) -> list[Op]:
        """Give all ops, each state with its back edge."""
        return [self._closed(op) if op.id in self._next else op for op in self.emit.made]

    def needs(self, *values: Operand) -> Conditions:
        """Give the conditions that together make these values true.

        Nothing matters after the return, so `live` is never among them.
        """
        return _union(self._needs, values)

    def consequences(self, conditions: Iterable[Operand]) -> Conditions:
        """Give these conditions, and all that are known to hold with them."""
        given = frozenset(conditions)
        return given | _union(self._holding_with, given) | _union(self._implies, given)

    def copy_of(self, op: Op, operands: Sequence[Operand]) -> Operand:
        """Emit an op with other operands. It is true when they are. Equal ops are shared unless they touch memory."""
        key = _key(op.opcode, tuple(operands), op.type, op.strides, op.name)
        if known := self._made.get(key):
            return known
        emit = self.emit
        op = op.moved(emit.next_id, operands, emit.line, emit.stage, emit.also)
        if constant := folded(op):
            return constant
        emit.fresh_id()
        value = emit.add(op)
        self._needs[value] = self.needs(*operands)
        self._implies[value] = _union(self._implies, [operands[n] for n in carriers(op)])
        if is_pure(op) or op.opcode.startswith(("grant", "phi")):
            self._made[key] = value
        if test := threshold(op):
            earlier = self._thresholds.setdefault(test.value, [])
            self._holding_with[value] = frozenset(condition for other, condition in earlier if test.implies(other))
            earlier.append((test, value))
        return value

    def op(self, opcode: str, *operands: Operand, type: Type = I1) -> Operand:
        return self._made.get(_key(opcode, operands, type)) or self.copy_of(Op(-1, opcode, operands, type), operands)

    def once(self, value: Operand) -> Operand:
        """Give the value in the first iteration, and false after it."""
        return self.op("grant_once", value, type=value.type)

    def state(self, first: Operand, needs: Conditions, origin: int = -1) -> Ref:
        """Emit a phi_start, which carries a value between iterations. `close` gives its back edge later.

        `origin` is the id of the nest's phi that it stands for, if any.
        """
        state = Ref(self.emit.fresh_id(), first.type)
        self.emit.add(Op(state.id, "phi_start", (first,), first.type, self.emit.line, origin=origin))
        self._needs[state] = needs
        return state

    def close(self, state: Ref, next_value: Operand) -> None:
        """Say which value a state has in the next iteration."""
        self._next[state.id] = next_value if isinstance(next_value, Ref) else self.emit("constant", next_value)

    def negation(self, condition: Operand) -> Operand:
        made = self.emit.source(condition, "not", *NEGATED)
        if made is None or (made.opcode == "not" and made.operands[0].type != I1):
            return self.op("not", condition)
        if made.opcode == "not":
            return made.operands[0]
        opposite = NEGATED[made.opcode]  # spelt as the algebra does, so that a guard's own negation is the same op
        if "g" in opposite:  # "greater" becomes "less"
            return self.op(MIRRORED[opposite], *made.operands[::-1])
        return self.op(opposite, *made.operands)

    def choose(self, condition: Operand, taken: Operand, other: Operand, given: Conditions) -> Operand:
        """Emit a choice that is true whenever `given` hold, and its condition and its chosen operand are true."""
        if isinstance(condition, Const) or taken == other:
            return other if condition == FALSE else taken
        if (taken, other) in ((TRUE, FALSE), (FALSE, TRUE)):
            return condition if taken == TRUE else self.negation(condition)
        opposite = self.negation(condition)
        if self.needs(taken, other) <= self._known_with(given, condition):
            value = self._select(condition, opposite, taken, other)
        else:
            sides = (self.only_if(taken, [condition]), self.only_if(other, [opposite]))
            value = self.op("phi", *sides, type=taken.type)
            unmet = (self.needs(taken) - self.consequences([condition])) | (
                self.needs(other) - self.consequences([opposite])
            )
            self._needs[value] = self.needs(condition) | unmet
            self._implies[value] = self._implied(sides[0]) & self._implied(sides[1])
        # A choice with a constant side is an "and" or an "or", which tells something about its operands.
        for side, branch, rest in ((condition, taken, other), (opposite, other, taken)):
            if rest == FALSE:
                self._holding_with[value] = self.consequences([side, branch])
            elif rest == TRUE:
                self._holding_with[self.negation(value)] = self.consequences([side, self.negation(branch)])
        return value

    def all_of(self, conditions: Iterable[Operand], given: Conditions) -> Operand:
        """Emit the conjunction of some conditions. Each need be true only if those before it hold."""
        result: Operand = TRUE
        for condition in conditions:
            if condition in self.consequences([result]):
                continue
            is_stronger = result in self.consequences([condition])
            if is_stronger and self.needs(condition) <= self._known_with(given, result):
                result = condition
            else:
                result = self.choose(result, condition, FALSE, given)
        return result

    def any_of(self, conditions: Sequence[Operand], given: Conditions) -> Operand:
        """Emit the disjunction of some conditions that are all true, as a balanced tree."""
        if len(conditions) == 1:
            return conditions[0]
        half = len(conditions) // 2
        return self.choose(self.any_of(conditions[:half], given), TRUE, self.any_of(conditions[half:], given), given)

    def note_holding_with(self, condition: Operand, others: Iterable[Operand]) -> None:
        """Note that the other conditions hold whenever this one does."""
        self._holding_with[condition] = self.consequences(others)

    def only_if(self, value: Operand, conditions: Sequence[Operand]) -> Operand:
        """Gate a value, so that it is false unless all the conditions hold."""
        missing = [c for c in conditions if c != TRUE and c not in self._implied(value)]
        return self._grant(value, self._token(missing)) if missing else value

    def address_if(self, address: Operand, conditions: Sequence[Operand]) -> Operand:
        """Gate an address. The gate goes where other addresses can share it: on a pointer, an index or an offset."""
        if all(c in self._implied(address) for c in conditions):
            return address
        gep = self.emit.source(address, "gep")
        wanted = self.consequences(conditions)
        if gep is None or len(gep.operands) != 2:
            gated = self.only_if(address, conditions)
        elif len(gep.refs) == 2 and address in self.geps_of_shared_pointers:
            gated = self._gated_at_pointer(gep, conditions)
        elif isinstance(gep.operands[1], Const):
            gated = self._gated_with_constant_offset(gep, conditions, wanted)
        elif len(gep.refs) != 1:
            gated = self.only_if(address, conditions)
        elif isinstance(gep.operands[1], Ref):
            gated = self.copy_of(gep, (gep.operands[0], self.only_if(gep.operands[1], conditions)))
        else:  # the offset is an argument
            gated = self._gated_with_constant_offset(gep, conditions, wanted)
        self._gated.setdefault(address, []).append((wanted, gated))
        return gated

    def gated_already(self, address: Operand, conditions: Sequence[Operand]) -> Operand:
        """For an address that needs no gate, give the gated form that a load has made of it. That saves an op."""
        wanted = self.consequences(conditions)
        return next((gated for applied, gated in self._gated.get(address, ()) if applied <= wanted), address)

    def _gated_at_pointer(self, gep: Op, conditions: Sequence[Operand]) -> Operand:
        """Gate a gep's pointer, or else its offset.

        A condition goes on the offset if it selects the offset, or if it is the only one that a gated pointer lacks.
        """
        pointer, offset = gep.operands
        select, wanted = self.emit.source(offset, "sel"), self.consequences(conditions)
        on_offset = [c for c in conditions if select and c == select.operands[0]]
        usable = (applied for applied, _ in self._gated.get(pointer, ()) if applied <= wanted)
        lacking = min(([c for c in conditions if c not in applied] for applied in usable), key=len, default=[])
        if not on_offset and len(lacking) == 1:
            on_offset = lacking
        on_pointer = [c for c in conditions if c not in on_offset]
        return self.copy_of(gep, (self.address_if(pointer, on_pointer), self.only_if(offset, on_offset)))

    def _gated_with_constant_offset(self, gep: Op, conditions: Sequence[Operand], wanted: Conditions) -> Operand:
        """Start from the most gated address with the same pointer that will do, and gate the rest of the way.

        In a tile with guarded rows and guarded columns, each address then is a gated row plus a gated column.
        """
        pointer, offset = gep.operands
        starts: list[_Start] = [
            (applied, gated, offset) for applied, gated in self._gated.get(pointer, ()) if applied <= wanted
        ]
        if not starts:
            starts = [(wanted, self.address_if(pointer, conditions), offset)]
        elif isinstance(offset, Const) and not gep.strides:
            for applied, gated, passed in self._gated_offsets.get(pointer, [])[-_NEAREST_OFFSETS:]:
                if applied < wanted and passed.type == offset.type:
                    starts.append((applied, gated, offset.value - passed.value))

        def rest_of(way: Operand | int) -> Operand:
            return const(way, offset.type) if isinstance(way, int) else way

        def gates_needed(start: _Start) -> int:
            missing = [c for c in conditions if c not in start[0]]
            if len(missing) != 1 or missing[0] not in self._granted_on:
                return len(missing)
            return 0 if _key("grant_predicate", (rest_of(start[2]), missing[0]), offset.type) in self._made else 1

        applied, start, way = min(starts, key=gates_needed)
        gated = self.copy_of(gep, (start, self.only_if(rest_of(way), [c for c in conditions if c not in applied])))
        if isinstance(offset, Const) and not gep.strides:
            self._gated_offsets.setdefault(pointer, []).append((wanted, gated, offset))
        return gated

    def _known_with(self, given: Conditions, value: Operand) -> Conditions:
        """Give what holds when `given` do and the value is true.

        The value's needs do not count, since it may be true without them.
        """
        return self.consequences(given) | self._implied(value)

    def _implied(self, value: Operand) -> Conditions:
        implied = self._implies.get(value, NO_CONDITIONS)
        return implied | {value} if value == self.live else implied

    def _token(self, conditions: Sequence[Operand]) -> Operand:
        """Emit a *token*, which is a value that holds when all the conditions do."""
        conditions = list(dict.fromkeys(conditions))
        kept = [c for n, c in enumerate(conditions) if c not in self.consequences(conditions[n + 1 :])]
        token = kept[0]
        for condition in kept[1:]:
            if condition in self.consequences([token]):
                continue
            before, token = (token, condition), self._grant(token, condition)
            self._stands_for[token] = NO_CONDITIONS.union(*(self._stands_for.get(each, {each}) for each in before))
            self._holding_with[token] = self.consequences(before)
        return token

    def _grant(self, value: Operand, condition: Operand) -> Operand:
        granted = self.op("grant_predicate", value, condition, type=value.type)
        self._granted_on.add(condition)
        needs = self.needs(value, condition) | self._stands_for.get(condition, {condition})
        self._needs[granted] = needs - {self.live}
        self._implies[granted] = self._implied(value) | self.consequences([condition])
        return granted

    def _select(self, condition: Operand, opposite: Operand, taken: Operand, other: Operand) -> Operand:
        """Emit a `sel`, or a logic op if it would choose between a truth value and a constant."""
        if taken.type == I1 and isinstance(other, Const):
            return self.op("or", opposite, taken) if other.value else self.op("and", condition, taken)
        if taken.type == I1 and isinstance(taken, Const):
            return self.op("or", condition, other) if taken.value else self.op("and", opposite, other)
        return self.op("sel", condition, taken, other, type=taken.type)

    def _closed(self, state: Op) -> Op:
        next_value = self._next[state.id]
        assert isinstance(next_value, Ref)
        return state.reading((state.operands[0], next_value._replace(distance=1)))
