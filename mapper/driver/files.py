"""The files of a result."""

from collections.abc import Callable

from mapper.codegen.mapped_ir import mapped_ir
from mapper.codegen.text import dfg_yaml, instructions_asm, instructions_yaml, memory_json, zeonica_spec
from mapper.driver.checking import checked_program
from mapper.driver.result import Result
from mapper.driver.storage.document import to_json

DOCUMENT, PROGRAM = "mapping.json", "instructions.yaml"

# In the order in which they enter a folder. The document is whole by itself, and the program needs the others.
FILES = (DOCUMENT, "arch_spec.yaml", "memory.json", "mapped.mlir", "dfg.yaml", "instructions.asm", PROGRAM)


def files_of(result: Result) -> dict[str, str]:
    """The text of each, by name. If the program fails its check, there are none."""
    if result.mapping:
        checked_program(result)
    return {name: write() for name, write in _writers(result).items()}


def names_of(result: Result) -> list[str]:
    return list(_writers(result))


def _writers(result: Result) -> dict[str, Callable[[], str]]:
    graph, mapping, why = result.graph, result.mapping, result.explanation
    writers: dict[str, Callable[[], str]] = {}
    if mapping:
        writers[PROGRAM] = lambda: instructions_yaml(checked_program(result))
        writers["instructions.asm"] = lambda: instructions_asm(checked_program(result))
        writers["dfg.yaml"] = lambda: dfg_yaml(checked_program(result), mapping)
        if not graph.bare:
            writers["mapped.mlir"] = lambda: mapped_ir(
                graph, result.array, mapping, why.rec_mii or 1, why.res_mii or 1, why.engine
            )
        if graph.signature.image.words:
            writers["memory.json"] = lambda: memory_json(graph.signature.image)
        if result.options.target == "zeonica":
            writers["arch_spec.yaml"] = lambda: zeonica_spec(result.array)
    return writers | {DOCUMENT: lambda: to_json(result)}
