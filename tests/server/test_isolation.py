"""What a command on a server can see, reach and use. Every address here is one that the test listens on."""

import asyncio
import json
import os
import re
import shutil
import socket
import sys
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from pathlib import Path

import pytest

from attractor.llm.providers import find_endpoint
from attractor.record.faults import Fault
from attractor.server.config import Config
from attractor.server.isolation import job_environment
from attractor.workspace.addresses import is_own
from attractor.workspace.in_place import in_place
from tests.jobs.conftest import NOTE, Lane
from tests.lanes import act, bash
from tests.server.installed import Machine
from tests.standins.loopback import LoopbackServer
from tests.standins.models import Call

FETCH = "python -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())'"


class Host:
    """Runs commands as a job of octo-org/widgets would."""

    def __init__(self, directory):
        self.project, self.data = directory / "data/jobs/1/project", directory / "data"
        self.project.mkdir(parents=True)
        self.variables = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(directory / "home"),
            "ATTRACTOR_DATA_DIR": str(self.data),
        }

    def environment(self, **settings):
        named = {f"ATTRACTOR_{name.upper()}": str(value) for name, value in settings.items()}
        return job_environment(Config.read(self.variables | named), "Octo-Org/widgets")

    def run(self, script, *, passed=(), network=False, services=(), seconds=120, times=1, **settings):
        async def run():
            async with in_place(
                self.project, self.environment(**settings), passed, [], True, network
            ) as space:
                served = replace(space, sandbox=replace(space.sandbox, services=services))
                async with served.shell(writable=True) as shell:
                    return [await shell.run(["bash", "-c", script], seconds) for _ in range(times)][-1]

        return asyncio.run(run())


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


@contextmanager
def listening():
    class Answer(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"reached")

        def log_message(self, *_):
            pass

    asked, server = [], LoopbackServer(Answer, "service")
    try:
        yield server.server_address[1], asked
    finally:
        server.stop()


@pytest.mark.parametrize("linked", [False, True])
def test_the_servers_files_are_hidden_even_among_the_toolchains(host, tmp_path, linked):
    tools = tmp_path / "opt/tools"
    secrets = "bin/key.pem bin/key.pem.old lib/db/queue.db lib/db/queue.db-wal lib/data/mirrors/1 lib/own/env"
    for name in [*secrets.split(), "lib/db/shared"]:
        (tools / name).parent.mkdir(parents=True, exist_ok=True)
        (tools / name).write_text("public\n" if "shared" in name else "secret\n")
    (tools / "bin/tool").symlink_to(shutil.which("cat"))
    (tmp_path / "opt/current").symlink_to(tools)
    shown = tmp_path / "opt/current" if linked else tools
    host.variables["PATH"] += f":{shown}/bin"
    script = f"cd {shown}; tool lib/db/shared; cat {secrets} 2>/dev/null"
    assert host.run(script).output.split() == ["public", *["secret"] * 6]
    hidden = {
        "private_key": tools / "bin/key.pem",
        "database_url": f"sqlite:///{tools}/lib/db/queue.db",
        "data_dir": tools / "lib/data",
        "hide": tools / "lib/own",
    }
    assert host.run(script, **hidden).output.split() == ["public"]


@pytest.mark.parametrize("name", ["/usr/lib/os-release", "/etc/passwd", "/etc/ssl/certs", "/usr/share"])
def test_a_path_is_hidden_among_the_systems_own_files(host, name):
    if not Path(name).exists():
        pytest.skip(f"this machine has no {name}")
    script = f"test -e {name}; echo $?"
    assert (host.run(script).output, host.run(script, hide=name).output) == ("0\n", "1\n")


def test_a_command_gets_only_the_variables_that_the_operator_grants_to_its_repository(host):
    host.variables |= {
        "NPM_TOKEN": "ours",
        "DEPLOY_KEY": "theirs",
        "PGPASSWORD": "pw",
        "OPENAI_BASE_URL": "url",
    }
    asked = ["NPM_TOKEN", "DEPLOY_KEY", "PGPASSWORD", "OPENAI_BASE_URL", "ATTRACTOR_BOUNDS"]
    allow = "octo-org/*:env=NPM_TOKEN, other/*:env=DEPLOY_KEY"
    assert host.run(f"printenv {' '.join(asked)}", passed=asked, allow=allow).output == "ours\n"


