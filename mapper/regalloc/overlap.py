"""The rule that lifetimes in one register do not overlap modulo II, for a model that has yet to choose them."""

from itertools import pairwise, permutations

from ortools.sat.python.cp_model import CpModel, IntVar


class Lifetimes:
    """The lifetimes of one bank. It has one write port, so at most one of them begins in each slot."""

    def __init__(self, model: CpModel, registers: range, writes: list[tuple[str, IntVar]]) -> None:
        """`writes` has, for each slot, a name and whether the bank is written then."""
        self.model, self.ii, self.size = model, len(writes), len(registers)
        self.register = [model.new_int_var(registers[0], registers[-1], f"register[{name}]") for name, _ in writes]
        self._lasts = [
            [used, *(model.new_bool_var(f"lasts[{name},{cycles}]") for cycles in range(2, self.ii + 1))]
            for name, used in writes
        ]
        self.are_unbroken()
        if self.size >= self.ii:
            self.have_a_register_each()
        else:
            self.do_not_overlap()
            self.fit_in_each_slot()

    def lasts(self, slot: int, cycles: int) -> IntVar:
        """Give the variable that says whether the lifetime that begins in a slot is at least so long."""
        return self._lasts[slot][cycles - 1]

    def are_unbroken(self) -> None:
        """A lifetime that lasts some cycles lasts every smaller number of them too."""
        for lasts in self._lasts:
            for shorter, longer in pairwise(lasts):
                self.model.add_implication(longer, shorter)

    def have_a_register_each(self) -> None:
        """With a register for each slot, none need be shared."""
        for slot, register in enumerate(self.register):
            self.model.add(register == self.register[0].domain.min() + slot)

    def do_not_overlap(self) -> None:
        """Two arcs of the circle of slots overlap if one begins within the other. A last read frees it at once."""
        for first, second in permutations(range(self.ii), 2):
            meet = self.lasts(first, (second - first) % self.ii + 1), self.lasts(second, 1)
            self.model.add(self.register[first] != self.register[second]).only_enforce_if(meet)

    def fit_in_each_slot(self) -> None:
        """This follows from the rule above, and spares the solver a proof by pigeonholes."""
        for slot in range(self.ii):
            alive = [self.lasts(first, (slot - first) % self.ii + 1) for first in range(self.ii)]
            self.model.add(sum(alive) <= self.size)
