"""Clients other than the bot's, through which tests check the stand-in."""

import base64
import http.client
import json
import os
import subprocess

from github import Auth, Github


def client(hub, token=None, **options):
    unhurried = {"retry": None, "seconds_between_requests": 0, "seconds_between_writes": 0}
    return Github(base_url=hub.url, auth=Auth.Token(token or hub.token()), **unhurried, **options)


def send(hub, method, path, body=None, token=None):
    """Sends what no well-behaved client would."""
    connection = http.client.HTTPConnection(hub.url.removeprefix("http://"))
    headers = {} if token is False else {"Authorization": f"Bearer {token or hub.token()}"}
    try:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read()), reply.headers
    finally:
        connection.close()


def git(directory, *arguments, token=None):
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    options = ["-c", f"http.extraheader=Authorization: basic {secret}"] if token else []
    options += ["-c", "user.name=octocat", "-c", "user.email=octocat@example.com"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
    done = subprocess.run(
        ["git", *options, *arguments], cwd=directory, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout.strip()
