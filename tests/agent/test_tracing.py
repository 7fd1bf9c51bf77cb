import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from tests.agent.hosts import call, synchronous
from tests.projects import project as project
from tests.standins.models import Say

HOSTED = """
import asyncio, json, sys
from attractor import AgentOptions, create_agent

async def turn():
    async with await create_agent(AgentOptions(tools=[])) as agent:
        await (await agent.create_session()).run("Go.")

asyncio.run(turn())
loaded = [name for name in sys.modules if name.startswith("opentelemetry.sdk")]

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(SimpleSpanProcessor(spans := InMemorySpanExporter()))
asyncio.run(turn())
print(json.dumps([loaded, [span.name for span in spans.get_finished_spans()]]))
"""


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        assert (self.path, self.headers["x-team"]) == ("/v1/traces", "ours")
        sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
        self.server.spans += [
            span for one in sent.resource_spans for scope in one.scope_spans for span in scope.spans
        ]
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        server.spans = []
        server.variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "OTEL_EXPORTER_OTLP_HEADERS": "x-team=ours",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def facts(span):
    return {one.key: one.value.string_value or one.value.int_value for one in span.attributes}


@synchronous
async def test_each_model_and_tool_call_is_exported_as_a_span_without_its_content(host, collector):
    await host.turn(
        Say("Private words.", [call("read_file", path="private")]),
        tools=["read_file"],
        environment=collector.variables,
    )
    await host.agents[0].close()
    chat, tool, _, whole = collector.spans
    assert [span.name for span in (chat, tool, whole)] == [
        "chat claude-sonnet-5-6",
        "execute_tool read_file",
        "invoke_agent attractor",
    ]
    assert chat.parent_span_id == tool.parent_span_id == whole.span_id
    assert facts(chat)["gen_ai.usage.input_tokens"] == host.models.requests[0].usage.input
    assert (facts(chat)["gen_ai.provider.name"], facts(tool)["error.type"]) == ("anthropic", "tool_error")
    conventional = {
        "error.type",
        *(value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI")),
    }
    assert {name for span in collector.spans for name in facts(span)} <= conventional
    assert "private" not in str(collector.spans).lower()


def test_a_pipelines_nodes_are_traced_too(project, collector):
    project.environment |= collector.variables
    project.run('start -> a -> exit; a [prompt="Work."]')
    assert [span.name for span in collector.spans] == ["chat gpt-4o", "invoke_agent attractor"]


def test_the_hosts_own_tracer_provider_is_used_and_without_one_no_sdk_is_loaded(host):
    ran = subprocess.run(
        [sys.executable, "-c", HOSTED],
        cwd=host.directory,
        env=host.variables(),
        capture_output=True,
        check=True,
    )
    assert json.loads(ran.stdout) == [[], ["chat claude-sonnet-5-6", "invoke_agent attractor"]]
