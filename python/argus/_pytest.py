"""The pytest plugin: it collects cases, and `--argus` fails a test whose agent has a detection."""

from __future__ import annotations

import pathlib
from collections.abc import Callable, Generator

import pytest

from argus import _invocation, _native, _process, _run, _storage, _watcher
from argus._cases import CaseFile
from argus._config import ArgusConfig
from argus._errors import ConfigError
from argus._invocation import Conversation, Invocation
from argus._service import flush


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--argus", action="store_true", help="fail tests whose agents have detections")
    parser.addoption(
        "--argus-record", action="store_true", help="run cases for real, and write them again"
    )


def pytest_collect_file(file_path: pathlib.Path, parent: pytest.Collector) -> CaseFile | None:
    is_case = file_path.name.lower().endswith(".argus.json")
    return CaseFile.from_parent(parent, path=file_path) if is_case else None


def pytest_configure(config: pytest.Config) -> None:
    marker = "argus_allow(*kinds): under --argus, let these rules fire, or any if none is named"
    config.addinivalue_line("markers", marker)
    if config.getoption("argus"):
        config.pluginmanager.register(_Gate(), "argus-gate")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A conftest.py may import the graphs, so this cannot wait for `pytest_configure`.
    if getattr(early_config.known_args_namespace, "argus", False):
        try:
            _run.follow()
            _process.watch(_Everything(), everything=True)
        except ConfigError as error:
            raise pytest.UsageError(f"--argus cannot watch: {error}") from None


class _Everything:
    def __init__(self) -> None:
        self.config = ArgusConfig()

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation:
        return start()

    def ended(self, invocation: Invocation) -> None:
        run = invocation.seal()
        if run.is_failing:
            _storage.save([run], self.config)


class _Gate:
    def __init__(self) -> None:
        self._runs: list[_native.Run] = []
        self._is_stored = ArgusConfig().persist_state
        _invocation.observers.append(self._observe)

    def _observe(self, run: _native.Run, config: ArgusConfig) -> None:
        if run.is_failing:
            self._runs.append(run)

    def _notices(self, item: pytest.Item, error: BaseException | None) -> str:
        _end_runs(error)
        flush()
        _watcher.seal_unfinalized()
        runs, self._runs = self._runs, []
        allowed = [marker.args for marker in item.iter_markers("argus_allow")]
        kinds = {kind for named in allowed for kind in named}
        notices = {}
        for run in runs if all(allowed) else ():
            summary = run.summary()
            alarms = [f for f in summary["detections"] if f["severity"] != "info"]
            # If the agent raised and the test passed, the test expected that.
            is_expected = error is None and summary["status"] in ("failed", "halted")
            if not is_expected and any(alarm["kind"] not in kinds for alarm in alarms):
                notices[run.fingerprint()] = run.notice(run.id if self._is_stored else None)
        return "\n".join(notices.values())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            result = yield
        except BaseException as error:
            if notices := self._notices(item, error):
                item.add_report_section("call", "argus", notices)
            raise
        if notices := self._notices(item, None):
            pytest.fail(notices, pytrace=False)
        return result

    def pytest_runtest_logfinish(self) -> None:
        _end_runs(None)
        self._runs.clear()


def _end_runs(error: BaseException | None) -> None:
    """No conversation goes on into the next test. A failed assertion is the test's own."""
    if _process.current is not None:
        _process.current.stop(None if isinstance(error, AssertionError) else error)
