"""One JSON object a line on standard error, without secrets."""

import json
import logging
from datetime import UTC, datetime

from attractor.server.config import Config

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class _Lines(logging.Formatter):
    def __init__(self, config: Config, fields: dict[str, object]) -> None:
        super().__init__()
        self._secrets = config.secrets
        self._fields = fields

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **self._fields,
        }
        if record.name.startswith("attractor."):
            line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        else:
            line["logger"] = record.name
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(self._secrets.scrub(line), default=lambda value: self._secrets.redact(str(value)))


def log_as_json(config: Config, **fields: object) -> None:
    """`fields` go on every line. Libraries are heard only when they warn."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(config, fields))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("attractor").setLevel(logging.INFO)
    dbos = logging.getLogger("dbos")
    dbos.handlers, dbos.propagate = [handler], False
    dbos.setLevel(logging.WARNING)
