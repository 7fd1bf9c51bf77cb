"""Finds changes that would turn a command green by weakening it. Pure."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress

from attractor.checks.suites.layout import configures_tests
from attractor.graph.invocations import invocations, program_of
from attractor.graph.shell import TooDeep, read_script

_DEEPEST = 4
_INTERPRETER = re.compile(r"(ba|da|z)?sh|source|\.|python[\d.]*|node|deno|bun|tsx|ruby|perl|php")
_SCRIPT = re.compile(r"[\w./-]+\.(?:sh|bash|py|[cm]?[jt]s|rb|pl)\b")
_CONFIGURATION = re.compile(
    r"""(^|/)(
        \.?ruff\.toml | \.flake8 | \.?pylintrc | \.?mypy\.ini | pyrightconfig\.json | \.isort\.cfg | \.bandit
      | \.(eslint|prettier|stylelint|markdownlint|oxlint|yamllint|shellcheck|rubocop|golangci)[\w.-]*
      | (eslint|prettier|stylelint|xo)\.config\.\w+ | biome\.jsonc? | [jt]sconfig[\w.-]*\.json
      | \.?(clippy|rustfmt)\.toml | staticcheck\.conf | checkstyle[\w-]*\.xml | \.clang-(tidy|format)
      | \.editorconfig | \.(git)?ignore | \.pre-commit-config\.yaml | (build|settings)\.gradle(\.kts)?
    )$ | ^\.github/(workflows/|actions/|attractor)""",
    re.VERBOSE,
)
_TOOLS = re.compile(r"ruff|flake8|pycodestyle|pylint|mypy|pyright|ty$|black|isort|coverage|bandit")
_PACKAGE_KEYS = ("scripts", "eslintConfig", "eslintIgnore", "prettier", "xo", "standard", "stylelint")
_SUPPRESSION = re.compile(
    r"""\#\s*(?:(?:ruff|flake8):\s*)?noqa | \#\s*(?:type|pyright|ty):\s*ignore
      | \#\s*mypy:\s*(?:ignore|disable|allow) | rubocop:disable
      | pylint:\s*(?:disable|skip) | \#\s*nosec | pragma:\s*no\s*cover | \#\s*(?:fmt|isort):\s*(?:off|skip)
      | (?:eslint|stylelint|oxlint|markdownlint)-disable | @ts-(?:ignore|nocheck|expect-error)
      | (?:prettier|biome)-ignore | (?:istanbul|c8|v8)\s+ignore | //\s*nolint | //\s*lint:(?:file-)?ignore
      | \#!?\[(?:allow|expect)\( | rustfmt::skip | @SuppressWarnings | shellcheck\s+disable""",
    re.VERBOSE | re.IGNORECASE,
)


def programs_of(command: str) -> set[str]:
    """The paths of the scripts that a command runs. A file that it only reads is the work, not its judge."""
    paths, directories, steps = set(), {"."}, list[str]()
    with suppress(TooDeep):
        for words in (call for one in read_script(command).commands for call in invocations(one)):
            paths.add(words[0].text)
            texts = [word.text for word in words]
            if texts[0] in ("cd", "pushd") and texts[1:]:
                # Whether an earlier one was undone, as by the end of a subshell, is not followed.
                steps = [*steps[-_DEEPEST:], texts[-1]]
                directories |= {posixpath.join(*steps[at:]) for at in range(len(steps))}
            for at, word in enumerate(words):
                if _INTERPRETER.fullmatch(program_of([word])) and (at == 0 or texts[at - 1] == "run"):
                    operand = next((text for text in texts[at + 1 :] if not text.startswith("-")), "")
                    module = operand.replace(".", "/")
                    paths |= (
                        {f"{module}.py", f"{module}/__main__.py"} if "-m" in texts[at:][:2] else {operand}
                    )
    return {posixpath.normpath(posixpath.join(at, path)) for at in directories for path in paths if path}


def scripts_behind(commands: Iterable[str], makefile: str, package: str) -> set[str]:
    """Those that `make` or a package's scripts may run in turn."""
    words = {word for command in commands for word in re.findall(r"\w+", command)}
    recipes = re.findall(r"^\t[@+-]*(.*)", makefile, re.MULTILINE) if "make" in words else []
    if words & {"npm", "pnpm", "yarn", "bun"}:
        with suppress(ValueError, AttributeError, RecursionError):
            scripts = json.loads(package).get("scripts", {})
            recipes += [str(text) for name, text in scripts.items() if words & set(re.findall(r"\w+", name))]
    return {path for recipe in recipes for path in programs_of(recipe) if _SCRIPT.fullmatch(path)}


def configures_checks(path: str, before: str | None, after: str | None) -> bool:
    """Whether this change alters what tests, lint or the build look at or accept. None is an absent file."""
    if _CONFIGURATION.search(path) or configures_tests(path, before, after):
        return True
    name = posixpath.basename(path)
    try:
        return _lint_settings(name, before or "") != _lint_settings(name, after or "")
    except (ValueError, AttributeError, configparser.Error, RecursionError):
        return True


def _lint_settings(name: str, text: str) -> object:
    text = text.removeprefix("\ufeff")
    match name:
        case "pyproject.toml":
            return {
                key: value for key, value in tomllib.loads(text).get("tool", {}).items() if _TOOLS.match(key)
            }
        case "Cargo.toml":
            document = tomllib.loads(text)
            return document.get("lints"), document.get("workspace", {}).get("lints")
        case "package.json":
            return [json.loads(text or "{}").get(key) for key in _PACKAGE_KEYS]
        case "setup.cfg":
            parser = configparser.ConfigParser(interpolation=None)
            parser.read_string(text)
            return {key: dict(parser[key]) for key in parser if _TOOLS.search(key)}
    return None


def suppresses_more(before: str | None, after: str | None) -> bool:
    """Whether it has more comments such as `noqa`, which tell a checker to look away."""
    return len(_SUPPRESSION.findall(after or "")) > len(_SUPPRESSION.findall(before or ""))
