"""Each provider is called with the credentials that we were given, and with no others."""

import hashlib
import hmac
import json
import re
from functools import reduce
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from attractor.record.faults import Fault
from attractor.record.secrets import Secrets
from attractor.runs.settings import parse_settings
from tests.llm.conversing import CLAUDE, CLOUDS, GPT, WIRES
from tests.standins.loopback import LoopbackServer

CREDENTIALS = """
    ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY GEMINI_API_KEY GOOGLE_API_KEY AWS_ACCESS_KEY_ID
    AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK CLOUDSDK_AUTH_ACCESS_TOKEN
    GOOGLE_APPLICATION_CREDENTIALS AZURE_OPENAI_API_KEY AZURE_OPENAI_AD_TOKEN
"""
SETTINGS = """
    OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID OPENAI_API_VERSION AWS_REGION CLOUD_ML_REGION
    ANTHROPIC_VERTEX_PROJECT_ID GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION GOOGLE_GENAI_API_VERSION
"""
URLS = """
    ANTHROPIC_BASE_URL OPENAI_BASE_URL GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL AZURE_OPENAI_ENDPOINT
    ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_VERTEX_BASE_URL
"""
BEDROCK, VERTEX, AZURE = CLOUDS


@pytest.fixture(autouse=True)
def process_environment(monkeypatch, models, tmp_path):
    variables = dict.fromkeys((CREDENTIALS + SETTINGS).split(), "ambient")
    variables |= dict.fromkeys(URLS.split(), f"{models.url}/ambient")
    variables |= dict.fromkeys(("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"), "X-Ours: ambient")
    variables |= dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(tmp_path / "absent"))
    variables |= {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_GENAI_CLIENT_MODE": "replay"}
    for name, value in (variables | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)
    yield
    assert not any("ambient" in f"{request.headers} {request.path}" for request in models.requests)


@pytest.mark.parametrize(
    ("model", "path"),
    list(
        zip(
            [*WIRES, *CLOUDS],
            [
                "/v1/messages",
                "/v1/responses",
                "/v1/chat/completions",
                "/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
                "/model/us.anthropic.claude-sonnet-4-6/invoke-with-response-stream",
                "/v1/projects/sample/locations/global/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict",
                "/openai/v1/responses?api-version=v1",
            ],
            strict=True,
        )
    ),
)
def test_the_processs_own_variables_have_no_say(models, converse, path):
    converse()
    assert [request.path for request in models.requests] == [path]


@pytest.mark.parametrize(
    ("model", "variables", "headers"),
    [
        (CLAUDE, {"ANTHROPIC_CUSTOM_HEADERS": "X-A: 1\r\nX-B: b:2"}, {"x-a": "1", "x-b": "b:2"}),
        (GPT, {"OPENAI_CUSTOM_HEADERS": "X-A: 1"}, {"x-a": "1"}),
        (
            GPT,
            {"OPENAI_ORG_ID": "o", "OPENAI_PROJECT_ID": "p"},
            {"openai-organization": "o", "openai-project": "p"},
        ),
    ],
)
def test_the_given_variables_become_headers(models, converse, variables, headers):
    converse(environment=variables)
    assert headers.items() <= models.requests[0].headers.items()


@pytest.mark.parametrize(
    ("model", "key", "token"),
    [
        (CLAUDE, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        (AZURE, "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    ],
)
def test_a_token_serves_in_place_of_a_key(models, converse, key, token):
    converse(environment={key: "", token: models.key})
    headers = models.requests[0].headers
    assert headers["authorization"] == f"Bearer {models.key}"
    assert not headers.keys() & {"api-key", "x-api-key"}


@pytest.mark.parametrize("model", ["bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0"])
@pytest.mark.parametrize("token", [None, "a-session-token"])
def test_bedrock_requests_are_signed_with_the_given_access_key(models, converse, token):
    keys = {
        "AWS_ACCESS_KEY_ID": models.key,
        "AWS_SECRET_ACCESS_KEY": "a-secret",
        "AWS_SESSION_TOKEN": token or "",
    }
    converse(environment=keys | {"AWS_BEARER_TOKEN_BEDROCK": ""})
    (request,) = models.requests
    headers = request.headers
    scope, names, signature = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=[^/]+/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
        headers["authorization"],
    ).groups()
    signed = "".join(f"{name}:{headers[name]}\n" for name in names.split(";"))
    canonical = "\n".join(
        ["POST", quote(request.path), "", signed, names, hashlib.sha256(request.data).hexdigest()]
    )
    text = "\n".join(
        ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hashlib.sha256(canonical.encode()).hexdigest()]
    )
    expected = reduce(
        lambda key, part: hmac.digest(key, part.encode(), "sha256"),
        [*scope.split("/"), text],
        b"AWS4a-secret",
    )
    assert (signature, headers.get("x-amz-security-token")) == (expected.hex(), token)
    assert scope.endswith("/us-east-1/bedrock/aws4_request")


@pytest.fixture
def service_account(tmp_path):
    """Its variables, and what its token server is to answer."""
    answer = {}

    class Tokens(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(400 if "error" in answer else 200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    server = LoopbackServer(Tokens, "tokens")
    key = rsa.generate_private_key(65537, 1024).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "client_email": "bot@sample.invalid", "private_key": key.decode()}
    account["token_uri"] = f"http://127.0.0.1:{server.server_address[1]}"
    (file := tmp_path / "account.json").write_text(json.dumps(account))
    yield {"CLOUDSDK_AUTH_ACCESS_TOKEN": "", "GOOGLE_APPLICATION_CREDENTIALS": str(file)}, answer
    server.stop()


@pytest.mark.parametrize("model", [VERTEX])
def test_vertex_signs_in_with_a_service_account_or_says_why_not(models, converse, service_account, tmp_path):
    variables, answer = service_account
    answer |= {"access_token": models.key, "expires_in": 3600}
    converse(environment=variables)
    assert len(models.requests) == 1
    answer["error"] = "invalid_grant"
    with pytest.raises(Fault, match=r"could not sign in .* Check GOOGLE_APPLICATION_CREDENTIALS"):
        converse(environment=variables)
    (tmp_path / "account.json").write_text("[]")
    with pytest.raises(Fault, match="names no readable file"):
        converse(environment=variables)


def test_a_credentials_file_and_a_gateways_header_are_redacted(service_account, tmp_path):
    headers = {"OPENAI_CUSTOM_HEADERS": "Gateway-Auth: Bearer a-gateway-secret\nX-Team: engineering"}
    text = (tmp_path / "account.json").read_text()
    redacted = Secrets.of(service_account[0] | headers).redact(f"{text} a-gateway-secret engineering")
    assert redacted.endswith("[redacted] engineering")
    assert not re.search(r"[\w+/]{64}", redacted)


@pytest.mark.parametrize("variable", CREDENTIALS.split())
def test_a_credential_is_redacted_and_cannot_be_passed_to_commands(variable):
    assert Secrets.of({variable: "a-secret-value"}).redact("a-secret-value") == "[redacted]"
    with pytest.raises(Fault, match="no command may have"):
        parse_settings(f"env: [{variable}]", "attractor.yml")