def test_a_job_has_the_model_keys_and_nothing_of_the_servers(host):
    host.variables |= {"ANTHROPIC_API_KEY": "k", "PGPASSWORD": "hush", "GITHUB_TOKEN": "hush"}
    names = ("webhook_secret", "access_tokens", "read_tokens")
    environment = host.environment(
        **dict.fromkeys(names, "hush"), private_key="PRIVATE KEY hush", database_url="postgres://a:hush@db/a"
    )
    assert environment["ANTHROPIC_API_KEY"] == "k"
    assert "hush" not in repr(environment)


@pytest.mark.parametrize(
    ("allow", "said"),
    [
        ("env=ANTHROPIC_API_KEY", "the server's own"),
        ("env=ATTRACTOR_DATABASE_URL", "the server's own"),
        ("env=*", "env=NAME"),
        ("acme:web", "OWNER/NAME"),
        (":web", "OWNER/NAME"),
        ("services=5432", 'Did you mean "service"'),
        ("web=false", "with no value"),
        ("host=cache", "host=NAME:PORT"),
    ],
)
def test_a_mistaken_grant_is_refused_with_its_form(host, allow, said):
    with pytest.raises(Fault, match=f"ATTRACTOR_ALLOW .*{said}"):
        host.environment(allow=allow)


def test_a_service_is_reached_only_if_it_is_granted(host):
    with listening() as (port, asked):
        script = f"{FETCH} http://127.0.0.1:{port}/"
        assert "refused" in host.run(script, services=[port], allow=f"other/*:service={port}").output
        assert asked == []
        assert host.run(script, services=[port], allow=f"service={port}").output == "reached\n"


def test_the_network_of_setup_leads_to_this_machine_only_where_that_is_granted(host):
    with listening() as (port, asked):
        direct = f"{FETCH} http://localhost:{port}/a?b"
        proxied = f"no_proxy= NO_PROXY= {direct}"
        tunnel = f"no_proxy= NO_PROXY= {FETCH} https://localhost:{port}/"
        refusals = host.run(f"{direct}; {proxied}; {tunnel}", network=True).output
        assert "Connection refused" in refusals
        assert f"Tunnel connection failed: 403 This server does not allow host=localhost:{port}" in refusals
        assert f"HTTP Error 403: This server does not allow host=localhost:{port}" in refusals
        assert asked == []
        by_hand = (
            "exec 3<>/dev/tcp/127.0.0.1/${https_proxy##*:}; "
            rf"printf 'CONNECT localhost:{port} HTTP/1.1\r\n\r\nGET /c HTTP/1.0\r\n\r\n' >&3; tail -n1 <&3"
        )
        granted = host.run(f"{proxied}; {by_hand}", network=True, allow=f"host=localhost:{port}")
        assert (granted.output.split(), asked) == (["reached"] * 2, ["/a?b", "/c"])
        assert host.run(direct, network=True, allow="network").output == "reached\n"
        assert "refused" in host.run(direct, allow="network").output


def test_this_machines_own_addresses_are_told_from_others():
    assert [is_own(ip_address(one)) for one in ("127.0.0.1", "203.0.113.77")] == [True, False]


def test_the_proxy_refuses_this_machine_on_the_ports_of_the_web_too(host):
    try:
        server = socket.create_server(("127.0.0.1", 80))
    except OSError:
        pytest.skip("this test can't listen on port 80")
    with server:
        fetches = [f"no_proxy= NO_PROXY= {FETCH} http://{name}/" for name in ("localhost", "127.1")]
        assert host.run("; ".join(fetches), network=True).output.count("HTTP Error 403") == 2


