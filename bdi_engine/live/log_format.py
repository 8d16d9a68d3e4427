"""Log lines on standard error, as text or as JSON."""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from bdi_engine.rdf.names import printable

LogFormat: TypeAlias = Literal["text", "json"]
LogLevel: TypeAlias = Literal["debug", "info", "warning", "error"]

FORMAT_VARIABLE = "BDI_LOG_FORMAT"  # which is also how a server's other processes learn it

_USUAL = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class _Formatter(logging.Formatter):
    def __init__(self, format: str) -> None:
        super().__init__()
        self._is_json = format == "json"

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        message = super().format(record)  # with any traceback
        if self._is_json:
            fields = {name: value for name, value in vars(record).items() if name not in _USUAL and value is not None}
            return json.dumps({"time": time, "level": record.levelname.lower(), "message": message} | fields)
        return f"{time} {record.levelname:<7} " + re.sub("[^\n]+", lambda line: printable(line[0]), message)


@contextmanager
def logging_to_stderr(format: str | None = None, level: LogLevel = "error") -> Iterator[None]:
    """Within the block, print the engine's lines and the web server's. The defaults are for a server's children."""
    (handler := logging.StreamHandler()).setFormatter(_Formatter(format or os.environ.get(FORMAT_VARIABLE, "text")))
    before = {logger: (logger.level, logger.propagate) for logger in map(logging.getLogger, ("bdi_engine", "uvicorn"))}
    for logger in before:
        logger.addHandler(handler)
        logger.setLevel(level.upper())
        logger.propagate = False  # an action file may have set up logging for itself
    try:
        yield
    finally:
        for logger, (own_level, logger.propagate) in before.items():
            logger.removeHandler(handler)
            logger.setLevel(own_level)
