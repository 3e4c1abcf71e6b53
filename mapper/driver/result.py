"""What mapping a kernel gives: all that is needed to explain it, emit it, check it and run it."""

import os
from collections.abc import Mapping as Map
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mapper.codegen.emit import emit
from mapper.codegen.mapped_ir import mapped_ir
from mapper.codegen.text import dfg_yaml, instructions_asm, instructions_yaml, memory_json, zeonica_spec
from mapper.driver.explain import Explanation, Status
from mapper.driver.options import Options
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.mapping import Mapping
from mapper.ir.program import Program
from mapper.machine.array import Array
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture
from mapper.machine.targets import TARGETS
from mapper.support.errors import CheckError, InputError
from mapper.support.files import write_text
from mapper.verify.check import violations
from mapper.verify.reader import read_program

if TYPE_CHECKING:
    from pandas import DataFrame

    from mapper.driver.running import Run
    from mapper.view.pictures import Picture

FILES = ("instructions.yaml", "instructions.asm", "dfg.yaml", "mapped.mlir", "memory.json", "arch_spec.yaml")


@dataclass(frozen=True)
class Result:
    """`source`, `graph`, `mapping`, `array` and `program` are mapper's own forms, which may change."""

    status: Status
    lower_bound: int
    explanation: Explanation
    notes: tuple[str, ...]
    recipe: str  # how the graph was made
    options: Options
    arch_name: str
    architecture: dict[str, Any]
    source: Function | Graph = field(repr=False)
    graph: Graph = field(repr=False)
    mapping: Mapping | None = field(repr=False)

    @property
    def name(self) -> str:
        return self.graph.signature.name

    @property
    def ii(self) -> int | None:
        return self.mapping.ii if self.mapping else None

    @cached_property
    def array(self) -> Array:
        return build_array(self.arch_name, load_architecture(self.architecture)[1])

    @cached_property
    def program(self) -> Program:
        """As read back from its YAML, and checked."""
        if self.mapping is None:
            raise InputError(f"there is no program, since the status is {self.status}", self.name)
        program = read_program(
            instructions_yaml(emit(self.graph, self.array, self.mapping, TARGETS[self.options.target].spell))
        )
        if faults := self._violations(program):
            raise CheckError("the program failed its check, and is withheld:\n  " + "\n  ".join(faults[:10]))
        return program

    @cached_property
    def files(self) -> dict[str, str]:
        """The text of each output file, by name."""
        from mapper.driver.storage import to_json

        return {**(self._program_files(self.mapping) if self.mapping else {}), "mapping.json": to_json(self)}

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the files, and remove those of an earlier result that this one lacks."""
        for name, text in self.files.items():
            write_text(Path(folder, name), text)
        for name in set(FILES) - self.files.keys():
            Path(folder, name).unlink(missing_ok=True)

    def check(self, instructions: str | None = None) -> list[str]:
        """What is wrong with the text of an instruction YAML, as a program for this graph on this array."""
        return self._violations(self.program if instructions is None else read_program(instructions))

    def run(
        self,
        *args: Any,
        memory: Sequence[int] | Map[int, int] | None = None,
        stalls: int | None = None,
        max_cycles: int | None = None,
    ) -> "Run":
        """Simulate the program, and compare it with the source kernel.

        A pointer argument is a list or a NumPy array, or else an address into `memory`. `stalls` is a seed
        for random stalls; without it the tiles run in lock-step.
        """
        from mapper.driver.running import run_result

        return run_result(self, self.program, args, memory, stalls, max_cycles)

    def summary(self) -> str:
        why, title = self.explanation, f"{self.name} on {self.arch_name}"
        if self.mapping is None:
            lines = [f"{title}: {self.status.replace('_', ' ')}", *(f"  {each}" for each in why.obstacles)]
        else:
            lines = [f"{title}: II {self.ii}, {self.status} (lower bound {self.lower_bound}), checked"]
            lines.append(
                f"  graph: {len(self.graph.ops)} ops, {self.recipe}; a pass takes {self.mapping.length} cycles"
            )
        if not why.obstacles:
            lines += [f"  bound: {why.bound}", *(f"  {verdict}" for verdict in why.smaller)]
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])

    def placements(self) -> "DataFrame":
        """A row per op."""
        from mapper.view import frames

        return frames.placements(self)

    def routes(self) -> "DataFrame":
        """A row per step of each route."""
        from mapper.view import frames

        return frames.routes(self)

    def lifetimes(self) -> "DataFrame":
        """A row per value and register that holds it."""
        from mapper.view import frames

        return frames.lifetimes(self)

    def picture(self, name: str, slot: int | None = None) -> "Picture":
        """One of the report's pictures, which displays itself and saves as SVG."""
        from mapper.view.pictures import picture

        return picture(self, name, slot)

    def report(self) -> str:
        """One HTML page that needs no network."""
        from mapper.view.report import report_html

        return report_html(self)

    def _repr_html_(self) -> str:
        from mapper.view.report import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        return f"<Result {self.summary().splitlines()[0]}>"

    def _violations(self, program: Program) -> list[str]:
        return violations(program, self.graph, self.array, TARGETS[self.options.target], self.options.constraints)

    def _program_files(self, mapping: Mapping) -> dict[str, str]:
        files = {
            "instructions.yaml": instructions_yaml(self.program),
            "instructions.asm": instructions_asm(self.program),
            "dfg.yaml": dfg_yaml(self.program, mapping),
        }
        if not self.graph.bare:
            why = self.explanation
            files["mapped.mlir"] = mapped_ir(self.graph, self.array, mapping, why.rec_mii or 1, why.res_mii or 1)
        if self.graph.signature.image.words:
            files["memory.json"] = memory_json(self.graph.signature.image)
        if self.options.target == "zeonica":
            files["arch_spec.yaml"] = zeonica_spec(self.array)
        return files
