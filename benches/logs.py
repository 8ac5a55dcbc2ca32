"""How fast `argus scan` reads coding agents' logs, and in how much memory.

Usage: python benches/logs.py [MEGABYTES] [ARGUS]

It writes sessions in Claude Code's format, whose tools read and edit this repository's own source,
and scans them as one file and as a folder, each into a new store.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
SOURCES = [(path.name, path.read_text()) for path in sorted(ROOT.glob("argus-*/src/**/*.rs"))]
CALLS_A_SESSION = 150


def session(chance: random.Random) -> Iterator[str]:
    def new_id() -> str:
        return str(uuid.UUID(int=chance.getrandbits(128)))

    head = {"sessionId": new_id(), "cwd": "/src/tides", "version": "2.1.0", "isSidechain": False}

    def line(role: str, content: object, more: dict[str, Any], **top: object) -> str:
        ids = {"uuid": new_id(), "parentUuid": new_id(), "timestamp": "2026-03-01T10:00:00.000Z"}
        message = {"role": role, "content": content, **more}
        return json.dumps({**head, **ids, "type": role, "message": message, **top}) + "\n"

    yield line("user", "Tidy the modules, one at a time.", {})
    for _ in range(CALLS_A_SESSION):
        (name, text), id = chance.choice(SOURCES), new_id()
        part = text[chance.randrange(len(text)) :][:600]
        numbered = "".join(f"{n:6}\u2192{row}\n" for n, row in enumerate(text.splitlines(), 1))
        tool, arguments, result, repeated = chance.choice(
            [
                ("Read", {"file_path": name}, numbered, text),
                (
                    "Edit",
                    {"file_path": name, "old_string": part, "new_string": id},
                    "Updated",
                    text,
                ),
                ("Bash", {"command": f"grep -r {id[:6]} src"}, part, part),
            ]
        )
        usage = {"input_tokens": 9, "cache_read_input_tokens": 40_000, "output_tokens": 120}
        reply = {"id": new_id(), "model": "model", "usage": usage}
        call = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
        yield line("assistant", [{"type": "text", "text": f"Next I will look at {name}."}], reply)
        yield line("assistant", [call], reply)
        answer = {"type": "tool_result", "tool_use_id": id, "content": result}
        # The real program also writes each result twice, and for an edit the whole file.
        yield line("user", [answer], {}, toolUseResult={"content": repeated})
    yield line("assistant", [{"type": "text", "text": "The modules are tidy."}], {})


def scan(argus: str, path: Path, size: int, store: Path, label: str) -> None:
    began = time.perf_counter()
    command = [argus, "scan", "--store", str(store), str(path)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    assert os.waitstatus_to_exitcode(status) in (0, 1)
    speed, peak = size / 1e6 / seconds, usage.ru_maxrss / 1000
    print(f"{label}: {size / 1e6:.0f} MB in {seconds:.2f} s, {speed:.0f} MB/s, peak {peak:.0f} MB")


def main(megabytes: str = "1000", argus: str = "argus") -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, chance, size = Path(name), random.Random(1), 0
        (folder / "sessions").mkdir()
        with open(folder / "all.jsonl", "w") as whole:
            while size < int(megabytes) * 1e6:
                text = "".join(session(chance))
                (folder / f"sessions/{size}.jsonl").write_text(text)
                size += whole.write(text)
        os.sync()
        scan(argus, folder / "all.jsonl", size, folder / "first", "one file")
        scan(argus, folder / "sessions", size, folder / "second", "a folder")
        scan(argus, folder / "sessions", size, folder / "second", "that folder again")


if __name__ == "__main__":
    main(*sys.argv[1:])
