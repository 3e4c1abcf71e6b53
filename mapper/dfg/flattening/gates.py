"""Building a graph in which almost every value is true in every pass.

Conditions are data, 0 or 1. Only an access is gated, through its address; but then a load is false when it is
gated off, and so is all that follows from it. A SEL would pass that falseness on even from the operand that it
does not choose, so a choice between such values is made by a PHI of grants.

For this, two sets of conditions are kept per value. It is true whenever all that it *needs* hold, and all that
it *implies* hold whenever it is true. A condition *holds* if it is true and not zero.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mapper.analysis.thresholds import Threshold, threshold
from mapper.ir.opcodes import MIRRORED, NEGATED, carriers, is_pure
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, Ref
from mapper.ir.rewrite import Builder, folded
from mapper.ir.types import I1, Type

Conditions = frozenset[Operand]

NONE: Conditions = frozenset()


class Gates:
    def __init__(self) -> None:
        self.emit = Builder()
        self._needs: dict[Operand, Conditions] = {}
        self._implies: dict[Operand, Conditions] = {}
        self._parts: dict[Operand, Conditions] = {}  # other conditions that hold if this one does
        self._stands_for: dict[Operand, Conditions] = {}  # for a token: the conditions that together make it hold
        self._made: dict[Op, Operand] = {}
        self._next: dict[int, Operand] = {}
        self._gated: dict[Operand, list[tuple[Conditions, Operand]]] = {}
        self.branching: set[Operand] = set()  # the geps whose pointers lead to other accesses too
        self._thresholds: dict[Operand, list[tuple[Threshold, Operand]]] = {}
        self.live = self.state(self.once(TRUE), NONE)  # 1 until the return, and false after it

    def ops(self) -> list[Op]:
        return [self._closed(op) if op.id in self._next else op for op in self.emit.made]

    def needs(self, *values: Operand) -> Conditions:
        """Nothing matters after the return, so `live` is never among them."""
        return NONE.union(*(self._needs.get(value, NONE) for value in values))

    def following(self, conditions: Iterable[Operand]) -> Conditions:
        """These conditions, and all that are known to hold with them."""
        return NONE.union(*({c} | self._parts.get(c, NONE) | self._implies.get(c, NONE) for c in conditions))

    def like(self, op: Op, operands: Sequence[Operand]) -> Operand:
        """An op that is true when its operands are. Equal ones are shared, unless they touch memory."""
        op = replace(op, id=-1, operands=tuple(operands), line=0, stage=0)
        if known := self._made.get(op) or folded(op):
            return known
        emit = self.emit
        value = emit.add(replace(op, id=emit.fresh_id(), line=emit.line, stage=emit.stage, also=emit.also))
        self._needs[value] = self.needs(*operands)
        self._implies[value] = NONE.union(*(self._implies.get(operands[n], NONE) for n in carriers(op)))
        if is_pure(op) or op.opcode.startswith(("grant", "phi")):
            self._made[op] = value
        if test := threshold(op):
            earlier = self._thresholds.setdefault(test.value, [])
            self._parts[value] = frozenset(condition for other, condition in earlier if test.implies(other))
            earlier.append((test, value))
        return value

    def op(self, opcode: str, *operands: Operand, type: Type = I1) -> Operand:
        return self.like(Op(-1, opcode, operands, type), operands)

    def once(self, value: Operand) -> Operand:
        return self.op("grant_once", value, type=value.type)

    def state(self, first: Operand, needs: Conditions) -> Ref:
        """A phi_start, whose back edge `close` gives later."""
        state = Ref(self.emit.fresh_id(), first.type)
        self.emit.add(Op(state.id, "phi_start", (first,), first.type, self.emit.line))
        self._needs[state] = needs
        return state

    def close(self, state: Ref, following: Operand) -> None:
        self._next[state.id] = following if isinstance(following, Ref) else self.emit("constant", following)

    def negation(self, condition: Operand) -> Operand:
        made = self.emit.source(condition, "not", *NEGATED)
        if made is None or (made.opcode == "not" and made.operands[0].type != I1):
            return self.op("not", condition)
        if made.opcode == "not":
            return made.operands[0]
        opposite = NEGATED[made.opcode]  # spelt as the algebra does, so that a guard's own negation is the same op
        return (
            self.op(MIRRORED[opposite], *made.operands[::-1]) if "g" in opposite else self.op(opposite, *made.operands)
        )

    def choose(self, condition: Operand, taken: Operand, other: Operand, given: Conditions) -> Operand:
        """A select that is true whenever `given` hold, and its condition and its chosen operand are true."""
        if isinstance(condition, Const) or taken == other:
            return other if condition == FALSE else taken
        if (taken, other) in ((TRUE, FALSE), (FALSE, TRUE)):
            return condition if taken == TRUE else self.negation(condition)
        opposite = self.negation(condition)
        if self.needs(taken, other) <= self._certain(given, condition):
            value = self._select(condition, opposite, taken, other)
        else:
            sides = (self.only_if(taken, [condition]), self.only_if(other, [opposite]))
            value = self.op("phi", *sides, type=taken.type)
            unmet = (self.needs(taken) - self.following([condition])) | (self.needs(other) - self.following([opposite]))
            self._needs[value] = self.needs(condition) | unmet
        for side, branch, rest in ((condition, taken, other), (opposite, other, taken)):
            if rest == FALSE:
                self._parts[value] = self.following([side, branch])
            elif rest == TRUE:
                self._parts[self.negation(value)] = self.following([side, self.negation(branch)])
        return value

    def all_of(self, conditions: Iterable[Operand], given: Conditions) -> Operand:
        """Each condition need be true only if those before it hold."""
        result: Operand = TRUE
        for condition in conditions:
            if condition not in self.following([result]):
                is_stronger = result in self.following([condition]) and self.needs(condition) <= self._certain(
                    given, result
                )
                result = condition if is_stronger else self.choose(result, condition, FALSE, given)
        return result

    def only_if(self, value: Operand, conditions: Sequence[Operand]) -> Operand:
        """The value, false unless all the conditions hold."""
        missing = [c for c in conditions if c != TRUE and c not in self._implied(value)]
        return self._grant(value, self._token(missing)) if missing else value

    def address_if(self, address: Operand, conditions: Sequence[Operand]) -> Operand:
        """Like `only_if`, but the gate goes where other addresses can share it: on an index or an offset."""
        if all(c in self._implied(address) for c in conditions):
            return address
        made = self.emit.source(address, "gep")
        wanted = self.following(conditions)
        if made and len(made.refs) == len(made.operands) == 2 and address in self.branching:
            pointer, offset = made.operands
            chosen = self.emit.source(offset, "sel")
            own = [c for c in conditions if chosen and c == chosen.operands[0]]
            gated = self.like(
                made, (self.address_if(pointer, [c for c in conditions if c not in own]), self.only_if(offset, own))
            )
        elif (
            made is None or len(made.operands) != 2 or not (len(made.refs) == 1 or isinstance(made.operands[1], Const))
        ):
            gated = self.only_if(address, conditions)
        elif isinstance(made.operands[1], Ref):
            gated = self.like(made, (made.operands[0], self.only_if(made.operands[1], conditions)))
        else:
            pointer, offset = made.operands
            earlier = [(have, gated) for have, gated in self._gated.get(pointer, ()) if have <= wanted]
            have, pointer = (
                max(earlier, key=lambda each: len(each[0]))
                if earlier
                else (wanted, self.address_if(pointer, conditions))
            )
            gated = self.like(made, (pointer, self.only_if(offset, [c for c in conditions if c not in have])))
        self._gated.setdefault(address, []).append((wanted, gated))
        return gated

    def gated_already(self, address: Operand, conditions: Sequence[Operand]) -> Operand:
        """An address that needs no gate, in the gated form that a load has made of it, which saves an op."""
        wanted = self.following(conditions)
        return next((gated for have, gated in self._gated.get(address, ()) if have <= wanted), address)

    def _certain(self, given: Conditions, value: Operand) -> Conditions:
        """What holds when these do and the value is true. Its needs do not count: it may be true without them."""
        return self.following(given) | self._implied(value)

    def _implied(self, value: Operand) -> Conditions:
        own = {self.live} if value == self.live else NONE
        return self._implies.get(value, NONE) | own

    def _token(self, conditions: Sequence[Operand]) -> Operand:
        """A value that holds when they all do."""
        conditions = list(dict.fromkeys(conditions))
        kept = [c for n, c in enumerate(conditions) if c not in self.following(conditions[n + 1 :])]
        token = kept[0]
        for condition in kept[1:]:
            before, token = (token, condition), self._grant(token, condition)
            self._stands_for[token] = NONE.union(*(self._stands_for.get(each, {each}) for each in before))
            self._parts[token] = self.following(before)
        return token

    def _grant(self, value: Operand, condition: Operand) -> Operand:
        granted = self.op("grant_predicate", value, condition, type=value.type)
        self._needs[granted] = (self.needs(value, condition) | self._stands_for.get(condition, {condition})) - {
            self.live
        }
        self._implies[granted] = self._implied(value) | self.following([condition])
        return granted

    def _select(self, condition: Operand, opposite: Operand, taken: Operand, other: Operand) -> Operand:
        if taken.type == I1 and isinstance(other, Const):
            return self.op("or", opposite, taken) if other.value else self.op("and", condition, taken)
        if taken.type == I1 and isinstance(taken, Const):
            return self.op("or", condition, other) if taken.value else self.op("and", opposite, other)
        return self.op("sel", condition, taken, other, type=taken.type)

    def _closed(self, state: Op) -> Op:
        following = self._next[state.id]
        assert isinstance(following, Ref)
        return state.reading((state.operands[0], replace(following, distance=1)))
