"""The effects that Python's audit hooks report.

An effect is named without its data: arguments, queries and bodies may hold secrets.
"""

from __future__ import annotations

import ipaddress
import os
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from argus._seal import core, sqlite

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_NO_FILES = (os.devnull, "/dev/stdout", "/dev/stderr", "/dev/tty")


def _name(path: Any) -> str:
    return "an open file" if isinstance(path, int) else os.fsdecode(path)


def _is_bytecode(path: Any) -> bool:
    return "__pycache__" in _name(path).split(os.sep)


def _changing(verb: str) -> Callable[..., str | None]:
    return lambda path, *_: None if _is_bytecode(path) else f"{verb} {_name(path)}"


def _open(path: Any, mode: object, flags: int) -> str | None:
    # A descriptor was judged when it was opened.
    if not flags & _WRITING or isinstance(path, int) or _name(path) in _NO_FILES:
        return None
    return _changing("write to")(path)


def _mkdir(path: Any, *_: object) -> str | None:
    _module, caller = next(core.callers())
    is_needless = caller.f_locals.get("exist_ok") and os.path.isdir(path)
    return None if is_needless else _changing("make the folder")(path)


def _address(address: Any) -> str:
    return f"{address[0]}:{address[1]}" if isinstance(address, tuple) else str(address)


def _bind(_: object, address: Any) -> str | None:
    # Libraries bind to any free port to learn whether IPv6 works.
    is_probe = isinstance(address, tuple) and address[1] == 0
    return None if is_probe else f"listen on {_address(address)}"


def _look_up(host: Any, *_: object) -> str | None:
    """Offline, a look-up would fail before the connection that follows it could be named."""
    name = os.fsdecode(host or "localhost")
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return None if name == "localhost" else f"reach {name}"
    return None


def _request(url: str, data: object, headers: object, method: str) -> str | None:
    parts = urlsplit(url)
    is_local = parts.scheme in ("file", "data")
    return None if is_local else f"send {method} {parts.netloc.rpartition('@')[2]}{parts.path}"


def _run(program: Any, *_: object) -> str:
    return f"run {_name(program)}"


def _thread(*_: object) -> str | None:
    module, _caller = next(core.callers())
    is_followed = module == "threading" or core.whole_process is not None
    return None if is_followed else "start a thread without `threading`"


_EFFECTS: dict[str, Callable[..., str | None]] = {
    "open": _open,
    "os.mkdir": _mkdir,
    "os.rename": _changing("rename"),
    "os.truncate": _changing("cut"),
    **dict.fromkeys(["os.remove", "os.rmdir", "shutil.rmtree"], _changing("remove")),
    **dict.fromkeys(["os.link", "os.symlink"], _changing("link to")),
    **dict.fromkeys(
        ["os.chmod", "os.chown", "os.chflags", "os.utime", "os.setxattr", "os.removexattr"],
        _changing("change the attributes of"),
    ),
    "socket.bind": _bind,
    "socket.connect": lambda _, address: f"connect to {_address(address)}",
    "socket.sendto": lambda _, address: f"send to {_address(address)}",
    "socket.sendmsg": lambda *_: "send on a socket",
    **dict.fromkeys(["socket.getaddrinfo", "socket.gethostbyname"], _look_up),
    "urllib.Request": _request,
    "syslog.syslog": lambda *_: "write to the system's log",
    "sqlite3.connect": sqlite.opening,
    "subprocess.Popen": lambda program, *_: _run(program) if program else "run a command",
    **dict.fromkeys(["os.exec", "os.posix_spawn", "os.startfile"], _run),
    **dict.fromkeys(["os.system", "os.spawn"], lambda *_: "run a command"),
    **dict.fromkeys(["os.fork", "os.forkpty"], lambda: "start a process"),
    **dict.fromkeys(
        ["os.kill", "os.killpg"], lambda pid, signal: f"signal process {pid}" if signal else None
    ),
    **dict.fromkeys(["_thread.start_new_thread", "_thread.start_joinable_thread"], _thread),
}


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EFFECTS and core.holding() and (effect := _EFFECTS[event](*arguments)):
        core.refuse(effect)


def install() -> None:
    sys.addaudithook(_hook)
