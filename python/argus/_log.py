"""The `argus` logger, kept from flooding."""

import logging
import threading
import time

logger = logging.getLogger("argus")

_MOST_TOPICS = 1000
_lock = threading.RLock()  # A signal's handler may warn too.
_topics: dict[object, tuple[float, int]] = {}


def warn(
    topic: object, message: str, *, every: float = float("inf"), level: int = logging.WARNING
) -> None:
    """Log a warning, unless `topic` had one in the last `every` seconds."""
    now = time.monotonic()
    with _lock:
        last, held_back = _topics.get(topic, (None, 0))
        if last is not None and now - last < every:
            _topics[topic] = last, held_back + 1
            return
        if len(_topics) >= _MOST_TOPICS:
            del _topics[next(iter(_topics))]
        _topics[topic] = now, 0
    logger.log(level, "%s%s", message, f" (and {held_back} more like it)" if held_back else "")


def own_fault(doing: str, error: BaseException) -> None:
    """Report a fault of Argus's own. Its text is left out, since it may quote the state."""
    kind = type(error).__name__
    warn((doing, kind), f"argus: {kind} while {doing}; the graph is unaffected, its record may be")
