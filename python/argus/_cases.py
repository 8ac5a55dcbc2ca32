"""A file that `argus keep` wrote, as a test. It is not read until the test runs."""

from __future__ import annotations

import pathlib
import subprocess
import sys
from collections.abc import Iterator

import pytest


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _Replay.from_parent(self, name="replay")


class _Replay(pytest.Item):
    def runtest(self) -> None:
        flags = ["--record"] if self.config.getoption("argus_record") else []
        done = subprocess.run(
            [sys.executable, "-m", "argus", "replay", *flags, str(self.path)],
            cwd=self.path.parent,  # Its project is the one around it.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode != 0:
            pytest.fail(done.stderr + done.stdout, pytrace=False)
        self.add_report_section("call", "argus", done.stdout)

    def reportinfo(self) -> tuple[pathlib.Path, int, str]:
        return self.path, 0, self.path.name
