"""Count brackets in LLVM IR and MLIR, which both have four kinds."""


def depth_after(token: str, depth: int) -> int:
    """Give the number of brackets that are open after this token."""
    if token in ("(", "[", "{", "<"):
        return depth + 1
    return max(depth - 1, 0) if token in (")", "]", "}", ">") else depth
