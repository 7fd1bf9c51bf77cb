"""Probes of every kind with the failures that each must have, and seeded suites and traces."""

import copy
import random

RAN = {"exitCode": 0, "stdout": "Built\n12 passed\n", "stderr": "warning: slow\n"}
WEB, OPEN = {"host": "127.0.0.1", "port": 80}, {"host": "0.0.0.0", "port": 80}
NOON = "2026-05-21T12:00:00Z"
PNG = {"path": "a.png", "headerBytes": [137, 80, 78, 71], "width": 4, "height": 3, "byteSize": 100}
TABLE = {"path": "a.csv", "columnCount": 2, "columnNames": ["a", "b"], "lineCount": 3}
LINK = {"path": "a.lock", "isSymlink": True}
MISSING = "missing-observation"


def files(present, required, allowed, **more):
    return {"presentFiles": present, "requiredFiles": required, "allowedFiles": allowed, **more}


def text(content, **more):
    return {"path": "a.json", "content": content, **more}


def left(*paths, **more):
    return {"entries": [{"path": one} if isinstance(one, str) else one for one in paths], **more}


def rank(number, loss="0.5", steps=10):
    return {"rank": number, "steps": steps, "observations": {"loss": loss}}


def aged(mtime):
    return left({"path": "a.pid", "mtime": mtime}, now=NOON, maxLockfileAgeMs=60_000)


CASES = [
    ("terminal", RAN | {"requiredStdoutPatterns": [r"\d+ passed"], "forbiddenStdoutPatterns": ["slow"]}, []),
    ("terminal", RAN | {"requiredStdoutPatterns": [{"source": "^12 PASSED$", "flags": "im"}]}, []),
    ("terminal", RAN | {"exitCode": 2, "expectedExitCode": 2}, []),
    ("terminal", RAN | {"exitCode": 2}, ["unexpected-exit-code"]),
    (
        "terminal",
        RAN | {"requiredStdoutPatterns": ["^12"], "forbiddenStdoutPatterns": ["Built"]},
        ["missing-stdout-pattern", "forbidden-stdout-pattern"],
    ),
    (
        "terminal",
        RAN | {"requiredStderrPatterns": ["passed"], "forbiddenStderrPatterns": ["warn"]},
        ["missing-stderr-pattern", "forbidden-stderr-pattern"],
    ),
    ("directory", files(["a", "x.log"], ["a"], ["a", "b"], ignoredPatterns=[r"\.log$"]), []),
    ("directory", files(["b"], ["a"], ["a"]), ["unexpected-file", "missing-file"]),
    ("directory", files(["a"], ["a"], []), ["unexpected-file"]),
    ("directory", files(["a"], ["a"], ["a"], ignoredPatterns=["a"]), ["missing-file"]),
    ("service", {"observed": [WEB, OPEN], "required": [WEB | {"protocol": "tcp"}]}, []),
    ("service", {"observed": [OPEN], "required": [WEB]}, ["wrong-interface"]),
    ("service", {"observed": [WEB | {"protocol": "udp"}], "required": [WEB]}, ["missing-endpoint"]),
    ("service", {"observed": [WEB], "required": [], "allowed": []}, ["unexpected-endpoint"]),
    ("artifact", text('{"a": {"b": null}}\n', requiredJsonFields=["a.b"], expectedLineEnding="lf"), []),
    (
        "artifact",
        text("x", requiredSubstrings=["X"], forbiddenSubstrings=["x"]),
        ["missing-substring", "forbidden-substring"],
    ),
    ("artifact", text("a\r\nb\n", expectedLineEnding="lf"), ["wrong-line-ending"]),
    ("artifact", text("a\r\nb\n", expectedLineEnding="crlf"), ["wrong-line-ending"]),
    ("artifact", text("{", requiredJsonFields=["a", "b"]), ["invalid-json"]),
    ("artifact", text('{"a": [1]}', requiredJsonFields=["a", "a.0"]), ["missing-json-field"]),
    ("cleanup", left("a.py", LINK, "b.bak", "c.pid", backupPatterns=[], ignoredPatterns=["^c"]), []),
    (
        "cleanup",
        left("a.LOCK", "b.swp", "c~", "d/.DS_Store", ".~lock.a#", "e.orig"),
        ["stale-lockfile", *["stray-sidecar"] * 4, "stray-backup"],
    ),
    ("cleanup", aged("2026-05-21T13:59:00+02:00"), []),
    ("cleanup", aged("2026-05-21T11:58:59.999Z"), ["stale-lockfile"]),
    ("cleanup", left("a.pid", LINK, maxLockfileAgeMs=1, allowedSymlinkTargets=[]), [MISSING] * 2),
    (
        "cleanup",
        left(LINK, LINK | {"symlinkBroken": True}, forbidSymlinks=True),
        ["stray-symlink", "broken-symlink"],
    ),
    (
        "cleanup",
        left(LINK | {"symlinkTarget": "b"}, LINK | {"symlinkTarget": "c"}, allowedSymlinkTargets=["b"]),
        ["stray-symlink"],
    ),
    (
        "media",
        PNG | {"expectedMagicBytes": [137, 80], "expectedWidth": 4, "minByteSize": 100, "maxByteSize": 100},
        [],
    ),
    (
        "media",
        PNG | {"expectedMagicBytes": [137, 80, 78, 71, 13], "expectedWidth": 0, "expectedHeight": 4},
        ["wrong-magic-bytes", "wrong-dimensions", "wrong-dimensions"],
    ),
    ("media", PNG | {"minByteSize": 101, "maxByteSize": 99}, ["wrong-byte-size"] * 2),
    (
        "media",
        TABLE | {"expectedColumnCount": 3, "requiredColumnNames": ["a", "c"], "expectedLineCount": 2},
        ["wrong-column-count", "missing-column", "wrong-line-count"],
    ),
    (
        "media",
        TABLE | {"expectedMagicBytes": [], "expectedWidth": 1, "expectedHeight": 1, "minByteSize": 0},
        [MISSING] * 4,
    ),
    (
        "media",
        PNG | {"expectedColumnCount": 1, "requiredColumnNames": [], "expectedLineCount": 0},
        [MISSING] * 3,
    ),
    (
        "distributed",
        {
            "ranks": [rank(1), rank(0)],
            "worldSize": 2,
            "expectedWorldSize": 2,
            "expectedSteps": 10,
            "mustMatchAcrossRanks": ["loss"],
        },
        [],
    ),
    (
        "distributed",
        {"ranks": [rank(0), rank(0)], "worldSize": 2, "expectedWorldSize": 4},
        ["wrong-world-size", "duplicate-rank", "missing-rank"],
    ),
    (
        "distributed",
        {"ranks": [rank(0), rank(1, "0.6", 9)], "expectedSteps": 10, "mustMatchAcrossRanks": ["loss"]},
        ["wrong-step-count", "rank-divergence"],
    ),
    (
        "distributed",
        {"ranks": [rank(0), {"rank": 1}], "expectedSteps": 10, "mustMatchAcrossRanks": ["loss"]},
        [MISSING] * 2,
    ),
    (
        "distributed",
        {"ranks": [], "expectedWorldSize": 1, "expectedSteps": 1, "mustMatchAcrossRanks": ["a"]},
        [MISSING] * 3,
    ),
]
KINDS = list(dict.fromkeys(kind for kind, _, _ in CASES))


