"""From a mapping to a program, and its spellings as YAML, ASM and mapped IR."""
