"""OpenTelemetry spans, by the GenAI semantic conventions. They never hold a message, an argument or a result.

Nothing of OpenTelemetry is imported unless the host has imported it, or has set an exporter's variables.
"""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from attractor.agent.profiles import Profile
from attractor.llm.model import Request
from attractor.record.faults import Fault, needs_extra
from attractor.record.transcript import Reply, ToolCall

if TYPE_CHECKING:
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider

_NAME = "attractor"
_PROVIDERS = {
    "gemini": "gcp.gemini",
    "bedrock": "aws.bedrock",
    "vertex": "gcp.vertex_ai",
    "azure": "azure.ai.openai",
    "openai-compatible": "openai",
}
_FINISH = {"end": "stop", "length": "length", "refusal": "content_filter"}
_EXPORT_SECONDS = 5


@dataclass(frozen=True)
class Tracer:
    tracer: "trace.Tracer | None" = None

    def work(self, profile: Profile) -> AbstractContextManager[object]:
        return self._span("invoke_agent", _NAME, {"gen_ai.agent.name": _NAME, **_asked(profile)})

    async def asking(
        self, profile: Profile, request: Request, ask: Callable[[Request], Awaitable[Reply]]
    ) -> Reply:
        with self.chat(profile) as answered:
            answered(reply := await ask(request))
            return reply

    @contextmanager
    def chat(self, profile: Profile) -> Iterator[Callable[[Reply], object]]:
        """Yields the way to say what the reply was."""
        asked = _asked(profile)
        with self._span("chat", asked["gen_ai.request.model"], asked) as span:
            yield lambda reply: span and span.set_attributes(_answered(reply))

    @contextmanager
    def tool(self, call: ToolCall) -> Iterator[Callable[[], None]]:
        """Yields the way to say that the call failed."""
        facts = {
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.call.id": call.id,
            "gen_ai.tool.type": "function",
        }
        with self._span("execute_tool", call.name, facts) as span:
            yield lambda: _fail(span, "tool_error")

    @contextmanager
    def _span(self, operation: str, subject: str, facts: dict[str, str]) -> Iterator["trace.Span | None"]:
        if self.tracer is None:
            yield None
            return
        from opentelemetry.trace import SpanKind

        with self.tracer.start_as_current_span(
            f"{operation} {subject}",
            kind=SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
            attributes={"gen_ai.operation.name": operation, **facts},
            # An error's message can quote a prompt.
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            try:
                yield span
            except BaseException as error:
                _fail(span, type(error).__name__)
                raise


def _fail(span: "trace.Span | None", kind: str) -> None:
    if span:
        from opentelemetry.trace import StatusCode

        span.set_attribute("error.type", kind)
        span.set_status(StatusCode.ERROR)


def _asked(profile: Profile) -> dict[str, str]:
    provider, _, name = profile.model.partition("/")
    return {
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": name or provider,
    }


def _answered(reply: Reply) -> dict[str, Any]:
    usage = reply.usage
    return {
        "gen_ai.response.model": reply.model.partition("/")[2],
        "gen_ai.response.finish_reasons": ["tool_call" if reply.calls else _FINISH[reply.stop]],
        "gen_ai.usage.input_tokens": usage.tokens - usage.output,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.cache_read,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write,
    }


@asynccontextmanager
async def tracing(environment: Mapping[str, str]) -> AsyncIterator[Tracer]:
    """Through the host's tracer provider if it has set one, or else through one that is ours alone."""
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry import trace

        if not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            yield Tracer(trace.get_tracer(_NAME))
            return
    base = environment.get("OTEL_EXPORTER_OTLP_ENDPOINT", "").strip().rstrip("/")
    url = environment.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "").strip() or (base and f"{base}/v1/traces")
    off = environment.get("OTEL_SDK_DISABLED", "").lower() == "true"
    if not url or off or environment.get("OTEL_TRACES_EXPORTER") == "none":
        yield Tracer()
        return
    provider = _exporting_to(url, environment)
    try:
        yield Tracer(provider.get_tracer(_NAME))
    finally:
        await asyncio.to_thread(provider.shutdown)


def _exporting_to(url: str, environment: Mapping[str, str]) -> "TracerProvider":
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.util.re import parse_env_headers
    except ImportError:
        raise Fault(
            "An OTEL_EXPORTER_OTLP endpoint is set. Unless you set OTEL_TRACES_EXPORTER=none, that "
            + needs_extra("otel")
        ) from None
    names = ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS")
    headers = parse_env_headers(next(filter(None, map(environment.get, names)), ""), liberal=True)
    resource = Resource.create({"service.name": environment.get("OTEL_SERVICE_NAME") or _NAME})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    exporter = OTLPSpanExporter(endpoint=url, headers=dict(headers), timeout=_EXPORT_SECONDS)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider
