import functools
import re

from argus import _log

# Before this, a graph's own callbacks are dropped under `astream_events`, under per-call
# callbacks, and inside another Runnable. Older versions also report a pause as a completed run.
OLDEST = "1.2.4"
# Set once a graph of this process has been left unwatched.
why_unwatched: str | None = None


@functools.cache
def installed() -> str | None:
    from importlib import metadata  # It takes as long to import as all of Argus.

    return next((found.version for found in metadata.distributions(name="langgraph")), None)


def is_supported(version: str) -> bool:
    def numbers(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", text)[:3]]

    return numbers(version) >= numbers(OLDEST)


@functools.cache
def complaint() -> str | None:
    """What to tell the user, if the LangGraph that is installed is too old."""
    if (found := installed()) is None or is_supported(found):
        return None
    return f'LangGraph {found} is too old; run `pip install -U "langgraph>={OLDEST}"`'


def is_watchable() -> bool:
    """Says once why it is not."""
    global why_unwatched
    if why := complaint():
        why_unwatched = why
        _log.warn("version", f"argus: graphs are not recorded, because {why}")
    return why is None
