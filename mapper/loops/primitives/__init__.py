"""The scheduling primitives, a file each. Every `Primitive` that a file here defines can be named in a schedule."""
