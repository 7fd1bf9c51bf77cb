"""`attractor create-app`, with the test in the browser's place."""

import asyncio
import json
import re
import stat
import subprocess
from html import unescape

import httpx
import pytest

from attractor.github.app import App
from attractor.github.manifest import form_address
from attractor.server.config import Config
from tests.repositories import ENVIRONMENT
from tests.standins.github import AppStandIn
from tests.standins.launching import launch


@pytest.fixture
def start(tmp_path, hub):
    started = []

    def start(*arguments):
        environment = ENVIRONMENT | {"HOME": str(tmp_path / "my home"), "GITHUB_API_URL": hub.url}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        started.append(launch(["create-app", *arguments], cwd=tmp_path, env=environment, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def test_one_click_leaves_what_the_server_needs_where_only_its_user_can_read_it(hub, start, tmp_path):
    standin, kept = AppStandIn(hub), tmp_path / "my home/.config/attractor"
    command = start("https://bot.example.com/", "--org", "octo-org", "--name", 'A "><b>name')
    address = next(line.strip() for line in command.stdout if "?state=" in line)
    origin, state = address.split("/?state=")
    with httpx.Client(base_url=origin, trust_env=False, timeout=60) as browser:
        assert [browser.get(path).status_code for path in ("/", "/?state=é")] == [403, 403]
        page = browser.get(address).text
        action, manifest = map(unescape, re.search(r'action="(.*?)".*?value="(.*?)"', page, re.S).groups())
        assert action == f"{hub.url}/organizations/octo-org/settings/apps/new?state={state}"
        manifest = json.loads(manifest)
        assert (manifest["name"], manifest["public"]) == ('A "><b>name', False)
        assert manifest["hook_attributes"]["url"] == "https://bot.example.com/webhook"
        assert {"issue_comment", "merge_group", "check_run"} < set(manifest["default_events"])

        def back(code, state=state):
            return browser.get(manifest["redirect_url"], params={"code": code, "state": state})

        code = standin.register(manifest)
        assert (back(code, "forged").status_code, hub.requests) == (403, [])
        assert "did not take the code" in back("../used").text
        assert list(kept.iterdir()) == []
        assert back(code).headers["location"] == f"{hub.server_url}/apps/{standin.slug}/installations/new"
    said = command.stdout.read()
    assert command.wait() == 0
    assert standin.webhook_secret not in said
    assert "PRIVATE KEY" not in said
    assert [stat.S_IMODE(file.stat().st_mode) for file in kept.iterdir()] == [0o600] * 2

    [loading] = re.findall("set -a.*", said)
    loaded = subprocess.check_output(["sh", "-c", f"{loading}; env"], env={}, text=True)
    environment = dict(line.split("=", 1) for line in loaded.splitlines())
    config = Config.read(environment)
    assert (config.webhook_secret, config.owners) == (standin.webhook_secret, {"octo-org"})

    async def mint():
        async with App.of(environment).access(hub.repository) as access:
            return access.login

    assert asyncio.run(mint()) == standin.login

    again = start("https://bot.example.com")
    assert ("app.pem exists" in again.stdout.read(), again.wait()) == (True, 1)
    assert (kept / "app.pem").read_text() == standin.pem


@pytest.mark.parametrize(
    ("api", "site"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://api.acme.test/api/v3", "https://api.acme.test"),
    ],
)
def test_the_form_goes_to_the_site_of_the_api(api, site):
    assert form_address(api, None) == f"{site}/settings/apps/new"
