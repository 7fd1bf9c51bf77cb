"""Maven's Surefire and Failsafe, however Maven is started."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from attractor.checks.suites.command import Command, all_of, within
from attractor.checks.suites.ecosystem import Ecosystem, extends
from attractor.checks.suites.junit import junit_cases
from attractor.checks.suites.results import Case, Named
from attractor.checks.suites.trial import Trial

# Without the first, modules that depend on one with a failing test are not tested.
_THOROUGH = ("-Dmaven.test.failure.ignore=true", "-Dsurefire.skipAfterFailureCount=0")
_UNCOMPILED = re.compile(r"^\[ERROR\] (?:file://)?(/.+?\.(?:java|kt)):(.*)$", re.M)

# Surefire can't be told where to write. Unlike a file's other times, that of its last change can't be set.
_COLLECT = r"""
status=$?
cd {root} || exit
find . -type f -regex '.*/\(surefire\|failsafe\)-reports/TEST-[^/]*\.xml' -cnewer {stamp} \
    -exec cp --parents --no-dereference -t {reports} -- {{}} +
grep -rqE '<(failure|error)[ >]' {reports} && exit 1
exit $status
"""


class Maven(Ecosystem):
    programs = "mvnw?"
    suffixes = (".java", ".kt")

    def telling_files(self) -> list[str]:
        return []

    def usual_command(self) -> str | None:
        return all_of([within(home, ["mvn", "test"]) for home in self.tops("pom.xml")]) or None

    def hint(self, command: Command, files: Sequence[str]) -> str:
        words = command.words if command.words and command.mentions(self.programs) else ["mvn", "test"]
        return command.instead(*words, "-o", *_selection(files))

    def script(self, trial: Trial, script: str) -> str:
        trial.lend("mvn", "maven/mvn")
        options = " ".join([*_THOROUGH, *_selection(self.own(trial.files))])
        reports, stamp = shlex.quote(trial.directory("maven/reports")), trial.quoted("maven/mvn")
        return (
            extends("PATH", trial.path("maven"), ":")
            + extends("MAVEN_OPTS", options, " ")
            + f"(\n{re.sub(r'(?<=/mvnw) ', ' -o -B ', script)}\n)"
            + _COLLECT.format(root=shlex.quote(trial.root), stamp=stamp, reports=reports)
        )

    def cases(self, trial: Trial, output: str) -> Iterator[Named]:
        files = {}
        for file in self.own([*self.paths, *trial.files]):
            if found := re.fullmatch(r"(?=.*\.\w+\Z)(?:(.*)/)?src/\w+/(?:java|kotlin)/(.*)\.\w+", file):
                files[found[1] or ".", found[2].replace("/", ".")] = file
        for path, report in trial.named_reports("maven/reports"):
            module = str(PurePosixPath(path).relative_to("maven/reports").parent.parent.parent)
            for name, case in junit_cases(report, trial.root):
                file = files.get((module, re.split(r"::|\$", name)[0]), "")
                yield name if module == "." else f"{module}::{name}", case.model_copy(update={"file": file})
        for path, said in _UNCOMPILED.findall(output):
            file = path.removeprefix(f"{trial.root}/")
            yield file, Case(state="broken", message=said, file=file)


def _selection(files: Sequence[str]) -> list[str]:
    names = [PurePosixPath(file).stem for file in files]
    if not names or not all(name.isidentifier() for name in names):
        return []
    # The stars take in nested classes.
    return [f"-Dtest={','.join(f'{name}*' for name in names)}", "-Dsurefire.failIfNoSpecifiedTests=false"]
