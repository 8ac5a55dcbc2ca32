"""What a release promises: the names that the user docs show, and that what it stored opens whole.
A snapshot may gain lines, and loses one only with an upgrade step in the changelog."""

import inspect
import json
import re
import shutil

import pytest

import agent_vitals
import argus
from support import ROOT, assert_snapshot

STORES = sorted((ROOT / "tests/stores").iterdir())
MANUAL = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
SHOWN = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`.*?`", MANUAL, re.S))))


def described(name, thing):
    try:
        parameters = inspect.signature(thing).parameters.values()
        yield f"{name}({', '.join(str(p.replace(annotation=p.empty)) for p in parameters)})"
    except (TypeError, ValueError):
        yield name
    if inspect.isclass(thing) and not issubclass(thing, BaseException):
        for member in sorted({*dir(thing), *getattr(thing, "__annotations__", ())}):
            if not member.startswith("_"):
                yield from described(f"{name}.{member}", getattr(thing, member, None))


def test_the_python_api():
    names = [
        (f"{module.__name__}.{name}", getattr(module, name))
        for module in (argus, agent_vitals)
        for name in module.__all__
    ]
    lines = [line for name, thing in names for line in described(name, thing)]
    shown = [line for line in lines if line.partition("(")[0].rpartition(".")[2] in SHOWN]
    assert_snapshot("python.txt", "\n".join([*shown, *argus.ArgusConfig()._values, ""]))


def test_the_command_line(full):
    def usage(*path):
        text = full.run(*path, "-h").stdout
        commands = re.findall(
            r"(?m)^  (\w\S*)", text.partition("Commands:")[2].partition("\n\n")[0]
        )
        own = text.partition("Global options:")[0] if path else text
        return own + "".join(usage(*path, command) for command in commands if command != "help")

    assert_snapshot("help.txt", re.sub(r"\n+", "\n", usage()))


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.mark.parametrize("store", STORES, ids=lambda path: path.name)
def test_a_released_store_opens_whole(full, store):
    """`contents.json` is what each command printed under the release that wrote the store."""
    shutil.copytree(store, "copy")
    for command, printed in json.loads((store / "contents.json").read_text()).items():
        assert printed and is_within(printed, full.json(*command.split(), "--store", "copy")), (
            command
        )


@pytest.mark.parametrize("store", STORES, ids=lambda path: path.name)
def test_a_released_store_takes_a_new_decision(full, store):
    shutil.copytree(store, "copy")
    [waiting] = [
        i for i in full.json("incidents", "list", "--store", "copy") if i["recommendation"]
    ]
    before = len(full.json("audit", "export", "--store", "copy"))
    digest = waiting["recommendation"]["plan"]["digest"]
    decision = ["approve", waiting["id"], "--plan", digest, "--reason", "It is right."]
    full.json("incidents", *decision, "--store", "copy")
    assert len(full.json("audit", "export", "--store", "copy")) == before + 1
    assert full.run("audit", "verify", "--store", "copy").returncode == 0
