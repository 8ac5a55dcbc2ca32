"""The documentation's Python snippets run, and its tables list what exists."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import argus
from support import ROOT, chain, cli_json, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPETS = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))
]
SECTIONS = (ROOT / "docs/walkthroughs.md").read_text().split("\n## ")[1:]
# cluster/test_walkthrough.py runs the one that needs a cluster.
WALKTHROUGHS = [section for section in SECTIONS if "kubectl" not in section]


def summarize(state):
    return {"answer": "The warranty covers parts and labour."}


@pytest.mark.parametrize("code", SNIPPETS)
def test_snippet(code):
    exec(code, {"graph": chain(summarize), "state": {"question": "What is covered?"}})


@pytest.mark.parametrize("section", WALKTHROUGHS, ids=lambda section: section.split("\n")[0])
def test_walkthrough(section):
    shutil.copytree(ROOT / "examples", "examples")
    printed = ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", section, re.S)).splitlines():
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert done.returncode == line.endswith("# exits 1"), (line, done.stdout, done.stderr)
        printed += done.stdout
    assert printed and all(
        text in printed for text in re.findall(r"```text\n(.*?)```", section, re.S)
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, path


def test_every_rule_and_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    names = [rule["kind"] for rule in cli_json("detectors")] + list(argus.ArgusConfig()._values)
    assert [name for name in names if f"| `{name}` |" not in manual] == []


def test_the_stub_matches_the_native_module():
    # A native `__getattr__` is a slot, which stubtest cannot see.
    Path("allowed").write_text(r"argus\._native\.\w+\.__getattr__")
    result = python("-m", "mypy.stubtest", "argus._native", "--allowlist", "allowed")
    assert result.returncode == 0, result.stdout
