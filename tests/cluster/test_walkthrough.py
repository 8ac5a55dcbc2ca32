"""The walk-through that needs a cluster, with its commands taken from the page."""

import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from services import BINARY, until
from services.kube import IMAGE
from support import ROOT

SECTIONS = (ROOT / "docs/walkthroughs.md").read_text().split("\n## ")[1:]
[SECTION] = [section for section in SECTIONS if "kubectl" in section]
# Each block of commands, with the output that the page shows below it.
STEPS = re.findall(r"```sh\n(.*?)```(?:\s*```text\n(.*?)\n```)?", SECTION, re.S)
[NAMESPACE] = re.findall(r"kubectl create namespace (\S+)", SECTION)
# A reader repeats these until the watcher has caught up.
LOOKS = ("argus incidents list", "argus incidents show")


@pytest.fixture
def shell(cluster, full, monkeypatch):
    """Sets up what the page asks for: the examples, the full binary and a cluster."""
    shutil.copytree(ROOT / "examples", "examples")
    manifest = Path("examples/shop.yaml")
    manifest.write_text(re.sub(r"image: \S+", f"image: {IMAGE}", manifest.read_text()))
    monkeypatch.setenv("PATH", str(BINARY.parent), prepend=os.pathsep)
    monkeypatch.setenv("KUBECONFIG", str(cluster.config))
    yield
    cluster("delete", "namespace", NAMESPACE, "--ignore-not-found", "--wait=false")


def run(line):
    done = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=60)
    assert done.returncode == line.endswith("# exits 1"), (line, done.stdout, done.stderr)
    return done.stdout


def confirm(line):
    """Runs a command at a terminal, and answers its question with yes."""
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"y\n")
        done = subprocess.run(
            line,
            shell=True,
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            env={**os.environ, "NO_COLOR": "1"},
            timeout=60,
        )
        printed = os.read(keyboard, 65536).decode()
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert done.returncode == 0, (line, printed)
    return printed


def follow(line, shown, full):
    """Does with one line what a reader would, and returns what it printed."""
    if " ID" in line:
        [incident] = full.json("incidents", "list", "--all")
        line = line.replace(" ID", f" {incident['id']}")
    if line.endswith("# keeps running"):
        full.start(*shlex.split(line, comments=True)[1:], KUBECONFIG=os.environ["KUBECONFIG"])
        return ""
    if line.startswith("argus incidents approve"):
        return confirm(line)
    if line.startswith(LOOKS):
        until(lambda: shown in run(line), seconds=30)
    return run(line)


def test_from_a_broken_cluster_to_an_approved_fix(shell, full):
    *steps, (clean_up, _) = STEPS
    for commands, shown in steps:
        printed = "".join(follow(line, shown, full) for line in commands.splitlines())
        assert shown in printed, commands
    full.incident(resolution="fixed", seconds=0)
    full.stop()
    run(clean_up)
