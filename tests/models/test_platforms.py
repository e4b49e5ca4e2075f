"""Systems other than this one: what is installed there, and what is said where it is not."""

import os
import re
import sys
import tomllib
import zipfile
from types import SimpleNamespace

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from playground.models.local import child
from tests.kit import ROOT, write

PARQUET, CRITIC, AUTHOR = "arro3-io", "ctranslate2", "xllamacpp"


@pytest.mark.parametrize(
    ("system", "machine", "version", "absent"),
    [
        ("Linux", "x86_64", "#1 SMP Debian 6.1.0-1", set()),
        ("Linux", "aarch64", "#1 SMP", set()),
        ("Darwin", "arm64", "Darwin Kernel Version 22.1.0: Sun", set()),
        ("Windows", "AMD64", "10.0.26100", set()),
        ("Windows", "ARM64", "10.0.26100", {AUTHOR}),
        ("Darwin", "x86_64", "Darwin Kernel Version 21.6.0: Mon", {AUTHOR}),
        ("Darwin", "x86_64", "Darwin Kernel Version 19.6.0: Tue", {AUTHOR, CRITIC}),
        ("Linux", "armv7l", "#1 SMP", {AUTHOR, CRITIC}),
        ("Windows", "x86", "10.0.19045", {AUTHOR, CRITIC, PARQUET}),
        ("FreeBSD", "arm64", "FreeBSD 14.1", {AUTHOR, CRITIC, PARQUET}),
    ],
)
def test_a_package_is_required_only_where_it_has_a_wheel(system, machine, version, absent):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    there = {"platform_system": system, "platform_machine": machine, "platform_version": version}
    required = map(Requirement, listed)
    assert {r.name for r in required if r.marker and not r.marker.evaluate(there)} == absent


@pytest.mark.parametrize(
    ("name", "runtime"), [("local:google/flan-t5-small", CRITIC), ("local", AUTHOR)]
)
def test_a_missing_runtime_is_named_before_any_download(monkeypatch, name, runtime):
    monkeypatch.setitem(sys.modules, runtime, None)
    with pytest.raises(RuntimeError, match=f"install the {runtime} package.*hosted model"):
        child.serve(name, "")


@pytest.mark.parametrize(
    ("file", "data", "module", "package"),
    [
        ("a.parquet", b"PAR1....PAR1", "arro3.io", PARQUET),
        ("a.eval", b"PK\x03\x04....", "zstandard", "zstandard"),
    ],
)
def test_a_file_whose_reader_is_missing_names_it(cli, monkeypatch, file, data, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    result = cli(f"score {write(file, data)} --rubric rubric.toml")
    assert result.status == 2 and f"needs the {package} package" in " ".join(result.err.split())


def test_on_windows_the_parent_is_watched_with_no_read_pending(monkeypatch):
    looks = []

    def peek(handle):
        looks.append(handle)
        if looks[1:]:
            raise BrokenPipeError

    with monkeypatch.context() as patch:
        patch.setattr(child, "sys", SimpleNamespace(platform="win32"))  # it has no stdin to read
        patch.setitem(sys.modules, "_winapi", SimpleNamespace(PeekNamedPipe=peek))
        patch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=lambda fd: fd))
        child.wait_for_parent()
    assert looks == [0, 0]


@pytest.mark.parametrize("system", ["manylinux_2_28_x86_64", "musllinux_1_2_x86_64"])
def test_a_wheel_built_on_musl_asks_for_no_local_runtime(monkeypatch, system):
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: [system])
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=os.getcwd(), versions=["standard"])
    with zipfile.ZipFile(wheel) as files:
        said = files.read(next(name for name in files.namelist() if name.endswith("/METADATA")))
    needed = set(re.findall(r"Requires-Dist: ([\w-]+)", said.decode()))
    assert "anthropic" in needed
    assert len(needed & {CRITIC, AUTHOR}) == (0 if "musl" in system else 2)