@pytest.mark.campaign
@pytest.mark.parametrize(
    "command",
    [
        "pip download -vv --isolated --disable-pip-version-check --retries 0 --index-url $URL a",
        "npm view --no-update-notifier --registry $URL a",
        "git ls-remote $URL/a.git",
        "GOPROXY=$URL GOSUMDB=off go list -m example.test/a@latest",
        "cargo info --index sparse+$URL/ a",
        'echo "<settings><mirrors><mirror><id>m</id><url>$URL</url><mirrorOf>*</mirrorOf></mirror></mirrors>'
        '</settings>" > s.xml; mvn -B -s s.xml -Dmaven.repo.local=/tmp/m2 a:a:1:a',
    ],
    ids=["pip", "npm", "git", "go", "cargo", "mvn"],
)
def test_package_managers_go_through_the_proxy(host, command, request):
    """The proxy refuses this port before it looks the name up."""
    if not shutil.which(request.node.callspec.id):
        pytest.skip("it is not installed")
    host.variables["HOME"] = str(Path.home())
    seen = host.run(f"URL=https://packages.test:8443; {command}", network=True).output
    assert re.search(r"\b403\b|does not allow host=", seen), seen


def test_a_repository_chooses_among_the_models_that_the_operator_allows(host):
    host.variables["OPENAI_API_KEY"] = "key"
    assert find_endpoint("openai/gpt-4o", host.environment()).name == "gpt-4o"
    with pytest.raises(Fault, match="no name of a model"):
        find_endpoint("openai/../files?x", host.environment())
    narrowed = host.environment(allow="model=openai/gpt-4*", model="openai/o3")
    assert [find_endpoint(f"openai/{name}", narrowed).name for name in ("gpt-4o", "o3")] == ["gpt-4o", "o3"]
    with pytest.raises(Fault, match="does not allow model=openai/o1"):
        find_endpoint("openai/o1", narrowed)


def test_the_memory_of_all_a_commands_processes_counts_together(host):
    hog = "setsid python -c 'import time; kept = b\"x\" * 40_000_000; time.sleep(100)'"
    seen = host.run(f"{hog} & {hog} & {hog} & wait", command_memory_mb=100)
    assert seen.exit_code == 137
    assert "limit of 100 MB of memory" in seen.output


def test_pages_that_forked_processes_share_count_once(host):
    script = "import os, time; kept = b'x' * 40_000_000; os.fork(); os.fork(); time.sleep(0.5)"
    assert host.run(f'python -c "{script}"', command_memory_mb=100).exit_code == 0


def test_files_in_memory_are_bounded(host):
    script = "for at in /dev/shm ~ /dev ..; do head -c 30M /dev/zero > $at/big; echo $?; done 2>/dev/null"
    assert host.run(f"{script}; unshare -U true", command_memory_mb=40).output.startswith(
        "1\n1\n1\n1\nunshare"
    )


def test_a_command_with_too_many_processes_is_killed(host):
    seen = host.run("for _ in {1..40}; do sleep 100 & done; wait", command_processes=20)
    assert seen.exit_code == 137
    assert "limit of 20 processes" in seen.output


@pytest.mark.parametrize("afterwards", ["", "sleep 100"])
def test_a_command_that_writes_too_much_stops_the_run(host, afterwards):
    script = f"head -c 6M /dev/zero | tee one > /tmp/two; {afterwards}"
    with pytest.raises(Fault, match="limit of 10 MB"):
        host.run(script, command_disk_mb=10)


@pytest.mark.campaign
def test_small_writes_add_up(host):
    with pytest.raises(Fault, match="limit of 10 MB"):
        host.run("head -c 300K /dev/zero > $(mktemp)", times=200, command_disk_mb=10)


def test_no_command_outlasts_the_limit_on_time(host):
    assert host.run("sleep 100", seconds=None, command_minutes=0.003).exit_code is None


@pytest.mark.parametrize(
    ("program", "name", "source"),
    [
        ("node", "a.js", "new WebAssembly.Memory({initial: 1}); setTimeout(() => console.log('ran'), 400)"),
        pytest.param(
            "java",
            "A.java",
            "class A { static Object kept; public static void main(String[] a) {"
            ' for (int i = 0; i < 40_000; i++) kept = new byte[100_000]; System.out.println("ran"); } }',
            marks=pytest.mark.campaign,
        ),
        pytest.param(
            "go run",
            "a.go",
            'package main\nimport "fmt"\nfunc main() { fmt.Println("ran") }',
            marks=pytest.mark.campaign,
        ),
    ],
    ids=["node", "java", "go"],
)
def test_toolchains_that_reserve_much_address_space_work_within_small_limits(host, program, name, source):
    if not shutil.which(program.split()[0]):
        pytest.skip(f"{program} is not installed")
    (host.project / name).write_text(source)
    processes = 100 + 20 * os.cpu_count()
    seen = host.run(
        f"{program} {name}", command_memory_mb=600, command_processes=processes, command_disk_mb=200
    )
    assert (seen.exit_code, seen.output.split()[-1]) == (0, "ran"), seen


