"""What each kind of probe requires. These are pure: patterns have been tried, and the time is given."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from attractor.checks.probes import shapes
from attractor.checks.probes.searching import Matches
from attractor.checks.probes.shapes import Pattern, moment

_LONGEST_QUOTE = 200


class Failure(NamedTuple):
    kind: str
    message: str
    path: str | None = None
    endpoint: dict[str, object] | None = None
    rank: int | None = None
    key: str | None = None


def unobserved(
    what: str, path: str | None = None, rank: int | None = None, key: str | None = None
) -> Failure:
    return Failure("missing-observation", f"{what} was not observed", path, rank=rank, key=key)


def sought(probe: shapes.Probe) -> tuple[list[Pattern], list[str]]:
    """The patterns of a probe, and the texts in which they are looked for."""
    match probe.inputs:
        case shapes.Directory() as inputs:
            return inputs.ignored_patterns, inputs.present_files
        case shapes.Cleanup() as tidy:
            patterns = [one for group in _leftovers(tidy) for one in group]
            return [*tidy.ignored_patterns, *patterns], [entry.path for entry in tidy.entries]
        case shapes.Terminal() as run:
            patterns = [one for _, _, required, forbidden in _streams(run) for one in (*required, *forbidden)]
            return patterns, [run.stdout, run.stderr]
    return [], []


def failures(probe: shapes.Probe, matches: Matches, now: datetime) -> Iterator[Failure]:
    match inputs := probe.inputs:
        case shapes.Directory():
            return _directory(inputs, matches)
        case shapes.Terminal():
            return _terminal(inputs, matches)
        case shapes.Service():
            return _service(inputs)
        case shapes.Artifact():
            return _artifact(inputs)
        case shapes.Cleanup():
            return _cleanup(inputs, matches, now)
        case shapes.Media():
            return _media(inputs)
        case shapes.Distributed():
            return _distributed(inputs)


def _directory(inputs: shapes.Directory, matches: Matches) -> Iterator[Failure]:
    ignored, allowed = _any(inputs.ignored_patterns, matches), set(inputs.allowed_files)
    for path in inputs.present_files:
        if path not in ignored and path not in allowed:
            yield Failure("unexpected-file", f"{path} is there, and is not among allowedFiles", path)
    present = set(inputs.present_files) - ignored
    for path in inputs.required_files:
        if path not in present:
            why = "is required, and ignoredPatterns hides it" if path in ignored else "is not there"
            yield Failure("missing-file", f"{path} {why}", path)


def _streams(inputs: shapes.Terminal) -> Iterator[tuple[str, str, list[Pattern], list[Pattern]]]:
    yield "stdout", inputs.stdout, inputs.required_stdout_patterns, inputs.forbidden_stdout_patterns
    yield "stderr", inputs.stderr, inputs.required_stderr_patterns, inputs.forbidden_stderr_patterns


def _terminal(inputs: shapes.Terminal, matches: Matches) -> Iterator[Failure]:
    if inputs.exit_code != inputs.expected_exit_code:
        yield Failure(
            "unexpected-exit-code", f"it exited with {inputs.exit_code}, not {inputs.expected_exit_code}"
        )
    for stream, text, required, forbidden in _streams(inputs):
        for one in required:
            if text not in matches[one]:
                yield Failure(
                    f"missing-{stream}-pattern", f"nothing in {stream} matches /{one.source}/{one.flags}"
                )
        for one in forbidden:
            if text in matches[one]:
                yield Failure(f"forbidden-{stream}-pattern", f"{stream} matches /{one.source}/{one.flags}")


def _service(inputs: shapes.Service) -> Iterator[Failure]:
    observed = set(inputs.observed)
    by_port = {(one.protocol, one.port): one for one in reversed(inputs.observed)}
    for one in inputs.required:
        if one in observed:
            continue
        if other := by_port.get((one.protocol, one.port)):
            yield Failure("wrong-interface", f"it listens at {other}, not {one}", endpoint=one.as_json())
        else:
            yield Failure("missing-endpoint", f"nothing listens at {one}", endpoint=one.as_json())
    allowed = observed if inputs.allowed is None else set(inputs.allowed)
    for one in inputs.observed:
        if one not in allowed:
            yield Failure("unexpected-endpoint", f"{one} is open, and is not allowed", endpoint=one.as_json())


def _artifact(inputs: shapes.Artifact) -> Iterator[Failure]:
    path, content = inputs.path, inputs.content
    for text in inputs.required_substrings:
        if text not in content:
            yield Failure("missing-substring", f"{path} lacks {_quoted(text)}", path)
    for text in inputs.forbidden_substrings:
        if text in content:
            yield Failure("forbidden-substring", f"{path} holds {_quoted(text)}", path)
    ending = inputs.expected_line_ending
    if ending and (wrong := re.search(r"\r\n" if ending == "lf" else r"(?<!\r)\n", content)):
        line = content.count("\n", 0, wrong.end())
        yield Failure("wrong-line-ending", f"line {line} of {path} does not end in {ending.upper()}", path)
    if not inputs.required_json_fields:
        return
    try:
        document = json.loads(content, parse_int=str, parse_constant=_no_json)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        yield Failure("invalid-json", f"{path} is not JSON ({cause})", path)
        return
    for field in inputs.required_json_fields:
        if not _has(document, field.split(".")):
            yield Failure("missing-json-field", f"{path} has no field {field}", field)


def _no_json(word: str) -> None:
    raise ValueError(f"it holds {word}")


def _has(value: object, keys: Iterable[str]) -> bool:
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            return False
        value = value[key]
    return True


@cache
def _usual_leftovers() -> list[list[Pattern]]:
    sidecars = r"(?i:\.sw[op])$|~$|(?:^|/)(?:\.DS_Store|\.~lock\..*#)$"
    return [[Pattern(source=one)] for one in (r"(?i)\.(?:lock|lck|pid)$", sidecars, r"(?i)\.(?:bak|orig)$")]


def _leftovers(inputs: shapes.Cleanup) -> list[list[Pattern]]:
    """The patterns of lockfiles, sidecars and backups. An empty list switches the usual ones off."""
    given = (inputs.lockfile_patterns, inputs.sidecar_patterns, inputs.backup_patterns)
    return [usual if own is None else own for own, usual in zip(given, _usual_leftovers(), strict=True)]


def _cleanup(inputs: shapes.Cleanup, matches: Matches, now: datetime) -> Iterator[Failure]:
    ignored, now = _any(inputs.ignored_patterns, matches), moment(inputs.now) if inputs.now else now
    locks, sidecars, backups = (_any(patterns, matches) for patterns in _leftovers(inputs))
    targets = None if inputs.allowed_symlink_targets is None else set(inputs.allowed_symlink_targets)
    for entry in inputs.entries:
        if (path := entry.path) in ignored:
            continue
        if entry.is_symlink:
            yield from _link(entry, inputs.forbid_symlinks, targets)
        elif path in locks:
            yield from _lockfile(entry, inputs.max_lockfile_age_ms, now)
        elif path in sidecars:
            yield Failure("stray-sidecar", f"{path} was left by an editor or the system", path)
        elif path in backups:
            yield Failure("stray-backup", f"{path} is a backup that was left behind", path)


def _link(entry: shapes.Entry, forbidden: bool, targets: set[str] | None) -> Iterator[Failure]:
    path, target = entry.path, entry.symlink_target
    if entry.symlink_broken:
        yield Failure("broken-symlink", f"{path} is a link to nothing", path)
    elif forbidden:
        yield Failure("stray-symlink", f"{path} is a link, and none is allowed", path)
    elif targets is not None and target is None:
        yield unobserved(f"the symlinkTarget of {path}", path)
    elif targets is not None and target not in targets:
        yield Failure("stray-symlink", f"{path} links to {target}, which is not allowed", path)


def _lockfile(entry: shapes.Entry, oldest: int | None, now: datetime) -> Iterator[Failure]:
    path = entry.path
    if oldest is None:
        yield Failure("stale-lockfile", f"{path} is a lockfile that was left behind", path)
    elif entry.mtime is None:
        yield unobserved(f"the mtime of {path}", path)
    elif (age := (now - moment(entry.mtime)) // timedelta(milliseconds=1)) > oldest:
        yield Failure("stale-lockfile", f"{path} is {age:,} ms old, and the limit is {oldest:,}", path)


def _media(inputs: shapes.Media) -> Iterator[Failure]:
    path = inputs.path

    def differs(kind: str, key: str, seen: object, wanted: object) -> Iterator[Failure]:
        if wanted is not None and seen is None:
            yield unobserved(f"the {key} of {path}", path)
        elif wanted is not None and seen != wanted:
            yield Failure(kind, f"{path} has {key} {seen}, not {wanted}", path)

    magic, header = inputs.expected_magic_bytes, inputs.header_bytes
    yield from differs("wrong-magic-bytes", "headerBytes", header and header[: len(magic or ())], magic)
    yield from differs("wrong-dimensions", "width", inputs.width, inputs.expected_width)
    yield from differs("wrong-dimensions", "height", inputs.height, inputs.expected_height)
    size, least, most = inputs.byte_size, inputs.min_byte_size, inputs.max_byte_size
    if size is None and (least, most) != (None, None):
        yield unobserved(f"the byteSize of {path}", path)
    if size is not None and least is not None and size < least:
        yield Failure("wrong-byte-size", f"{path} has {size:,} bytes, and needs {least:,}", path)
    if size is not None and most is not None and size > most:
        yield Failure("wrong-byte-size", f"{path} has {size:,} bytes, and may have {most:,}", path)
    yield from differs("wrong-column-count", "columnCount", inputs.column_count, inputs.expected_column_count)
    if inputs.required_column_names is not None and inputs.column_names is None:
        yield unobserved(f"the columnNames of {path}", path)
    else:
        columns = set(inputs.column_names or ())
        for name in inputs.required_column_names or ():
            if name not in columns:
                yield Failure("missing-column", f"{path} has no column {_quoted(name)}", name)
    yield from differs("wrong-line-count", "lineCount", inputs.line_count, inputs.expected_line_count)


def _distributed(inputs: shapes.Distributed) -> Iterator[Failure]:
    size, wanted = inputs.world_size, inputs.expected_world_size
    if wanted is not None and size is None:
        yield unobserved("the worldSize")
    elif wanted is not None and size != wanted:
        yield Failure("wrong-world-size", f"the world size is {size}, not {wanted}")
    ranks: dict[int, shapes.Rank] = {}
    for report in inputs.ranks:
        if ranks.setdefault(report.rank, report) is not report:
            yield Failure("duplicate-rank", f"rank {report.rank} reported again", rank=report.rank)
    for rank in range(size or 0):
        if rank not in ranks:
            yield Failure("missing-rank", f"rank {rank} of {size} is silent", rank=rank)
    if inputs.expected_steps is not None:
        yield from _steps(list(ranks.values()), inputs.expected_steps)
    for key in inputs.must_match_across_ranks or ():
        yield from _agreement(list(ranks.values()), key)


def _steps(reports: Sequence[shapes.Rank], wanted: int) -> Iterator[Failure]:
    if not reports:
        yield unobserved("any rank's count of steps")
    for one in reports:
        if one.steps is None:
            yield unobserved(f"rank {one.rank}'s count of steps", rank=one.rank)
        elif one.steps != wanted:
            yield Failure(
                "wrong-step-count", f"rank {one.rank} took {one.steps} steps, not {wanted}", rank=one.rank
            )


def _agreement(reports: Sequence[shapes.Rank], key: str) -> Iterator[Failure]:
    if not reports:
        yield unobserved(f"any rank's {_quoted(key)}", key=key)
    elif silent := [one.rank for one in reports if key not in one.observations]:
        yield from (unobserved(f"rank {rank}'s {_quoted(key)}", rank=rank, key=key) for rank in silent)
    elif len(values := sorted({one.observations[key] for one in reports})) > 1:
        shown = ", ".join(map(_quoted, values[:5]))
        yield Failure(
            "rank-divergence", f"the ranks have {len(values)} values of {_quoted(key)}: {shown}", key=key
        )


def _any(patterns: Iterable[Pattern], matches: Matches) -> set[str]:
    return {text for pattern in patterns for text in matches[pattern]}


def _quoted(text: str) -> str:
    return json.dumps(text[:_LONGEST_QUOTE], ensure_ascii=False) + ("…" if text[_LONGEST_QUOTE:] else "")
