"""The one way from a result to its program, which leads through the checker."""

import weakref

from mapper.codegen.emit import emit
from mapper.codegen.text import instructions_yaml
from mapper.driver.result import Result
from mapper.ir.program import Program
from mapper.machine.targets import TARGETS
from mapper.support.errors import CheckError, InputError
from mapper.verify.check import violations
from mapper.verify.reader import read_program

_PASSED: dict[int, Program] = {}  # by the identity of a result, while that lives


def checked_program(result: Result) -> Program:
    """As read back from its YAML. Each result is checked once."""
    if id(result) not in _PASSED:
        program = _emitted(result)
        if faults := faults_of(result, program):
            raise CheckError("the program failed its check, and is withheld:\n  " + "\n  ".join(faults[:10]))
        _PASSED[id(result)] = program
        weakref.finalize(result, _PASSED.pop, id(result), None)
    return _PASSED[id(result)]


def faults_of(result: Result, program: Program) -> list[str]:
    """What is wrong with any program, as one for this graph on this array."""
    constraints = result.options.constraints(result.graph)
    return violations(program, result.graph, result.array, TARGETS[result.options.target], constraints)


def _emitted(result: Result) -> Program:
    if result.mapping is None:
        raise InputError(f"there is no program, since the status is {result.status}", result.name)
    spell = TARGETS[result.options.target].spell
    return read_program(instructions_yaml(emit(result.graph, result.array, result.mapping, spell)))