@pytest.fixture
def machine(tmp_path, hub, runner):
    return Machine(tmp_path, hub, runner.variables)


@pytest.fixture
def lane(hub, runner, models):
    return Lane(hub, runner, models)


def test_a_jobs_commands_see_nothing_of_the_data_directory_but_their_own_tree(hub, lane, machine, tmp_path):
    hub.beside("octo-org/other").commit("main", {"theirs": "private"})
    machine.use(lambda runner: asyncio.sleep(0), "octo-org/other")
    # Beside a `bin` on PATH, where commands may read.
    machine.data = tmp_path / "opt/lib/data"
    (tmp_path / "opt/bin").mkdir(parents=True)
    (tmp_path / "opt/lib").mkdir()
    (tmp_path / "data").rename(machine.data)
    machine.variables["ATTRACTOR_DATA_DIR"] = str(machine.data)
    machine.variables["PATH"] += f":{tmp_path}/opt/bin"
    look = bash(f"cd {machine.data} && find . -maxdepth 3; ls /run/attractor/objects/info; env")
    lane.bind(replies=[replace(act(None, look), calls=[look]), act({"NOTE": "rough"})])
    assert machine.wake(hub.label(lane.issue, "note")).ending == "waiting"
    seen = lane.model.told("other")
    assert [line for line in seen.splitlines() if line.startswith("./")] == [
        "./jobs",
        "./jobs/2",
        "./jobs/2/checkout",
    ]
    assert "alternates" not in seen
    assert "OPENAI_" not in seen


def test_settings_that_ask_for_more_than_is_granted_get_a_reply_and_no_run(hub, lane, machine, models):
    lane.bind(settings="env: [PGPASSWORD]\nservices: [5999]")
    with pytest.raises(Fault):
        machine.wake(hub.label(lane.issue, "note"))
    [reply] = lane.said("reply")
    assert "does not allow env=PGPASSWORD" in reply
    assert "does not allow service=5999" in reply
    assert models.requests == []


@pytest.mark.campaign
def test_a_repositorys_setup_fetches_through_the_proxy_what_its_steps_then_have(hub, lane, machine):
    with listening() as (port, asked):
        setup = f"mkdir local; no_proxy= NO_PROXY= {FETCH} http://localhost:{port}/package > local/got"
        steps = [act(None, bash("cp local/got NOTE")), act()]
        lane.bind(settings=f"setup: {json.dumps(setup)}", replies=steps)
        machine.wake(hub.label(lane.issue, "note"))
        assert ("does not allow host=localhost" in lane.notice, asked) == (True, [])
        machine.variables["ATTRACTOR_ALLOW"] = f"host=localhost:{port}"
        assert machine.wake(hub.comment(lane.issue, "/attractor resume")).ending == "waiting"
        assert machine.wake(hub.comment(lane.issue, "/attractor approve")).ending == "finished"
    assert lane.file("NOTE") == "reached\n"


def test_the_web_tools_need_a_grant(hub, lane, machine):
    fetch = Call("web_fetch", {"url": f"{hub.url}/page"})
    pipeline = NOTE.replace('"Write a note."', '"Write a note.", tools="web_fetch"')
    lane.bind(pipeline, "web: true", [replace(act(), calls=[fetch]), act()])
    machine.wake(hub.label(lane.issue, "note"))
    assert "does not allow web" in lane.model.told("other")


@pytest.mark.campaign
def test_a_program_as_a_worker_needs_a_grant(hub, lane, machine):
    lane.bind(
        NOTE.replace('"Write a note."', '"Write a note.", worker="command", worker_command="touch NOTE"')
    )
    assert not machine.wake(hub.label(lane.issue, "note")).ok
    assert "does not allow workers" in "".join(one["body"] for one in hub.comments(lane.issue))
    machine.variables["ATTRACTOR_ALLOW"] = "workers"
    assert machine.wake(hub.comment(lane.issue, "/attractor resume")).ending == "waiting"
