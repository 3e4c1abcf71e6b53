"""A kernel as its compiler left it, before mapper read it: what a native run needs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Global:
    """Where mapper has put one of the module's global variables."""

    name: str
    address: int  # in bytes
    size: int  # in bytes


@dataclass(frozen=True)
class Original:
    text: str  # a whole module of LLVM IR, which needs no other file
    globals: tuple[Global, ...] = ()
    # Whether the program gives each scalar a word of its own although some are narrower or wider.
    # Only results of an older format do, and their IR cannot be run on the same bytes.
    is_padded: bool = False
