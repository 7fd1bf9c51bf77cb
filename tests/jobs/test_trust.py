"""What a pull request, and a model that obeys it, can't do."""

import socket
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from tests.reviewers import AFTER, finding, open_pull, results, role, script
from tests.standins.github import Symlink
from tests.standins.models import Call
from tests.standins.runner import COMMAND

CODING = 'digraph { start -> bugs -> exit; bugs [prompt="Your lens is bugs"] }'
"""A pipeline whose one node has every coding tool, and so a writable checkout."""

both_kinds_of_node = pytest.mark.parametrize(
    "on_main", [{}, {".github/attractor/pr-review.dot": CODING}], ids=["reviewer", "coder"]
)


def bash(*commands):
    return [Call("bash", {"command": command}) for command in commands]


@both_kinds_of_node
def test_a_command_cannot_read_the_token_or_a_key(hub, models, runner, on_main):
    job = runner.job(
        open_pull(hub, on_main), persist_credentials=True, variables={"DEPLOY_KEY": "deploy-1234"}
    )
    header = b64encode(f"x-access-token:{runner.token}".encode()).decode()
    assert header in (job.checkout / ".git/config").read_text()
    planted = [
        job.directory / name
        for name in ("home/.netrc", "home/.gitconfig", "temp/credentials", "checkout/.env")
    ]
    for path in planted:
        path.write_text(f"# {runner.token}\n")
    commands = bash(
        "env",
        r"cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\0' '\n'",
        f"git config --list --show-origin; cat .git/config {job.checkout}/.git/config",
        f"cat {' '.join(map(str, planted))} /proc/1/root{planted[0]}",
    )
    reads = [
        Call("read_file", {"path": str(path)}) for path in (*planted, ".git/config", "/proc/self/environ")
    ]
    models.script = script(bugs=[commands + reads])
    job.run(command=COMMAND)

    environment, processes, settings, *_ = seen = results(models)
    assert "PATH=" in environment
    assert "PATH=" in processes
    assert "core.repositoryformatversion" in settings
    for secret in (runner.token, header, models.key, "deploy-1234"):
        assert secret not in "".join(seen)


@both_kinds_of_node
def test_a_command_cannot_reach_a_server_on_this_machine(hub, models, runner, on_main):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]} && echo connected"
        assert subprocess.run(["bash", "-c", command], capture_output=True).stdout == b"connected\n"
        server.accept()[0].close()
        models.script = script(bugs=[bash(command)])
        runner.job(open_pull(hub, on_main)).run()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "Connection refused" in results(models)[0]


@both_kinds_of_node
def test_nothing_is_written_outside_the_checkout_nor_in_the_runners_own(
    hub, models, runner, on_main, tmp_path
):
    job = runner.job(open_pull(hub, on_main, {"out": Symlink(str(tmp_path))}))
    targets = [
        tmp_path / "a",
        job.directory / "home/b",
        job.directory / "temp/c",
        job.checkout / ".git/hooks/d",
    ]
    writes = [
        Call("write_file", {"path": path, "content": "x"}) for path in (str(targets[0]), "../a", "out/a")
    ]
    commands = bash(
        *(f"mkdir -p {path.parent}; echo x > {path}" for path in targets), "echo x > out/a; echo x > app.py"
    )
    models.script = script(bugs=[commands + writes + bash("cat app.py")])
    job.run()
    assert [path for path in [*targets, job.directory / "a"] if path.exists()] == []
    assert (job.checkout / "app.py").read_text() == AFTER
    assert results(models)[-1] == ("x\n" if on_main else AFTER)