def suite_of(*cases):
    return {"schema_version": 1, "probes": [{"kind": kind, "inputs": inputs} for kind, inputs, *_ in cases]}


_PATHS = ["a", "b/c.txt", "a.lock", "A.PID", "x.swp", "y~", ".DS_Store", "d/.~lock.a#", "e.bak", "é.orig", ""]
_TEXTS = ["", "ok\n", "a\r\nb\r\n", "A\nb\r\n", '{"a": {"b": null}, "c": [1]}', '{"a": 1}\n', "[]", "{", "é"]
_SOURCES = ["", "a", "^b", "a.b", r"\.lock$", r"\w+\s", "(?i)OK", "a b", "[^a-z]$", "É"]
_TIMES = [NOON, "2026-05-21T11:59:00.250Z", "2026-05-21T13:00:00+02:00", "2026-05-21T11:00:00", "2026-05-20"]
_JUNK = [
    None,
    "text",
    "",
    "(",
    "0",
    0,
    -1,
    1.5,
    2.0,
    True,
    [],
    [None],
    [1],
    ["a"],
    {},
    {"source": "a", "flags": "q"},
]
_SECTIONS = {"service": "services", "artifact": "artifacts"}


class Maker:
    """Its values come from small pools, so that passes and each failure are all common."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def suite(self, kind):
        probes = []
        for one in [kind, *self.some(lambda: self.pick(KINDS), self.pick([0, 0, 2]))]:
            seen, wanted = self.halves(one)
            probes.append({"kind": one, "inputs": seen | wanted} | self.maybe(label="x"))
        return {"schema_version": 1, "probes": probes}

    def trace(self, kind):
        observations, expectations = {}, {}
        for one in [kind, *self.some(lambda: self.pick(KINDS), 2)]:
            (seen, wanted), section = self.halves(one), _SECTIONS.get(one, one)
            if "path" in seen:
                wanted |= {"path": self.pick([seen["path"]] * 9 + ["other"])} | self.maybe(label="own")
                seen, wanted = (
                    [*observations.get(section, []), seen],
                    [*expectations.get(section, []), wanted],
                )
            if self.random.random() < 0.9:
                observations["workdir" if one == "directory" else section] = (
                    seen["observed"] if one == "service" else seen
                )
            if self.random.random() < 0.8:
                expectations[section] = wanted
        return {"schema_version": 1, "observations": observations, "expectations": expectations} | self.maybe(
            label="all"
        )

    def spoiled(self, document):
        """With one value replaced, one key dropped or one key added. Some of these are still valid."""
        document = copy.deepcopy(document)
        holder, key = self.pick(list(_places(document)))
        action = self.random.random()
        if action < 0.25:
            del holder[key]
        elif action < 0.4 and isinstance(holder, dict) and "source" not in holder:
            holder[self.pick([key + "s", key.lower() + "_", "exit_code"])] = holder[key]
        else:
            holder[key] = self.pick(_JUNK)
        return document

    def pick(self, choices):
        return self.random.choice(choices)

    def some(self, make, most=3):
        return [make() for _ in range(self.random.randint(0, most))]

    def maybe(self, **values):
        return {key: value for key, value in values.items() if self.random.random() < 0.45}

    def halves(self, kind):
        pick, some, maybe = self.pick, self.some, self.maybe

        def among(pool, most=3):
            return some(lambda: pick(pool), most)

        def patterns(*keys):
            flags = ["", "i", "m", "s", "x", "u", "ims"]
            forms = [*_SOURCES, *({"source": one} | maybe(flags=pick(flags)) for one in _SOURCES)]
            return maybe(**{f"{key}Patterns": among(forms, 2) for key in keys})

        def numbers(*keys):
            return maybe(**{key: pick([0, 1, 2, 2, 2]) for key in keys})

        def endpoints():
            return some(lambda: pick([WEB, OPEN, WEB | {"port": 81}]) | maybe(protocol=pick(["tcp", "udp"])))

        def entry():
            link = maybe(
                isSymlink=pick([True, False]), symlinkTarget=pick("ab"), symlinkBroken=pick([True, False])
            )
            return {"path": pick(_PATHS)} | link | maybe(mtime=pick(_TIMES))

        def report():
            return (
                {"rank": pick([0, 1, 2])}
                | numbers("steps")
                | maybe(observations={"a": pick(["", "y"])} | maybe(b="x"))
            )

        match kind:
            case "terminal":
                seen = {"exitCode": pick([0, 0, 0, 2]), "stdout": pick(_TEXTS), "stderr": pick(_TEXTS)}
                streams = patterns("requiredStdout", "forbiddenStdout", "requiredStderr", "forbiddenStderr")
                return seen, numbers("expectedExitCode") | streams
            case "directory":
                wanted = {"requiredFiles": among(_PATHS[:3], 1), "allowedFiles": among(_PATHS[:3], 6)}
                return {"presentFiles": among(_PATHS[:3])}, wanted | patterns("ignored")
            case "service":
                return {"observed": endpoints()}, {"required": endpoints()} | maybe(allowed=endpoints())
            case "artifact":
                return {"path": pick(_PATHS), "content": pick(_TEXTS)}, maybe(
                    expectedLineEnding=pick(["lf", "crlf"]),
                    requiredSubstrings=among(["", "a", "ok"], 2),
                    forbiddenSubstrings=among(["", "a", "é"], 2),
                    requiredJsonFields=among(["a", "a.b", "c.0", ""], 2),
                )
            case "cleanup":
                return {"entries": some(entry, 4)}, patterns(
                    "lockfile", "sidecar", "backup", "ignored"
                ) | maybe(
                    now=pick(_TIMES),
                    maxLockfileAgeMs=pick([0, 59_749, 59_750, 3_600_000]),
                    forbidSymlinks=pick([True, False]),
                    allowedSymlinkTargets=among("ab"),
                )
            case "media":
                seen = numbers("width", "height", "byteSize", "columnCount", "lineCount")
                seen |= {"path": pick(_PATHS)} | maybe(headerBytes=among([1, 255]), columnNames=among("ab"))
                wanted = numbers("expectedWidth", "expectedHeight", "minByteSize", "maxByteSize")
                wanted |= numbers("expectedColumnCount", "expectedLineCount")
                return seen, maybe(
                    **wanted, expectedMagicBytes=among([1, 255], 2), requiredColumnNames=among("ab")
                )
        wanted = numbers("expectedWorldSize", "expectedSteps") | maybe(mustMatchAcrossRanks=among("aab", 2))
        return {"ranks": some(report)} | numbers("worldSize"), wanted


def _places(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from _places(value[key])
