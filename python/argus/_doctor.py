"""The Python half of `argus doctor`."""

import platform
import sys
from importlib import metadata

from argus._langgraph.version import complaint, installed

_PEERS = ("argus-agents", "agent-vitals")


def main(_: list[str]) -> int:
    found = f"{sys.executable} is Python {platform.python_version()}"
    if clashing := [name for name in _PEERS if any(metadata.distributions(name=name))]:
        sys.exit(f"{clashing[0]} uses the same import name; uninstall it, then reinstall Argus")
    version = installed()
    if version is None:
        print(f"{found}, without LangGraph; `pip install langgraph` to watch graphs")
    elif why := complaint():
        sys.exit(why)
    else:
        print(f"{found}, with LangGraph {version}")
    return 0
