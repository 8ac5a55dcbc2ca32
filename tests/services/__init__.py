"""The real programs that tests run against."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import httpx
import pytest

HERE = Path(__file__).parent
BINARY = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent.parent / "target")) / "debug/argus"


def need(is_here, what):
    if not is_here:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"this needs {what}")


def program(name):
    need(shutil.which(name), f"{name}, which scripts/test installs where it can")
    return shutil.which(name)


def output(*command, **kwargs):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=400, **kwargs
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(check, seconds=90):
    """Return the first true result of `check`."""
    deadline = time.monotonic() + seconds
    pause = 0.1
    while not (result := check()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(pause)
        pause = min(pause * 1.5, 1)
    return result


def answers(url):
    try:
        return httpx.get(url).status_code == 200
    except httpx.TransportError:
        return False


def rewrite(incident, change):
    """Edit an incident behind Argus's back."""
    with closing(sqlite3.connect(".argus/runs/argus.db")) as database, database:
        [[body]] = database.execute("SELECT body FROM incidents WHERE id = ?", [incident["id"]])
        change(stored := json.loads(body))
        database.execute(
            "UPDATE incidents SET body = ?, stage = ?, live = 1",
            [json.dumps(stored), stored["stage"]],
        )


class Argus:
    """The full binary. It never sees the user's own kubeconfig."""

    def __init__(self):
        need(BINARY.exists(), "the binary from `cargo build -p argus-cli`")
        self._processes = []

    def _environment(self, more):
        return {**os.environ, "KUBECONFIG": os.devnull, **more}

    def run(self, *args, input="", **env):
        command = [BINARY, *map(str, args)]
        return subprocess.run(
            command,
            input=input,
            capture_output=True,
            text=True,
            timeout=200,
            env=self._environment(env),
        )

    def json(self, *args, **env):
        done = self.run("--json", *args, **env)
        assert done.returncode in (0, 1), done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def start(self, *args, **env):
        log = Path(f"argus-{len(self._processes)}.log").absolute()
        with log.open("w") as file:
            process = subprocess.Popen(
                [BINARY, *map(str, args)], stdout=file, stderr=file, env=self._environment(env)
            )
        process.log = log
        self._processes.append(process)
        return process

    def serve(self, *args, port=0, **env):
        """Return a client that holds the token printed at start."""
        process = self.start("serve", "--json", "--listen", f"127.0.0.1:{port}", *args, **env)
        until(lambda: "\n" in process.log.read_text())
        said = json.loads(process.log.read_text().splitlines()[0])
        client = httpx.Client(
            base_url=said["url"], headers={"authorization": f"Bearer {said['token']}"}, timeout=60
        )
        client.process, client.url, client.token, client.key = (
            process,
            said["url"],
            said["token"],
            said["hub_key"],
        )
        return client

    def token(self, name, can, *args):
        return self.json("tokens", "create", name, "--can", can, *args)[0]["token"]

    def incident(self, *args, seconds=90, **wanted):
        """Wait for an incident with these fields. A value that is a function tests the field."""

        def fits(incident):
            return all(
                v(incident[k]) if callable(v) else incident[k] == v for k, v in wanted.items()
            )

        def listed():
            return self.json("incidents", "list", "--all", *args)

        try:
            return until(lambda: next(filter(fits, listed()), None), seconds)
        except AssertionError:
            print(json.dumps(listed(), indent=1))
            raise

    def approve(self, incident, *args, **env):
        digest = incident["recommendation"]["plan"]["digest"]
        return self.json(
            "incidents",
            "approve",
            incident["id"],
            "--plan",
            digest,
            "--reason",
            "it looks right",
            *args,
            **env,
        )[0]

    def stop(self):
        for process in self._processes:
            process.kill()
            process.wait()
            print(process.log.read_text()[-3000:])
