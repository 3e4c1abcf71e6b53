"""How large an input may be. Each limit is far above real use, and is tested before the work it guards."""

from mapper.support.errors import InputError

FILE_BYTES = 4_000_000
RESULT_BYTES = 200_000_000
OPS = 10_000
EDGES = 100_000
ATTRIBUTES = 100
INSTRUCTIONS = 100_000
BLOCKS = 1_000
NESTING = 64
LOOP_DEPTH = 16
DISTANCE = 64
ARRAY_SIDE = 32
REGISTERS = 1_024
CONTROL_MEMORY = 4_096
LATENCY = 64
YAML_NODES = 200_000
MEMORY_WORDS = 1_000_000
MODEL_SIZE = 1_000_000
TIME = 100_000
UNROLL = 256
COMPILE_SECONDS = 30
COMPILED_BYTES = 64_000_000


def enforce(what: str, amount: int, limit: int, line: int = 0) -> None:
    """Raise an InputError that names the quantity `what` if its amount is over the limit."""
    if amount > limit:
        raise InputError(f"{what} is {amount}, over the limit of {limit}", line=line)
