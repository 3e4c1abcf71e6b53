"""Compile a file as if its `double` were `float`, in memory too.

clang can give `double` 32 bits, as it does for small processors. Unlike a macro, that also narrows the literals, and
leaves C++ two types to overload on.
"""

import re

FLAGS = ("-Xclang", "-mdouble=32")

# The functions of <math.h> on doubles. Each has a twin on floats, whose name ends in `f`.
_FUNCTIONS = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim floor fma
    fmax fmin fmod hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint nextafter
    pow remainder rint round roundeven scalbn sin sinh sqrt tan tanh tgamma trunc
"""


def with_float_functions(ir: str) -> str:
    """Make each call of a library function on doubles one of its twin, since it now passes floats."""
    declared = set(re.findall(r"(?m)^declare [^@\n]*@(\w+)\(", ir))
    for name in declared.intersection(_FUNCTIONS.split()):
        if f"@{name}f(" in ir:
            ir = re.sub(rf"(?m)^declare [^@\n]*@{name}\(.*", "", ir)
        ir = re.sub(rf'(?<= )@{name}(?![-\w.$])|("[^"\n]*")', lambda found: found[1] or f"{found[0]}f", ir)
    return ir
