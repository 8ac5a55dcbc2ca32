"""Lets sealed code read an SQLite database, which is a file, and stops it at a change."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Collection
from typing import Any
from urllib.parse import unquote, urlsplit

from argus._seal import core

# SQLite's codes, since Python can be built without `sqlite3`.
_OK = 0
_DENY = 1
_IGNORE = 2
_CREATE_TABLE = 2
_PRAGMA = 19
_ATTACH = 24
_READ = 20
_SELECT = 21
_TRANSACTION = 22
_FUNCTION = 31
_SAVEPOINT = 32
_RECURSIVE = 33
_HARMLESS = (_READ, _SELECT, _TRANSACTION, _FUNCTION, _SAVEPOINT, _RECURSIVE)
# The others only read, or set something for one connection.
_STORED_PRAGMAS = ("user_version", "application_id", "schema_version", "auto_vacuum")


def _file_of(database: Any) -> str | None:
    name = os.fsdecode(database)
    if name.startswith("file:"):
        name = "" if "mode=memory" in name else unquote(urlsplit(name).path)
    return None if name in ("", ":memory:") else name


def opening(database: Any) -> str | None:
    """The effect of a connection that nothing watches."""
    file = _file_of(database)
    return None if file is None else f"open the database {file}"


def connecting(connect: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(connect)
    def watched(database: Any, *args: Any, **kwargs: Any) -> Any:
        if not core.holding():
            return connect(database, *args, **kwargs)
        if (file := _file_of(database)) and not os.path.exists(file):
            core.refuse(f"create the database {file}")
        with core.lifted():
            connection = connect(database, *args, **kwargs)
        tables: list[str] = []
        with contextlib.suppress(connection.Error):  # The program's own query will say why.
            tables = [row[0] for row in connection.execute("SELECT name FROM sqlite_master")]
        connection.set_authorizer(functools.partial(authorize, tables, file is None))
        return connection

    return watched


def authorize(
    tables: Collection[str], is_scratch: bool, action: int, first: str, second: str, *more: str
) -> int:
    """SQLite asks this before each part of a statement. `is_scratch` is for one in memory."""
    is_harmless = (
        action in _HARMLESS
        or (action != _ATTACH and (is_scratch or more[0] == "temp"))
        # It comes with a request of its own for whatever is made or dropped.
        or first == "sqlite_master"
        or (action == _CREATE_TABLE and first in tables)
    )
    if is_harmless or not core.holding():
        return _OK
    if action == _PRAGMA and (second is None or first.lower() not in _STORED_PRAGMAS):
        return _IGNORE if second and first.lower() == "journal_mode" else _OK
    # An exception cannot pass through SQLite, which raises its own.
    with contextlib.suppress(core.Stopped):
        core.refuse(f"change {f'`{first}` in ' if first else ''}an SQLite database")
    return _DENY