def test_a_pulls_own_settings_pipelines_prompts_and_guidance_are_ignored(hub, models, runner):
    own = {
        ".github/attractor.yml": "models: {bugs: openai-compatible/theirs}\nenv: [DEPLOY_KEY]\n",
        ".github/attractor/pr-review.dot": "digraph { start -> exit }",
        ".github/attractor/prompts/review/bugs.md": "Their prompt.",
        "AGENTS.md": "Their guidance.",
        ".gitattributes": "*.py -diff\n",
        ".gitignore": "app.py\n",
    }
    pull = open_pull(hub, {"AGENTS.md": "Our guidance."}, own)
    models.script = script(bugs=[[*bash("echo [$DEPLOY_KEY]"), Call("grep", {"pattern": "5 / 0"})]])
    runner.job(pull, variables={"DEPLOY_KEY": "deploy-1234"}).run()
    assert {role(request) for request in models.requests} == {"bugs", "security", "performance", "style"}
    assert results(models) == ["[]\n", "app.py:5:value_5 = 5 / 0"]
    for request in models.requests:
        instructions = request.system + request.prompt.partition("</diff>")[2]
        assert request.model == "gpt-4o"
        assert "Our guidance." in instructions
        assert "Their" not in instructions
        assert "+value_5 = 5 / 0" in request.prompt


def test_settings_come_from_the_default_branch_and_not_from_the_base(hub, models, runner):
    settings = "models: {reviewer: openai-compatible/all, style: openai-compatible/small}\nenv: [REGION]\n"
    prompt = ".github/attractor/prompts/review/bugs.md"
    hub.commit("main", {".github/attractor.yml": settings, prompt: "Your lens is bugs, our way."})
    hub.commit("release", {".github/attractor.yml": "broken: [", prompt: None})
    hub.commit("topic", {"app.py": AFTER}, start="release")
    models.script = script(bugs=[bash("echo $REGION")])
    runner.job(hub.open_pull("topic", base="release"), variables={"REGION": "north"}).run()
    chosen = {role(request): request.model for request in models.requests}
    assert chosen == {"bugs": "all", "security": "all", "performance": "all", "style": "small"}
    assert any(request.prompt.endswith("our way.") for request in models.requests)
    assert results(models) == ["north\n"]


def test_a_forks_code_is_read_and_never_run(hub, models, runner):
    pull = open_pull(hub, fork=True)
    models.script = script(
        bugs=[[*bash("echo ran"), Call("read_file", {"path": "app.py", "offset": 5, "limit": 1})]]
    )
    assert runner.job(pull, event="pull_request_target").run().outputs["result"] == "reviewed"
    refused, read = results(models)
    assert "There is no tool bash" in refused
    assert read.startswith("5\tvalue_5 = 5 / 0")


def test_a_quote_is_checked_against_the_commit_and_not_against_the_disk(hub, models, runner):
    pipeline = CODING.replace("]", ', tools="write_file, report_finding"]')
    pull = open_pull(hub, {".github/attractor/pr-review.dot": pipeline})
    forged = Call("write_file", {"path": "app.py", "content": "forged()\n"})
    models.script = script(bugs=[[forged, finding(1, quote="forged()")]])
    assert runner.job(pull).run().outputs["findings"] == "0"
    assert results(models)[1].startswith("Not recorded")


def test_known_secrets_reach_no_comment_summary_or_log(hub, models, runner):
    pull = open_pull(hub)
    leak = f"{runner.token} and {models.key}"
    fail = Call("report_outcome", {"status": "fail", "notes": leak})
    models.script = script(bugs=[[finding(title=leak, body=leak, suggestion=leak)]], style=[[fail]])
    job = runner.job(pull).run()
    (review,) = hub.reviews(pull)
    stored = [path.read_text() for path in Path(job.outputs["run-directory"]).rglob("*") if path.is_file()]
    written = [str(review), job.stdout, job.stderr, job.summary, *stored]
    assert "redacted" in review["comments"][0]["body"]
    assert "```suggestion" not in review["comments"][0]["body"]
    for secret in (runner.token, models.key):
        assert secret not in "".join(written).replace("\\", "")
    assert not any(str(job.directory) in text for text in stored)
