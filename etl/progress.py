"""Messages and progress. Both go to the `etl` logger, which the command line sends to standard error."""

import logging
import time

log = logging.getLogger("etl")

_SECONDS_BETWEEN_REPORTS = 5


class Progress:
    """Reports how far long work is and the time left. Short work stays silent."""

    def __init__(self, label: str, total: int) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._started = self._reported = time.monotonic()

    def advance(self, amount: int) -> None:
        self._done += amount
        now = time.monotonic()
        if now - self._reported < _SECONDS_BETWEEN_REPORTS or not 0 < self._done < self._total:
            return
        self._reported = now
        share = self._done / self._total
        minutes, seconds = divmod(round((now - self._started) * (1 - share) / share), 60)
        log.info("%s: %.0f%%, about %d:%02d left", self._label, 100 * share, minutes, seconds)
