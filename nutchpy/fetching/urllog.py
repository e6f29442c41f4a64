"""Log lines about single URLs. They are many, so one record holds a batch, a line for each."""

import logging
from collections import deque
from collections.abc import Sequence

URL_LOGGER = "nutchpy.url"
_log = logging.getLogger(URL_LOGGER)


def log_urls(lines: Sequence[str]) -> None:
    if lines:
        _log.info("%s", "\n".join([line.replace("\n", "\\n") for line in lines]))


class UrlLogBuffer(deque[str]):
    """Fetch threads append here: if they logged, they would queue up at the handlers' locks."""

    def flush(self) -> None:
        lines = []
        try:
            while True:
                lines.append(self.popleft())
        except IndexError:
            log_urls(lines)
