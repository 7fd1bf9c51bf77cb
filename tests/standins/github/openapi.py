"""Checks requests and replies against GitHub's published OpenAPI description."""

import functools
import json
import re
from pathlib import Path
from urllib.parse import unquote

from jsonschema.exceptions import best_match
from openapi_schema_validator import OAS30Validator, oas30_format_checker

from .messages import Refusal

DESCRIPTION = Path(__file__).resolve().parents[3] / ".cache" / "github-openapi-24.0.0.json"

_PLACEHOLDER = re.compile(r"\{(.+?)\}")


@functools.cache
def load(path):
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing. Run scripts/fetch-github-openapi to get it.")
    return Description(json.loads(path.read_bytes(), object_hook=_admit_null))


def _admit_null(node):
    # GitHub marks an enum nullable without listing null in it, and does send null.
    if node.get("nullable") is True and "enum" in node:
        node["enum"].append(None)
    # It also marks a reference nullable from outside, which the validator doesn't carry inward.
    if node.get("nullable") is True and node.keys() == {"nullable", "allOf"}:
        return {"anyOf": [{"nullable": True, "enum": [None]}, {"allOf": node["allOf"]}]}
    return node


class Description:
    def __init__(self, document):
        self.document = document
        self._root = OAS30Validator(
            {"components": document["components"]}, format_checker=oas30_format_checker
        )

    def operation(self, method, template):
        entry = self.document["paths"].get(template, {}).get(method.lower())
        if entry is None:
            raise LookupError(f"GitHub's OpenAPI description has no {method} {template}")
        return Operation(self, template, entry)

    def resolve(self, node):
        while "$ref" in node:
            _, _, kind, name = node["$ref"].split("/")
            node = self.document["components"][kind][name]
        return node

    def fault(self, schema, value):
        """Says what keeps the value from matching the schema, or returns None."""
        error = best_match(self._root.evolve(schema=schema).iter_errors(value))
        return f"{error.json_path}: {error.message[:500]}" if error else None


class Operation:
    def __init__(self, description, template, entry):
        self._description = description
        self._entry = entry
        parameters = map(description.resolve, entry.get("parameters", []))
        self._parameters = {(each["in"], each["name"]): each for each in parameters}
        self._names = _PLACEHOLDER.findall(template)
        self._pattern = re.compile(_PLACEHOLDER.sub(self._segment, template))

    def match(self, path):
        """Returns the typed path parameters, or None if the path is not this operation's."""
        found = self._pattern.fullmatch(path)
        if not found:
            return None
        try:
            return {
                name: self._typed("path", name, unquote(text))
                for name, text in zip(self._names, found.groups(), strict=True)
            }
        except Refusal:
            return None

    def query(self, request):
        for (place, name), parameter in self._parameters.items():
            if place == "query" and parameter.get("required") and name not in request.query:
                raise _invalid(f'"{name}" wasn\'t supplied.')
        return {name: self._typed("query", name, text) for name, text in request.query.items()}

    def check_body(self, body):
        schema = self._json_schema(self._entry.get("requestBody", {})) or {"maxProperties": 0}
        if fault := self._description.fault(schema, body):
            raise _invalid(fault)
        # GitHub ignores an unknown field, which would let a misspelt one pass every test.
        closed = "properties" in schema and not schema.get("additionalProperties")
        if closed and body and (unknown := sorted(body.keys() - schema["properties"].keys())):
            raise _invalid(f'"{unknown[0]}" is not a permitted key.')

    def reply_fault(self, reply):
        response = self._entry["responses"].get(str(reply.status))
        if response is None and reply.status < 400:
            return f"status {reply.status} is not described"
        schema = self._json_schema(response or {})
        if schema is None and reply.status >= 400:
            # The description leaves out errors that every endpoint can give, such as 401.
            schema = {"$ref": "#/components/schemas/basic-error"}
        if schema is None or isinstance(reply.body, bytes):
            return None
        return self._description.fault(schema, reply.body)

    def _segment(self, placeholder):
        slashes = self._parameters["path", placeholder[1]].get("x-multi-segment")
        return "(.+)" if slashes else "([^/]+)"

    def _typed(self, place, name, text):
        parameter = self._parameters.get((place, name))
        if parameter is None:
            raise _invalid(f'"{name}" is not a permitted parameter.')
        schema = self._description.resolve(parameter["schema"])
        value = text
        if schema.get("type") == "integer" and re.fullmatch(r"-?[0-9]+", text):
            value = int(text)
        elif schema.get("type") == "boolean":
            value = {"true": True, "false": False}.get(text, text)
        elif schema.get("type") == "array":
            value = text.split(",")
        if fault := self._description.fault(schema, value):
            raise _invalid(name + fault.removeprefix("$"))
        return value

    def _json_schema(self, holder):
        media = self._description.resolve(holder).get("content", {}).get("application/json")
        return self._description.resolve(media["schema"]) if media else None


def _invalid(reason):
    return Refusal(422, f"Invalid request.\n\n{reason}")
