"""Files that are overwritten while they are read, and descriptors that run out."""
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.limits import is_sanitized
from support.product import TESTS, folded, parse_folded, run
from support.programs import need
from support.writer import Recording

CUT, REBUILD = ": > app", "cat other > app"
UNNAMED = {"app;[app];[app]": 1000}


@pytest.fixture
def meanwhile(built):
    """The environment in which a command runs just after perfconv has mapped or read a file."""
    if is_sanitized():
        pytest.skip("a sanitizer has its own mmap()")
    library = built("overwrite.c", "-shared -fPIC")
    return lambda watched, command, nth=1: dict(os.environ, LD_PRELOAD=library, WATCHED=watched,
                                                THEN=command, NTH=str(nth))


def record_leaf(program, count=1, name="perf.data"):
    recording = Recording()
    app = recording.start(100, "app", Path(program).resolve(), with_id=True)
    for _ in range(count):
        recording.sample(100, app.stack("main", "leaf"))
    recording.write(Path(name))
    return recording


@pytest.fixture
def recording(nest, plain):
    shutil.copy(plain, "other")
    return record_leaf(shutil.copy(nest, "app"))


@pytest.mark.parametrize("command", [CUT, REBUILD, "truncate -s 5000 app", "mv app b; : > b"])
@pytest.mark.parametrize("nth", [1, 2], ids=["symbols", "dwarf"])
def test_an_overwritten_binary_gives_no_names(recording, meanwhile, command, nth):
    done = run("folded", "perf.data", env=meanwhile("app", command, nth))
    assert parse_folded(done.out) == UNNAMED
    assert "changed while it was being read; starting again" in done.err


def test_the_second_reading_finds_a_copy(recording, meanwhile):
    whole = folded("perf.data")
    os.mkdir("kept")
    shutil.copy("app", "kept")
    assert folded("perf.data", "--search", "kept", env=meanwhile("app", REBUILD, 2)) == whole


def test_a_binary_that_is_replaced_by_a_rename_keeps_its_symbols(recording, meanwhile):
    done = run("folded", "--no-inline", "perf.data", env=meanwhile("app", "mv other app"))
    assert (done.out, done.err) == ("app;main;leaf 1000\n", "")


@pytest.mark.parametrize("command", [CUT, REBUILD])
def test_a_pipe_loses_only_the_names(recording, meanwhile, command):
    done = run("folded", input=recording.as_pipe(), env=meanwhile("app", command, 2))
    assert parse_folded(done.out) == UNNAMED and "rebuilt or replaced" in done.err


def test_a_crash_is_put_down_to_a_change_only_if_there_was_one(recording, meanwhile):
    def crash(before, status):
        return run("folded", "perf.data", status=status,
                   env=meanwhile("app", f"{before}; kill -SEGV $PPID"),
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))).err
    assert crash("true", -signal.SIGSEGV) == ""
    assert "/app: the file changed while it was being read; try again" in crash(REBUILD, 1)


def test_a_file_that_never_stops_changing(recording, meanwhile):
    done = run("folded", "perf.data", env=meanwhile("app", "echo >> app", 0))
    assert parse_folded(done.out) == UNNAMED and done.err.count("starting again") == 2


@pytest.mark.parametrize("formats", ["folded,pprof", "report"])
def test_a_batch_goes_on(recording, meanwhile, formats):
    shutil.copy("perf.data", "next.data")
    done = run("batch", "--to", formats, "-d", "out", "perf.data", "next.data",
               env=meanwhile("app", CUT, 2))
    assert "starting again" in done.err and "2 converted" in done.err


def test_split_debug_information_that_libdw_maps(meanwhile):
    subprocess.run([need("gcc"), "-O2", "-g", "-gsplit-dwarf", "-D_GNU_SOURCE", "-pthread",
                    TESTS / "programs/nest.c", "-o", "app"], check=True)
    dwo, = Path().glob("*.dwo")
    record_leaf("app")
    done = run("folded", "perf.data", env=meanwhile(dwo, f": > {dwo}", 2))
    assert f"{dwo}: the file changed while" in done.err and done.out.endswith(";leaf 1000\n")


@pytest.mark.slow
def test_a_recording_that_is_overwritten_is_not_mixed_with_the_next(nest, plain, meanwhile):
    record_leaf(nest, 30000)
    other = Recording()
    app = other.start(100, "other", plain)
    for _ in range(40000):
        other.sample(100, app.stack("main", "alpha"), period=1)
    other.write(Path("next.data"))
    assert folded("perf.data", env=meanwhile("perf.data", "cat next.data > perf.data")) == {
        "other;main;alpha": 40000}

    data = Path("next.data").read_bytes()
    with open("perf.data", "rb") as file:
        said = run("folded", "-", stdin=file, env=meanwhile("perf.data", ": > perf.data"), status=1)
    assert "try again when nothing is writing to it" in said.err
    assert folded("-", input=data) == {"other;main;alpha": 40000}


@pytest.mark.parametrize("command", ["dd if=other of=run/data.0 conv=notrunc status=none",
                                     "cat other > run/data.0"])
def test_a_part_of_a_directory_that_is_overwritten_after_it_was_read(plain, meanwhile, command):
    os.mkdir("run")
    recording = Recording()
    app = recording.start(100, "app", plain)
    start = recording.records
    for path, leaf in ("run/data.0", "alpha"), ("other", "beta"), ("run/data.1", "omega"):
        recording.records = []
        for _ in range(300):
            recording.sample(100, app.stack("main", leaf), period=1)
        Path(path).write_bytes(recording.data())
    recording.records, recording.more_features[24] = start, recording.words([1])
    recording.write(Path("run/data"))
    done = run("folded", "-j1", "run", env=meanwhile("run/data.1", command))
    assert parse_folded(done.out) == {"app;main;beta": 300, "app;main;omega": 300}
    assert "data.0: the file changed while it was being read; starting again" in done.err


def test_a_file_that_only_grows_is_read_as_far_as_it_went(meanwhile):
    Path("in").write_text("a;b 1\n" * 10**5)
    done = run("folded", "in", env=meanwhile("in", "echo 'c 1' >> in", 0))
    assert (done.out, done.err) == ("a;b 100000\n", "")


@pytest.mark.parametrize("arguments", ["folded perf.data --search kept -o out.folded",
                                       "batch --to folded -d . perf.data --search kept"])
def test_too_few_descriptors_are_an_error_until_the_limit_is_raised(recording, arguments):
    if is_sanitized():
        pytest.skip("a sanitizer needs descriptors of its own")
    whole = run("folded", "perf.data").out
    os.mkdir("kept")
    shutil.move("app", "kept")
    failures = 0
    for limit in range(4, 12):
        done = run(*arguments.split(), "-q", "-j1", status=(0, 1),
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
        written = [path.read_text() for path in Path().glob("*.folded")]
        assert written == ([] if done.returncode else [whole])
        assert ("raise the limit with `ulimit -n`" in done.err) == bool(done.returncode)
        failures += done.returncode
    assert failures and not done.returncode
