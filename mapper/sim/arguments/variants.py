"""Rust's enums with data. The tag says which variant a value is, and may lie in a field of one of them."""

from typing import Any

from mapper.ir.declared import Declared, Member, Struct, StructRef, size_of
from mapper.sim.arguments.block import Block
from mapper.support.errors import InputError


def tag_of(enum: Struct) -> Member | None:
    """Give the member that holds the tag. An enum with a single variant has none."""
    return next((member for member in enum.members if member.name == "tag"), None)


def is_variant_name(value: Any, type: Declared | None, structs: tuple[Struct, ...]) -> bool:
    """Say whether a value is a bare name for an enum, such as `None`."""
    is_name = isinstance(value, str) and not value.startswith("&")
    return is_name and isinstance(type, StructRef) and structs[type.index].is_enum


def variant_given(pairs: list[tuple[Member, Any]], enum: Struct, where: str) -> Member | None:
    """Give the variant that a user's fields name, or None if they name none."""
    variants = [member for member, _ in pairs if member != tag_of(enum)]
    if len(variants) > 1:
        raise InputError(f"{where} is an enum, and cannot be both {variants[0].name} and {variants[1].name}")
    return variants[0] if variants else None


def variant_held(enum: Struct, structs: tuple[Struct, ...], block: Block, offset: int) -> Member | None:
    """Give the variant that the enum at `offset` holds, or None if its tag is that of no variant."""
    tag = tag_of(enum)
    variants = [member for member in enum.members if member != tag]
    if tag is not None:
        size = size_of(tag.type, structs)
        pattern = block.pattern(offset + tag.offset, size)
        for variant in variants:
            if variant.discriminant is not None and variant.discriminant % 256**size == pattern:
                return variant
    return next((variant for variant in variants if variant.discriminant is None), None)
