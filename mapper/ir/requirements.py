"""Facts about a kernel's arguments that a fast program rests on. Each is tested when the arguments are bound."""

from dataclasses import dataclass
from typing import Literal

# The facts that a program can be mapped without, by `--relax`.
Fact = Literal["on_word", "aligned", "fits_word", "no_overflow", "in_bounds"]
# `--may-alias` maps it without `apart`. An `assertion` is the source's own, so no version can do without it.
Kind = Literal["apart", "assertion", Fact]

# A 64-bit argument that `fits_word` lies in this range, so that `n - 1` and `n + 1` fit a signed word too.
WORD_RANGE = range(-(2**31) + 2**16, 2**31 - 2**16)
# Under `no_overflow`, the source runs through fewer basic blocks than this.
MOST_STEPS = 2**28


@dataclass(frozen=True)
class Requirement:
    kind: Kind
    arguments: tuple[int, ...] = ()  # the positions of those that it is about
    line: int = 0  # of an assertion, or of the subscripts that are `in_bounds`
    arrays: tuple[str, ...] = ()  # the further arrays that it is about, by the names in the source's `in_array` marks

    @property
    def names(self) -> list[str]:
        return [*(f"arg{index}" for index in self.arguments), *self.arrays]

    def __str__(self) -> str:
        """Say what is required, as a clause of a sentence."""
        names = ", ".join(self.names)
        match self.kind:
            case "apart":
                return f"no two of {names} and the kernel's own data share a word that is written"
            case "on_word":
                return f"{names} {'point' if len(self.names) > 1 else 'points'} to the first byte of a word"
            case "aligned":
                return "every access is aligned as its type demands"
            case "fits_word":
                return f"a signed 32-bit word holds {names or 'every 64-bit integer that is loaded'}"
            case "no_overflow":
                return "no index, loop bound or loop counter overflows a signed 32-bit word"
            case "in_bounds":
                return f"the subscripts on line {self.line} stay within the lengths that their arrays are declared with"
            case "assertion":
                return f"the check on line {self.line} holds" if self.line else "the source's checks hold"
