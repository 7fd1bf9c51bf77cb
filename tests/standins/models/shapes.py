"""A small notation for the JSON that an API accepts.

A shape is a type, a set of allowed strings, a compiled pattern, a range of integers, None, a
one-element list (an array of that shape), a tuple (alternatives), a `Tagged` union, or a dict.
In a dict, a key that ends in "!" is required, and the key `...` admits unlisted keys.
"""

import re
from dataclasses import dataclass

NUMBER = (int, float)


class Mismatch(Exception):
    """`kind` is unknown, missing, type or value. Each provider words these in its own way."""

    def __init__(self, kind, path, expected=""):
        super().__init__(kind, path, expected)
        self.kind, self.path, self.expected = kind, path, expected


@dataclass(frozen=True)
class Tagged:
    """Objects told apart by one key, which the variants need not list."""

    key: str
    variants: dict
    default: str | None = None


def at_least(minimum):
    return range(minimum, 2**63)


def unchecked(names):
    """Fields that the API knows and the stand-in does not interpret."""
    return dict.fromkeys(names.split(), object)


def check(value, shape, path=()):
    if shape is object:
        return
    options = shape if isinstance(shape, tuple) else (shape,)
    fitting = [option for option in options if _json_type(option) is type(value)]
    if not fitting:
        raise Mismatch("type", path, " or ".join(_TYPE_NAMES[_json_type(option)] for option in options))
    match shape := fitting[0]:
        case dict():
            _check_fields(value, shape, path)
        case Tagged(key, variants, default):
            if key not in value and default is None:
                raise Mismatch("missing", (*path, key))
            tag = value.get(key, default)
            check(tag, set(variants), (*path, key))
            check({name: item for name, item in value.items() if name != key}, variants[tag], path)
        case list([element]):
            for index, item in enumerate(value):
                check(item, element, (*path, index))
        case set() if value not in shape:
            raise Mismatch("value", path, "one of " + ", ".join(map(repr, sorted(shape))))
        case range() if value not in shape:
            raise Mismatch("value", path, f"a value >= {shape.start}")
        case re.Pattern() if not shape.fullmatch(value):
            raise Mismatch("value", path, f"a string that matches pattern '^{shape.pattern}$'")


def _check_fields(value, shape, path):
    fields = {name.rstrip("!"): field for name, field in shape.items() if name is not ...}
    for name in fields:
        if name + "!" in shape and name not in value:
            raise Mismatch("missing", (*path, name))
    for name, item in value.items():
        if name in fields:
            check(item, fields[name], (*path, name))
        elif ... not in shape:
            raise Mismatch("unknown", (*path, name))


def _json_type(shape):
    if isinstance(shape, type):
        return shape
    return {Tagged: dict, set: str, re.Pattern: str, range: int}.get(type(shape), type(shape))


_TYPE_NAMES = {
    dict: "an object",
    list: "an array",
    str: "a string",
    int: "an integer",
    float: "a decimal",
    bool: "a boolean",
    type(None): "null",
}
