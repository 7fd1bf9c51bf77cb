"""What the operator lets one repository's job have of this machine."""

from fnmatch import fnmatchcase
from pathlib import Path

from attractor.github.app import key_file
from attractor.llm.model import KEY_FILE
from attractor.record.bounds import VARIABLE, Bounds, Limits
from attractor.server.config import Config
from attractor.workspace import toolchains

_FOR_THE_BOT = """
    ANTHROPIC_* OPENAI_* GEMINI_* GOOGLE_* AWS_* AZURE_OPENAI_* CLOUDSDK_* CLOUD_ML_REGION BRAVE_API_KEY
    ATTRACTOR_MODEL ATTRACTOR_FALLBACK_MODEL ATTRACTOR_SEARXNG_URL ATTRACTOR_POLL_SECONDS OTEL_*
    HOME XDG_CONFIG_HOME GIT_CONFIG_* GIT_SSL_* SSL_CERT_* *_PROXY *_proxy
"""


def job_environment(config: Config, repository: str) -> dict[str, str]:
    """The model keys, what finds toolchains, and the bounds on the job. None of the server's own secrets."""
    limits = Limits(
        config.command_memory_mb, config.command_processes, config.command_disk_mb, config.command_minutes
    )
    grants = [(one.kind, one.value) for one in config.allow if fnmatchcase(repository.lower(), one.scope)]
    bounds = Bounds(limits, _hidden(config), grants)
    wanted = [*_FOR_THE_BOT.split(), *toolchains.VARIABLES, *bounds.granted("env")]
    kept = {
        name: value
        for name, value in config.environment.items()
        if any(fnmatchcase(name, pattern) for pattern in wanted)
    }
    return kept | {VARIABLE: bounds.written()}


def _hidden(config: Config) -> list[str]:
    environment, database = config.environment, config.database
    paths = [
        config.data_dir,
        key_file(environment),
        environment.get(KEY_FILE, "").strip(),
        database.database if database.get_backend_name() == "sqlite" else None,
        *config.hide.split(":"),
    ]
    return [str(Path(path).expanduser().resolve()) for path in paths if path]
