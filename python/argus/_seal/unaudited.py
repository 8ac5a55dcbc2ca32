"""The effects that raise no audit event, and the functions that are wrapped to see them."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from argus import _imports
from argus._seal import already_open, core, sqlite

Function = Callable[..., Any]
Wrap = Callable[[Function], Function]


def _refusing(effect: str, unless: Callable[..., bool] = lambda *_, **__: False) -> Wrap:
    def wrap(function: Function) -> Function:
        @functools.wraps(function)
        def refusing(*args: Any, **kwargs: Any) -> Any:
            if core.current() and not unless(*args, **kwargs):
                core.refuse(effect)
            return function(*args, **kwargs)

        return refusing

    return wrap


def _skipping(function: Function) -> Function:
    """A log is not worth stopping for, and must not tell of things that did not happen."""

    @functools.wraps(function)
    def skipping(*args: Any, **kwargs: Any) -> Any:
        return None if core.holding() else function(*args, **kwargs)

    return skipping


def _delaying(initialize: Function) -> Function:
    """Has a log opened by its first record, which never comes while it is sealed."""

    @functools.wraps(initialize)
    def delaying(*args: Any, **kwargs: Any) -> None:
        if not core.holding():
            return initialize(*args, **kwargs)  # type: ignore[no-any-return]
        call = inspect.signature(initialize).bind(*args, **kwargs)
        call.arguments["delay"] = True
        initialize(*call.args, **call.kwargs)

    return delaying


def _each(names: str, wrap: Wrap) -> dict[str, Wrap]:
    return dict.fromkeys(names.split(), wrap)


_SENDING = _refusing("send on an open connection")
_POSTGRES = _refusing("use a PostgreSQL database")
_MYSQL = _refusing("use a MySQL database")
_GRPC = _refusing("make a gRPC call")
_CALLS = [f"{a}{b}MultiCallable.__call__" for a in ("Unary", "Stream") for b in ("Unary", "Stream")]
_LOGS = "SocketHandler DatagramHandler SysLogHandler SMTPHandler HTTPHandler QueueHandler"

_WRAPPED: dict[str, dict[str, Wrap]] = {
    "os": {
        **_each("mkfifo mknod", _refusing("make a special file")),
        **_each(
            "write writev pwrite",
            _refusing("write to an open file", lambda fd, *_: already_open.is_for_printing(fd)),
        ),
    },
    "socket": _each("socket.send socket.sendall socket.sendfile", _SENDING),
    "ssl": _each("SSLSocket.send SSLSocket.write", _SENDING),
    "multiprocessing.process": {"BaseProcess.start": _refusing("start a process")},
    "logging": {"FileHandler.__init__": _delaying, "FileHandler.handle": _skipping},
    "logging.handlers": {f"{name}.handle": _skipping for name in _LOGS.split()},
    "agent_vitals.export": {"JSONLExporter.export": _skipping},
    "sqlite3": {"connect": sqlite.connecting},
    "sqlite3.dbapi2": {"connect": sqlite.connecting},
    "dbm": {"open": _refusing("change a dbm file", lambda file, flag="r", *_, **__: flag == "r")},
    # These reach the network from native code. A driver that is all Python uses `socket`.
    "psycopg2": {"_connect": _POSTGRES},
    "psycopg.connection": _each("conninfo_attempts Connection.wait", _POSTGRES),
    "psycopg.connection_async": _each("conninfo_attempts_async AsyncConnection.wait", _POSTGRES),
    "MySQLdb.connections": _each("Connection.__init__ Connection.query", _MYSQL),
    "mysql.connector.connection_cext": _each(
        "CMySQLConnection._open_connection CMySQLConnection.cmd_query", _MYSQL
    ),
    "pyodbc": {"connect": _refusing("use an ODBC database")},
    "duckdb": _each(
        "connect DuckDBPyConnection.execute DuckDBPyConnection.executemany DuckDBPyConnection.sql",
        _refusing("use a DuckDB database"),
    ),
    "grpc._channel": _each("_start_unary_request _consume_request_iterator", _GRPC),
    "grpc.aio._channel": dict.fromkeys(_CALLS, _GRPC),
    "uvloop": {
        **_each(
            "Loop.create_connection Loop.create_unix_connection Loop.create_datagram_endpoint",
            _refusing("open a connection"),
        ),
        **_each("Loop.subprocess_exec Loop.subprocess_shell", _refusing("run a command")),
    },
}


def _wrap(module: Any) -> None:
    for path, wrap in _WRAPPED[module.__name__].items():
        owner_name, _, name = path.rpartition(".")
        owner = getattr(module, owner_name, None) if owner_name else module
        found = inspect.getattr_static(owner, name, None)
        if isinstance(found, classmethod):
            setattr(owner, name, classmethod(wrap(found.__func__)))
        elif found is not None:
            setattr(owner, name, wrap(getattr(owner, name)))


def install() -> None:
    for name in _WRAPPED:
        _imports.when_imported(name, _wrap, is_vital=True)
