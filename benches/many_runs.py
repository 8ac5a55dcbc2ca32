"""How long the questions about many runs take, each as a whole command.

Usage: python benches/many_runs.py BINARY [POSTGRES_URL]. SQLite gets 100,000 scanned runs.
PostgreSQL, which must be empty, gets 20,000, and psql copies their rows until there are 1,000,000.
"""

import importlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parent.parent / "tests"))
traffic = importlib.import_module("traffic")

SCANNED_INTO_POSTGRES = 20_000
QUESTIONS = [
    "runs --search t-777",
    "runs --search clansman",
    "runs --where tenant=t3",
    "runs --sort cost",
    "stats --by release",
    "stats --by tool",
    "stats --by day",
    "stats --by tenant",
    "stats --failed",
    "incidents list --all",
    "compare",
]
# Each copy of a run has a `seq` and an id of its own, and starts a little later.
COPIED = {
    "runs": "seq id graph started_at failing words size nodes summary body",
    "run_facts": "seq id graph release started_at stored_at is_stored is_replay is_whole status "
    "failing causes blamed rules_version prompt steps input_tokens output_tokens cost duration_ms "
    "time_bucket places",
    "run_uses": "seq kind name calls failures empties call_ms input_tokens output_tokens cost "
    "shape arguments",
    "run_attributes": "seq key value",
    "run_words": "rowid words",
    "failures": "run_id cause started_at release",
}


def run(number: int, runs: int) -> Any:
    error = {0: "KeyError: 'pier'", 25: "ValueError: no sailing"}.get(number % 50)
    tags = {"tenant": f"t{number % 7}", "user.id": f"u{number % 5003}"}
    return traffic.trace(number, str(number * 4 // runs), error=error, tags=tags)


def multiply(url: str) -> None:
    script = ["DROP INDEX words_of_runs"]
    for table, names in COPIED.items():
        changed = {name: f"{name} + n * {SCANNED_INTO_POSTGRES}" for name in ("seq", "rowid")}
        changed |= {name: f"{name} || '-' || n" for name in ("id", "run_id")}
        changed["started_at"] = "started_at + n"
        values = ", ".join(changed.get(name, name) for name in names.split())
        script.append(
            f"INSERT INTO {table} ({', '.join(names.split())}) "
            f"SELECT {values} FROM generate_series(1, 49) n, {table} ORDER BY 1"
        )
    script += ["CREATE INDEX words_of_runs ON run_words USING gin (words)", "VACUUM ANALYZE"]
    subprocess.run(["psql", url, "-q", *(f"-c{line}" for line in script)], check=True)


def main(binary: str, url: str | None, folder: str) -> None:
    def argus(words: str) -> float:
        began = time.perf_counter()
        command = [binary, "--json", "--store", url or "runs", *words.split()]
        done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False)
        assert done.returncode in (0, 1), words
        return time.perf_counter() - began

    runs = SCANNED_INTO_POSTGRES if url else 100_000
    traffic.write((run(number, runs) for number in range(runs)), f"{folder}/traffic.jsonl")
    print(f"scan of {runs} runs: {argus('scan traffic.jsonl'):.1f} s", flush=True)
    if url:
        multiply(url)
        print(f"counting the copies: {argus('stats'):.1f} s")
    for words in QUESTIONS:
        print(f"{words:<26}{sorted(argus(words) for _ in range(5))[2]:.3f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(str(Path(sys.argv[1]).absolute()), next(iter(sys.argv[2:]), None), scratch)
