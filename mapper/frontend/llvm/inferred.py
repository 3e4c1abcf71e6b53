"""What a pointer without a declared type points to, from how it is used."""

from mapper.frontend.llvm.aliasing import AliasTags
from mapper.frontend.llvm.module import Instruction
from mapper.frontend.llvm.offsets import source_shape
from mapper.frontend.llvm.shapes import Scalar, Shape, Struct, innermost, open_ended, scalar_sizes, scalar_type
from mapper.frontend.llvm.uses import Uses, alignment
from mapper.support.errors import InputError


class Inference:
    def __init__(self, module_text: str, uses: Uses) -> None:
        self.uses, self.shapes = uses, uses.shapes
        self.tags = AliasTags(module_text, uses.shapes)

    def struct(self, pointer: str) -> Struct | None:
        """The largest struct that the pointer is indexed as, or that a local which it is copied to holds."""
        typed: list[Instruction] = []
        for use in self.uses.of(pointer, False):
            partners = use.operands[:2] if use.callee.startswith(("llvm.memcpy", "llvm.memmove")) else ()
            typed += [self.uses.made_by[each.text] for each in partners if self.uses.opcode(each) == "alloca"]
            typed += [use] * (use.opcode == "getelementptr")
        shapes = (innermost(source_shape(self.shapes, each)) for each in typed)
        return max((shape for shape in shapes if isinstance(shape, Struct)), key=lambda s: s.size, default=None)

    def pointee(self, pointer: str) -> Shape | None:
        """None if no use tells."""
        if struct := self.struct(pointer):
            return open_ended(struct)
        uses = list(self.uses.of(pointer, True))
        named = [self.tags.accessed_struct(use) for use in uses if use.opcode in ("load", "store")]
        if mixed := [shape for shape in named if shape and len(scalar_sizes(shape)) > 1]:
            return max(mixed, key=lambda struct: struct.size)
        scalars = {scalar.size: scalar for each in uses if (scalar := self._accessed(each))}
        if len(scalars) > 1:
            sizes = " and ".join(map(str, sorted(scalars)))
            cause = f"one array is accessed {sizes} bytes at a time, and no struct type tells its layout in words"
            raise InputError(cause, line=next(each.line for each in uses if self._accessed(each)))
        return next(iter(scalars.values()), None) or self._copied(uses)

    def _accessed(self, use: Instruction) -> Scalar | None:
        """The scalar that a use reads or writes. A copy or a fill that is wider than its alignment may span several."""
        if use.opcode not in ("load", "store"):
            return None
        value = use.operands[0]
        scalar = self.shapes.scalar(scalar_type(use.type if use.opcode == "load" else value.type))
        if use.opcode == "load":
            only_moves = all(user.opcode == "store" for user in self.uses.users[use.name])
        else:
            only_moves = self.uses.opcode(value) in ("", "load")
        return None if only_moves and alignment(use) < scalar.align else scalar

    def _copied(self, uses: list[Instruction]) -> Shape | None:
        """For memory that is only copied or filled: the fields that clang lists, or else what its alignment says."""
        for use in uses:
            if use.opcode == "getelementptr" and (shape := innermost(source_shape(self.shapes, use))).size > 1:
                return shape
        moves = [use for use in uses if use.opcode in ("load", "store") or use.callee.startswith("llvm.mem")]
        for use in moves:
            if struct := self.tags.copied_struct(use, alignment(use)):
                return struct
        return self.shapes.scalar(f"i{8 * min(map(alignment, moves))}") if moves else None
