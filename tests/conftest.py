"""Fixtures: a home of the tests' own, programs built on demand, and the real perf."""
import functools
import os
import platform
import subprocess

import pytest

from support import pt
from support.product import TESTS
from support.programs import is_quick, need, need_compiler, unavailable
from support.writer import Recording

USUAL_KINDS = ("threads recursion mutual indirect tail switch longjmp signal fault siglongjmp vdso "
               "next rep").split()


def pytest_collection_modifyitems(items):
    if is_quick():
        items[:] = [item for item in items if not item.get_closest_marker("slow")
                    and "traced" not in item.fixturenames]


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    """Each test has its own directory and its own build-id cache."""
    for variable, default in (("RUSTUP_HOME", "~/.rustup"), ("CARGO_HOME", "~/.cargo")):
        monkeypatch.setenv(variable, os.environ.get(variable, os.path.expanduser(default)))
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Compiles a file of tests/programs, once for each set of flags."""
    @functools.lru_cache(maxsize=None)
    def compile_once(source, flags="", compiler="gcc"):
        program = tmp_path_factory.mktemp("built") / source.split(".")[0]
        common = ["-O"] if compiler == "rustc" else ["-O2", "-D_GNU_SOURCE", "-pthread",
                                                     "-Wl,--build-id"]
        command = need_compiler(f"{compiler} {' '.join(common)} {flags}")
        subprocess.run([*command, TESTS / "programs" / source, "-o", program], check=True,
                       cwd=program.parent)
        return program
    return compile_once


@pytest.fixture(scope="session")
def traced(tmp_path_factory):
    """Steps through a command, once. It takes what support.pt.trace() does after the folder."""
    if platform.machine() != "x86_64":
        unavailable("the tracer runs only on x86-64")

    @functools.lru_cache(maxsize=None)
    def trace_once(*command, **how):
        return pt.trace(tmp_path_factory.mktemp("traced"), *command, **how)
    return trace_once


@pytest.fixture
def program(built):
    """What `steps` runs, unless the test module has a `program` of its own."""
    return built("flows.c", "-static -g")


@pytest.fixture
def steps(traced, program, request):
    """A run of `program`, which is given the test module's KINDS, or else USUAL_KINDS."""
    steps = traced(program, *getattr(request.module, "KINDS", USUAL_KINDS))
    steps.cache_vdso()
    return steps


@pytest.fixture
def pt_trace(steps, data):
    """Those steps as a recording of two busy CPUs, with cycle counts."""
    return steps.encode(data, cpus=2, timing="cyc", **pt.BUSY)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "perf.data"


@pytest.fixture
def plain(built):
    return built("plain.c", "-fno-toplevel-reorder -fno-align-functions -fno-reorder-functions")


@pytest.fixture
def nest(built):
    return built("nest.c", "-g -fno-omit-frame-pointer")


@pytest.fixture
def simple(plain, tmp_path):
    """A written recording of three samples of main;alpha and one of main;beta."""
    recording = Recording()
    app = recording.start(100, "app", plain)
    for leaf in ("alpha", "beta", "alpha", "alpha"):
        recording.sample(100, app.stack("main", leaf))
    return recording.write(tmp_path / "simple.data")


@pytest.fixture(scope="session")
def perf(tmp_path_factory):
    """Skips the test unless perf can record, kernel included."""
    trial = tmp_path_factory.mktemp("trial") / "perf.data"
    done = subprocess.run([need("perf"), "record", "-N", "-e", "cpu-clock:k", "-o", trial, "true"],
                          capture_output=True, text=True)
    if done.returncode:
        unavailable(f"perf may not record here: {done.stderr.strip()[:200]}")


@pytest.fixture
def unshare():
    """The command that gives another its own mounts, which not every root may do."""
    done = subprocess.run([need("unshare"), "-m", "true"], capture_output=True, text=True)
    if done.returncode:
        unavailable(done.stderr.strip())
    return ["unshare", "-m"]


@pytest.fixture
def record(perf, tmp_path):
    def with_perf(options, *command, name="perf.data", events="-e cpu-clock", **more):
        subprocess.run(["perf", "record", "-q", "--no-bpf-event", *events.split(), "-m", "512",
                        "-o", tmp_path / name, *options.split(), "--", *command],
                       check=True, stdout=subprocess.DEVNULL, **more)
        return tmp_path / name
    return with_perf


@pytest.fixture
def pprof():
    def with_pprof(*arguments, **more):
        done = subprocess.run([need("go"), "tool", "pprof", *map(str, arguments)],
                              capture_output=True, text=True, **more)
        assert done.returncode == 0, done.stderr
        return done.stdout
    return with_pprof
