import logging
import os
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import argus
from argus import _log, _watcher
from scripted import Server
from services import HERE, Argus, output, program
from services.kube import GIVEN

PROVIDERS = ("OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_API", "GOOGLE_GEMINI_")

# The tests of a group run in turn in one process, which starts a cluster of its own for them.
CLUSTER_GROUPS = {
    "test_applying": "fixes",
    "test_endings": "fixes",
    "test_screen": "fixes",
    "test_walkthrough": "fixes",
    "test_routes": "routes",
    "test_chart_server": "routes",
    "test_hub": "routes",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cluster" in item.fixturenames:
            group = None if GIVEN else CLUSTER_GROUPS.get(item.path.stem)
            item.add_marker(pytest.mark.xdist_group(group or "cluster"))
        elif item.path.stem == "test_plugins":
            # Their builds share a folder.
            item.add_marker(pytest.mark.xdist_group("plugins"))
        if {"cluster", "browse", "postgres"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def project(tmp_path, tmp_path_factory, monkeypatch, caplog):
    """Each test runs in an empty project, and fails if Argus had to hide a fault of its own."""
    for name in list(os.environ):
        if name.startswith(
            ("ARGUS_", "VITALS_", "LANGSMITH_", "LANGCHAIN_", "COLUMNS", *PROVIDERS)
        ):
            monkeypatch.delenv(name)
    # `argus trust` writes there.
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.chdir(tmp_path)
    _log._topics.clear()
    caplog.set_level(logging.WARNING, "argus")
    yield tmp_path
    assert argus.flush(30)
    _watcher._store_unfinalized()
    logged = [record.getMessage() for record in caplog.get_records("call")]
    assert not [line for line in logged if "the graph is unaffected" in line]


@pytest.fixture
def serve():
    servers = []

    def start(respond):
        servers.append(Server(respond))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def model(serve, monkeypatch):
    """Starts a scripted server in the place of OpenAI's."""

    def start(respond):
        server = serve(respond)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "local-key-3141592653")
        monkeypatch.setenv("MODEL_SERVER", server.url)
        return server

    return start


@pytest.fixture
def full(project):
    """The full binary. Whatever it starts ends with the test."""
    binary = Argus()
    yield binary
    binary.stop()


@pytest.fixture
def postgres():
    """Takes an action of `services/postgres.sh`. The database's files are in its `folder`."""
    program("initdb")

    def control(action):
        return output(HERE / "postgres.sh", action, control.folder)

    control.folder = Path(tempfile.mkdtemp())
    yield control
    control("down")


@pytest.fixture
def browse():
    """Signs in to a server in Chromium, on the way to a path."""
    chromium = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def start(server, token, path):
            page = browser.new_context().new_page()
            page.goto(server.url + path)
            page.get_by_label("Token").fill(token)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url(server.url + path)
            return page

        yield start
