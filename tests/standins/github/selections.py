"""Enough of GraphQL to answer one operation with exactly the fields that it asks for.

An object is a dict. A field that takes arguments is a function.
"""

import inspect
import json
import re

_TOKEN = re.compile(r'\.\.\.|"(?:[^"\\]|\\.)*"|\$?\w+|[^\s,]')


class QueryError(Exception):
    """One with a kind nulls its field. One without fails the whole operation."""

    def __init__(self, message, kind=None):
        super().__init__(message)
        self.entry = {"message": message, **({"type": kind} if kind else {})}


def execute(query, variables, roots):
    errors = []
    try:
        operation, selections = _Parser(query, variables).document()
        data = _select(roots[operation], selections, errors)
    except QueryError as error:
        return {"errors": [error.entry]}
    return {"data": data, **({"errors": errors} if errors else {})}


def _select(value, selections, errors):
    if isinstance(value, list):
        return [_select(each, selections, errors) for each in value]
    if value is None or not (selections or isinstance(value, dict)):
        return value
    if not (selections and isinstance(value, dict)):
        raise QueryError("An object must have selections, and a scalar can't.")
    chosen = {}
    for alias, name, arguments, inner in selections:
        if name != "...":
            chosen[alias] = _select(_field(value, name, arguments, errors), inner, errors)
        elif arguments in (value["__typename"], *value.get("__interfaces", ())):
            chosen |= _select(value, inner, errors)
    return chosen


def _field(value, name, arguments, errors):
    if name not in value:
        raise QueryError(f"The stand-in has no field '{name}' on type '{value['__typename']}'")
    resolve = value[name] if callable(value[name]) else lambda: value[name]
    try:
        inspect.signature(resolve).bind(**arguments)
    except TypeError as error:
        raise QueryError(f"Field '{name}': {error}") from None
    try:
        return resolve(**arguments)
    except QueryError as error:
        if "type" not in error.entry:
            raise
        errors.append(error.entry)
        return None


class _Parser:
    def __init__(self, query, variables):
        self._tokens = _TOKEN.findall(query)
        self._given = variables
        self._declared = {}
        self._used = set()

    def document(self):
        operation = self._next() if self._tokens[:1] in (["query"], ["mutation"]) else "query"
        if self._tokens and self._tokens[0].isidentifier():
            self._next()
        if self._skip("("):
            while not self._skip(")"):
                self._declare()
        selections = self._selections()
        if self._tokens:
            raise QueryError(f'Parse error on "{self._tokens[0]}"')
        if unused := self._declared.keys() - self._used:
            raise QueryError(f"Variable {min(unused)} is declared but not used")
        return operation, selections

    def _declare(self):
        name, _, kind, required = self._next(), self._expect(":"), self._next(), self._skip("!")
        value = self._given.get(name[1:])
        if required if value is None else type(value) is not {"Int": int, "Boolean": bool}.get(kind, str):
            raise QueryError(f"Variable {name} of type {kind} was provided invalid value")
        self._declared[name] = value

    def _selections(self):
        self._expect("{")
        found = []
        while not self._skip("}"):
            alias = self._next()
            name = self._next() if self._skip(":") else alias
            if name == "...":
                self._expect("on")
                arguments = self._next()
            else:
                arguments = self._pairs(")") if self._skip("(") else {}
            found.append((alias, name, arguments, self._selections() if self._tokens[:1] == ["{"] else None))
        return found

    def _pairs(self, end):
        pairs = {}
        while not self._skip(end):
            name, _ = self._next(), self._expect(":")
            pairs[name] = self._value()
        return pairs

    def _value(self):
        token = self._next()
        if token == "{":
            return self._pairs("}")
        if token.isupper() and token.isidentifier():
            return token
        if not token.startswith("$"):
            return json.loads(token)
        if token not in self._declared:
            raise QueryError(f"Variable {token} is used but not declared")
        self._used.add(token)
        return self._declared[token]

    def _next(self):
        if not self._tokens:
            raise QueryError("Unexpected end of document")
        return self._tokens.pop(0)

    def _skip(self, token):
        return self._tokens[:1] == [token] and bool(self._next())

    def _expect(self, token):
        if (found := self._next()) != token:
            raise QueryError(f'Parse error on "{found}"')
