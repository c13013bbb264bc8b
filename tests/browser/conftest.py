"""Fixtures for the tests of the report's page."""
import json
import subprocess
from statistics import mode
from types import SimpleNamespace

import pytest

from support.page import Page
from support.product import TESTS, info
from support.programs import need
from support.service import write_service


@pytest.fixture(scope="session")
def page():
    """One page of one Chromium, which each test points at a report of its own."""
    with subprocess.Popen([need("node"), TESTS / "browser/driver.cjs"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        if missing := json.loads(driver.stdout.readline())["missing"]:
            need(missing)  # which skips the test, or under CI fails it
        yield Page(driver)


@pytest.fixture
def service(built, tmp_path):
    return write_service(built("plain.c", "-g"), tmp_path / "service.data")


@pytest.fixture
def trace(built, traced, tmp_path):
    """A trace of threads on two CPUs. Each selection pairs a URL state with equivalent options."""
    path = tmp_path / "trace.data"
    steps = traced(built("flows.c", "-static -g"), *["recursion"] * 3, "threads", "mutual",
                   *["recursion"] * 3)
    recording = steps.encode(path, cpus=2, timing="cyc", switch_period=900)
    tid, pid = max(steps.pids.items())
    duration = info(path)["inputs"][0]["duration_ns"] / 1e9
    start, end = 0.45, 0.8
    window = f"{duration * start:.9f},{duration * end:.9f}"
    first, last = min(each.time for each in recording), max(each.time for each in recording)
    cpu = str(mode(each.buffer for each in recording if recording.name(each) in ("leaf", "ping")
                   and start < (each.time - first) / (last - first) < end))
    return SimpleNamespace(path=path, window=window, selections=[
        ({"threads": f"{pid}/{tid}"}, ["--tids", tid]),
        ({"cpus": "1"}, ["--cpus", "1"]),
        ({"search": "^(fibonacci|inlined)$"}, ["--focus", "^(fibonacci|inlined)$"]),
        ({"time": window}, ["--time", window]),
        ({"time": window, "search": "^(leaf|ping)$", "cpus": cpu},
         ["--time", window, "--focus", "^(leaf|ping)$", "--cpus", cpu]),
    ])


@pytest.fixture
def slower(built, tmp_path):
    return write_service(built("plain.c", "-g"), tmp_path / "slower.data", slow="beta")
