"""A real browser, which fails its test on any error, refused script or request to another host."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_PATIENCE = 120_000
"""In milliseconds. It only ends a test that has failed."""


@contextmanager
def chromium():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Chromium is not installed. Run scripts/setup dev, or name it in CHROMIUM."
    expect.set_options(timeout=_PATIENCE)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def tab(browser, home, **options):
    troubles = []
    with browser.new_context(base_url=home, **options) as context:
        context.set_default_timeout(_PATIENCE)
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        page.on("pageerror", troubles.append)
        page.on("request", lambda request: request.url.startswith(home) or troubles.append(request.url))
        yield page
    assert troubles == []


def sign_in(page, token, address="/runs"):
    page.goto(address)
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(address)
