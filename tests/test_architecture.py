"""The crates depend on each other as ARCHITECTURE.md says."""

import json
import re
import subprocess

import pytest

from support import ROOT

TEXT = (ROOT / "ARCHITECTURE.md").read_text()
# Each row is: crate, job, the crates that it depends on, what it never builds.
ROWS = {
    cells[1].strip("` "): (cells[3].replace(",", " ").split(), cells[4].replace(",", " ").split())
    for cells in (line.split("|") for line in TEXT.splitlines() if line.startswith("| `argus-"))
}


def cargo(*args):
    return subprocess.check_output(["cargo", *args, "--locked"], cwd=ROOT, text=True)


def test_every_crate_is_listed_with_exactly_its_dependencies():
    packages = json.loads(cargo("metadata", "--no-deps", "--format-version=1"))["packages"]
    crates = {p["name"]: p["dependencies"] for p in packages if (ROOT / p["name"]).is_dir()}
    assert crates.keys() == ROWS.keys()
    for crate, dependencies in crates.items():
        names = {d["name"] for d in dependencies if d["kind"] is None} & crates.keys()
        assert ROWS[crate][0] == ["any"] or names == {f"argus-{name}" for name in ROWS[crate][0]}, (
            crate
        )


@pytest.mark.parametrize("crate", [crate for crate, (_, never) in ROWS.items() if never])
def test_a_crate_alone_builds_nothing_that_it_must_not(crate):
    built = re.findall(r"^\S+", cargo("tree", "-p", crate, "-e", "normal", "--prefix=none"), re.M)
    assert crate in built
    assert not set(built) & set(ROWS[crate][1])


def test_only_the_plugin_boundary_may_be_unsafe():
    inherits = "[lints]\nworkspace = true"
    others = [c for c in ROWS if inherits not in (ROOT / c / "Cargo.toml").read_text()]
    assert others == ["argus-plugin"]


@pytest.mark.parametrize("crate", [it for it in ROWS if ROWS[it][0] != ["any"]])
def test_no_library_changes_how_its_users_json_behaves(crate):
    features = cargo("tree", "-p", crate, "-e", "normal", "--prefix=none", "--format={p} {f}")
    assert not re.search(r"^serde_json .*(preserve_order|float_roundtrip)", features, re.M)
