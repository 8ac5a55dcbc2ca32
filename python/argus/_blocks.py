"""Which `argus.record` block the running code is in."""

from __future__ import annotations

import itertools
import os
import threading
import time
from collections.abc import Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argus._invocation import Invocation

_numbers = itertools.count()


class Block:
    def __init__(self, name: str, thread_id: str | None, metadata: Mapping[str, object]) -> None:
        self.name = name
        self.thread_id = thread_id
        self.metadata = metadata
        self.number = next(_numbers)
        self.started_at = time.time()
        self.is_open = True
        self._lock = threading.RLock()
        # The run, once a graph has begun it, and whether a graph is being recorded into it now.
        self.invocation: Invocation | None = None
        self.is_in_graph = False
        is_main = threading.current_thread() is threading.main_thread()
        self.earlier_threads = set(threading.enumerate()) if is_main else None

    def begin_graph(self) -> bool:
        """Return False if one is running. A recording cannot hold two graphs side by side."""
        with self._lock:
            is_free = not self.is_in_graph
            self.is_in_graph = True
        return is_free

    def keeps_after_graph(self, invocation: Invocation) -> bool:
        """Whether the run of a graph that has ended is this block's, and goes on."""
        with self._lock:
            if self.invocation is not invocation:
                return False
            self.is_in_graph = False
            if invocation.recording is None:  # It was halted.
                self.invocation = None
            return self.invocation is not None

    def close(self) -> None:
        with self._lock:
            self.is_open = False
            if self.is_in_graph:
                self.invocation = None  # A graph that outlives the block ends its run itself.


# The blocks whose runs have not been handed over, by number.
unended: dict[int, Block] = {}
entered: ContextVar[Block | None] = ContextVar("argus_block", default=None)


def around() -> Block | None:
    """The open block that the running code has entered."""
    return block if (block := entered.get()) is not None and block.is_open else None


def current() -> Block | None:
    """The block that the running code works for."""
    if (block := around()) or not unended:
        return block
    # A new thread does not inherit the context. In a script with one block, it is clear anyway.
    blocks = [block for block in list(unended.values()) if block.is_open]
    if len(blocks) != 1 or blocks[0].earlier_threads is None:
        return None
    return None if threading.current_thread() in blocks[0].earlier_threads else blocks[0]


def _in_child() -> None:
    for block in unended.values():
        block.is_open = False
    unended.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
