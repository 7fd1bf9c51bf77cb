"""What keeps a server from starting, and what it says then."""

import ctypes
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from attractor.record.faults import Fault
from attractor.server.config import Config
from attractor.server.serving import serve, work
from tests.server.postgres import free_port


@pytest.mark.parametrize(
    ("variable", "value", "remedy"),
    [
        ("ATTRACTOR_JOBS", "0", "greater than 0"),
        ("ATTRACTOR_DAILY_USD", "$50", "valid number"),
        ("ATTRACTOR_DAILY_USD", "nan", "finite"),
        ("ATTRACTOR_OWNERS", "acme/widgets", "users and organisations"),
        ("ATTRACTOR_OWNERS", "*", "users and organisations"),
        ("ATTRACTOR_DATABASE_URL", "mysql://bot:hunter2hunter2@db/bot", "postgresql://"),
        ("ATTRACTOR_DATABASE_URL", "sqlite://", "sqlite:///FILE"),
        ("ATTRACTOR_DATABASE_URL", "hunter2hunter2", "postgresql://"),
        ("ATTRACTOR_DATABASE_URL", "postgresql://bot:p@hunter2hunter2@db/bot", "%40"),
        ("ATTRACTOR_DATABASE_URL", "postgresql://bot:p@hunter2/hunter2@db/bot", "%40"),
        ("GITHUB_API_URL", "github.example.com", "https://"),
    ],
)
def test_a_variable_that_cannot_be_used_is_named_with_the_remedy(variable, value, remedy):
    with pytest.raises(Fault, match=f"^{variable} can't be used") as caught:
        Config.read({variable: value})
    assert remedy in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_case_and_stray_white_space_make_no_difference():
    config = Config.read(
        {
            "ATTRACTOR_OWNERS": " Acme,\r\nOCTO_emu , ",
            "ATTRACTOR_JOBS": " 7\r\n",
            "ATTRACTOR_DAILY_USD": "",
            "ATTRACTOR_DATABASE_URL": "postgres://bot:p%40ssw0rd!@db/bot\n",
        }
    )
    assert (config.owners, config.jobs, config.daily_usd) == ({"acme", "octo_emu"}, 7, 50)
    assert (config.serves("ACME/x"), config.serves("acme-evil/x")) == (True, False)
    assert config.secrets.redact(f"{config!r} p@ssw0rd!").endswith(") [redacted]")
    assert "ssw0rd" not in repr(config)


@pytest.mark.parametrize("variable", ["WEBHOOK_SECRET", "APP_ID", "PRIVATE_KEY", "OWNERS"])
def test_a_server_needs_its_secret_its_app_and_its_owners(site, variable):
    with pytest.raises(Fault, match=f"ATTRACTOR_{variable} is not set"):
        serve(Config.read(site.environment(**{f"ATTRACTOR_{variable}": " "})), "127.0.0.1", 0, jobs=True)


def test_a_worker_without_a_database_does_not_wait_for_ever_on_an_empty_one(site):
    with pytest.raises(Fault, match="Set ATTRACTOR_DATABASE_URL"):
        work(Config.read(site.environment()), "127.0.0.1", None)


def test_a_worker_without_a_sandbox_takes_no_jobs(site):
    with pytest.raises(Fault, match="needs bubblewrap"):
        work(Config.read(site.environment(PATH=site.directory)), "127.0.0.1", None)


@pytest.mark.parametrize(("model", "cause"), [(None, "No model key"), ("anthropic/any", "ANTHROPIC_API_KEY")])
def test_a_worker_that_can_call_no_model_takes_no_jobs(site, model, cause):
    with pytest.raises(Fault, match=cause):
        work(Config.read(site.environment(ATTRACTOR_MODEL=model, OPENAI_API_KEY=None)), "127.0.0.1", None)


def test_tokens_and_passwords_are_redacted_and_the_names_of_their_holders_are_not():
    tokens = {"ATTRACTOR_ACCESS_TOKENS": f"octo-org:{'a' * 24},{'b=' * 12}"}
    config = Config.read(
        tokens | {"ATTRACTOR_DATABASE_URL": "postgresql://bot@db/bot?password=hunter2hunter2"}
    )
    said = config.secrets.redact(f"octo-org/widgets {'a' * 24} {'b=' * 12} hunter2hunter2")
    assert said == "octo-org/widgets" + " [redacted]" * 3


def test_a_port_that_is_taken_is_named(site):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(Fault, match=r"in use\. Change --host"),
    ):
        serve(Config.read(site.environment()), *taken.getsockname(), jobs=True)


@pytest.mark.campaign
def test_a_database_that_cannot_be_used_is_named_without_its_password(site):
    (junk := site.directory / "junk").write_text("Not a database. " * 99)
    with closing(sqlite3.connect(site.directory / "later")) as later:
        later.executescript("CREATE TABLE schema_version (version); INSERT INTO schema_version VALUES (99)")
    for url, cause in [
        (f"postgresql://bot:hunter2hunter2@127.0.0.1:{free_port()}/bot", "Connection refused"),
        (f"sqlite:///{junk}", "not a database"),
        (f"sqlite:///{site.directory}/later", "format 99"),
    ]:
        server = site.start("serve", "--port=0", ATTRACTOR_DATABASE_URL=url)
        assert server.popen.wait(200) == 1
        [said] = server.log.read_text().splitlines()
        assert (cause in said, "hunter2" in said) == (True, False)


def test_without_the_extra_the_commands_say_what_to_install(tmp_path):
    for package in Path(pytest.__file__).parents[1].iterdir():
        if package.name != "dbos":
            (tmp_path / package.name).symlink_to(package)
    path = f"{tmp_path}:{Path(__file__).parents[2] / 'bot'}"
    for command in ("serve", "worker"):
        arguments = [sys.executable, "-S", "-m", "attractor", command]
        done = subprocess.run(arguments, env={"PYTHONPATH": path}, capture_output=True, text=True)
        assert (done.returncode, 'pip install ".[server]"' in done.stderr) == (1, True), done.stderr


@pytest.mark.campaign
def test_it_stops_whichever_thread_receives_the_signal(site):
    server = site.serve("--no-jobs")
    site.http.get("/healthz").raise_for_status()
    pid = server.popen.pid
    other = min({int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()} - {pid})
    assert ctypes.CDLL(None).tgkill(pid, other, signal.SIGTERM) == 0
    assert server.popen.wait(60) == 0
