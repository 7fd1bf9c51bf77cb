import json

import pytest

from tests.standins.models import Say

# The program under test: it sends each request in requests.json, and prints what came back.
CLIENT = """
import http.client, json, os
anthropic = "ANTHROPIC_API_KEY" in os.environ
prefix, model = "ANTHROPIC" if anthropic else "OPENAI", os.environ["ATTRACTOR_MODEL_NAME"]
key, url = os.environ[f"{prefix}_API_KEY"], os.environ[f"{prefix}_BASE_URL"]
with open("answers.jsonl", "w", buffering=1) as answers:
    for path, body, headers in json.load(open("requests.json")):
        connection = http.client.HTTPConnection(url.split("/")[2])
        usual = {"x-api-key": key} if anthropic else {"authorization": f"Bearer {key}"}
        content = body if isinstance(body, str) else json.dumps({"model": model, **body})
        connection.request("POST", path, content, usual | headers)
        response = connection.getresponse()
        print(json.dumps([response.status, response.read().decode()]), file=answers)
exit(response.status != 200)
"""


class Stage:
    """Runs the one node `a` with a program as its worker."""

    def __init__(self, project, models, root):
        self.project, self.models = project, models
        self.bin = root / "installed" / "programs"
        self.bin.mkdir(parents=True)
        self.variables = models.environment("anthropic") | models.environment("openai")
        self.variables["PATH"] = f"{self.bin}:{project.environment['PATH']}"
        models.script = lambda request: Say("Hi")

    def run(self, attributes="", more="", **options):
        usual = {
            "environment": self.project.environment | self.variables,
            "model": "anthropic/claude-sonnet-5-6",
        }
        return self.project.run(f"a [{attributes}] start -> a -> exit {more}", **usual | options)

    def command(self, command, attributes="", more="", **options):
        self.project.add("program.sh", command)
        return self.run(f'worker=command, worker_command="bash program.sh" {attributes}', more, **options)

    def send(self, *requests, attributes="", **options):
        """Each request is a path, a body and perhaps headers."""
        self.project.add("client.py", CLIENT)
        self.project.add("requests.json", json.dumps([[*request, {}][:3] for request in requests]))
        return self.command("python -IS client.py", attributes, **options)

    @property
    def answers(self):
        return [json.loads(line) for line in self.project.read("answers.jsonl").splitlines()]

    def install(self, name, script):
        (self.bin / name).write_text(f"#!/bin/bash\n{script}")
        (self.bin / name).chmod(0o755)

    def log(self, name):
        return (self.project.logs / "steps/a#1" / name).read_text()


@pytest.fixture
def stage(project, models, tmp_path):
    return Stage(project, models, tmp_path)
