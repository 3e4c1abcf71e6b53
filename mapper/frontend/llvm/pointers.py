"""What each pointer points into: what was declared, and only else what its uses suggest."""

from collections.abc import Iterator
from contextlib import suppress

from mapper.frontend.llvm.constants import Constants
from mapper.frontend.llvm.declared import Declarations
from mapper.frontend.llvm.inferred import Inference
from mapper.frontend.llvm.module import Instruction, Routine, Value
from mapper.frontend.llvm.shapes import Shape, Struct, element_of, innermost, unit
from mapper.frontend.llvm.uses import MERGES, TO_INTEGER
from mapper.frontend.llvm.views import View
from mapper.ir.original import Element
from mapper.support.errors import InputError


class Pointers:
    def __init__(self, routine: Routine, declared: Declarations, inference: Inference, constants: Constants) -> None:
        self.routine, self.declared, self.inference, self.constants = routine, declared, inference, constants
        self.uses = inference.uses
        self.views: dict[str, View] = {}
        self.made: set[str] = {each.text for each in routine.parameters}  # the values translated so far
        self._merges: dict[str, Instruction] = {}  # those whose view was needed
        self._guessed: dict[str, Shape] = {}
        pointees = declared.parameters(routine.head, [each.type == "ptr" for each in routine.parameters])
        self.views |= {
            each.text: View(shape) for each, shape in zip(routine.parameters, pointees, strict=True) if shape
        }

    def view(self, pointer: Value) -> View:
        """A phi or a select points where its first known input does; `narrowed` sees to the others."""
        if pointer.text not in self.views:
            view, roots = self._traced(pointer)
            self.views[pointer.text] = view or self._guess(roots[0] if roots else pointer.text)
        if self.uses.opcode(pointer) in MERGES:
            self._merges[pointer.text] = self.uses.made_by[pointer.text]
        return self.views[pointer.text]

    def measure(self, pointer: Value) -> View:
        """The array in which a pointer counts when it is made into an integer."""
        view = self.view(pointer)
        return view.rows[-1 if view.in_field else 0]

    def narrowed(self) -> dict[str, View]:
        """The merges whose view does not hold for all their inputs, each with one that does."""
        better: dict[str, View] = {}
        done: set[str] = set()
        while waiting := [merge for name, merge in self._merges.items() if name not in done]:
            done |= {merge.name for merge in waiting}
            better |= {merge.name: view for merge in waiting if (view := self._common(merge))}
        return better

    def narrowest(self) -> dict[str, View]:
        """If a refusal comes before `narrowed` can tell: each merge that may walk along a field, in that field."""
        walking = {name: self.views[name].rows for name in self._merges if self.uses.reach(name) is None}
        return {name: rows[-1] for name, rows in walking.items() if len(rows) > 1}

    def check(self, use: Instruction) -> None:
        """Refuse to subtract pointers that count differently, or to keep one where it would come back as another."""
        if use.opcode in TO_INTEGER:
            shapes = [self.measure(each).shape for each in self.uses.partners(use) if _is_address(each)]
            if len({unit(shape) or element_of(shape) for shape in shapes}) > 1:
                raise InputError("the difference of pointers to elements of different sizes cannot be mapped")
        elif use.opcode == "store" and _is_address(use.operands[0]):
            slot = self.declared.pointee(self.view(use.operands[1]).first)
            if slot and not self.view(use.operands[0]).is_like(View(slot), slot.size):
                raise InputError("a pointer that was cast to elements of another size cannot be kept in memory")

    def notes(self) -> Iterator[str]:
        positions = {each.text: f"argument {n}" for n, each in enumerate(self.routine.parameters)}
        listed: dict[str, None] = {}
        for name, shape in self._guessed.items():
            made = self.uses.made_by.get(name)
            place = positions.get(name) or f"the one loaded on line {made.line if made else self.routine.line}"
            kind = "structs" if isinstance(innermost(shape), Struct) else "elements"
            listed[f"{place} to {innermost(shape).size}-byte {kind}"] = None
        if listed:
            yield (
                f"Pointers without a declared type are taken to point to what their uses suggest: {', '.join(listed)}. "
                "If that is wrong, so is the program: give C with typed pointers, or LLVM IR compiled with -g."
            )

    def pointees(self) -> Iterator[Element | None]:
        for each in self.routine.parameters:
            element = Element(1) if each.type == "ptr" else None
            with suppress(InputError):  # of an argument whose layout the translation did not need
                element = element and element_of(innermost(self.view(each).shape))
            yield element

    def _traced(self, pointer: Value) -> tuple[View | None, list[str]]:
        """The view of a pointer that this one may be; or else the arguments and loads that it may be."""
        waiting, roots = [pointer], []
        for each in waiting:
            made = self.uses.made_by.get(each.text)
            view = self.views.get(each.text) if each.text.startswith("%") else self.constants.read(each.text)[1]
            if not view and made and made.opcode == "load" and made.name in self.made:
                pointee = self.declared.pointee(self.view(made.operands[0]).first)
                view = View(pointee) if pointee else None
            if view:
                return view, []
            if made and made.opcode in MERGES:
                waiting += [x for x in made.operands if x.type == "ptr" and x not in waiting]
            elif each.text in self.made:
                roots.append(each.text)
        return None, roots

    def _guess(self, root: str) -> View:
        shape = self.inference.pointee(root) or self._of_partners(root)
        if shape is None and any(use.opcode in TO_INTEGER for use in self.uses.of(root, True)):
            raise InputError("nothing tells the size of what this pointer points to; give it a type in C, or use -g")
        self._guessed[root] = shape = shape or self.uses.shapes.scalar("i8")
        self.views[root] = View(shape)
        return self.views[root]

    def _of_partners(self, root: str) -> Shape | None:
        """A pointer that is only compared with another, or subtracted from it, points into the same array."""
        meetings = [use for use in self.uses.of(root, True) if use.opcode in ("icmp", *TO_INTEGER)]
        waiting = [partner for use in meetings for partner in self.uses.partners(use) if _is_address(partner)]
        for partner in waiting:
            view, made = self._traced(partner)[0], self.uses.made_by.get(partner.text)
            if shape := view.shape if view else self.inference.pointee(partner.text):
                return shape
            if made and made.opcode != "load":
                waiting += [x for x in made.operands if _is_address(x) and x not in waiting]
        return None

    def _common(self, merge: Instruction) -> View | None:
        """None if the view that it has will do."""
        own = self.view(Value(merge.name, "ptr"))
        inputs = [self.view(each) for each in merge.operands if _is_address(each)]
        reach = self.uses.reach(merge.name)
        if all(own.is_like(view, reach) for view in inputs):
            return None
        rows = [view.rows[: None if view.in_field or not self.routine.from_c else 1] for view in inputs]
        for row in own.rows:
            if all(any(row.is_like(each) for each in choices) for choices in rows):
                return None if row == own.rows[0] else row
        raise InputError("a pointer that may point to elements of different sizes cannot be mapped", line=merge.line)


def _is_address(value: Value) -> bool:
    return value.type == "ptr" and value.text not in ("ptr null", "ptr undef", "ptr poison")
