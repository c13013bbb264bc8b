"""Which process a perf map or a jitdump belongs to, when the pid in its name does not settle it."""
import os
import platform
import shutil
import struct
import time
from pathlib import Path

import pytest

from support.jitdump import Jitdump
from support.product import PERFCONV, counts, folded, gap_codes, run, share
from support.programs import need
from support.writer import Event, Recording

PID = 5_000_000 + 2 * os.getpid()  # above any real pid, and apart from other runs of the tests
RANDOM, OTHER_RANDOM, FIXED = 0x7f12_3450_0000, 0x7f65_4320_0000, 0x50000
SECOND, DAY = 10**9, 86400
BOOT = int(time.time()) - 30 * DAY
CLOCK_DATA = 29


def recorded(path, *addresses, exits=True, dump=None):
    """Each address is the code of a process that lived from 100 to 110 seconds after BOOT."""
    clock = struct.pack("<2I2Q", 1, 1, BOOT * SECOND, 0)
    recording = Recording([Event(flags="sample_id_all use_clockid", clock=1)], now=100 * SECOND,
                          host=os.uname().nodename, more_features={CLOCK_DATA: clock})
    for pid, address in enumerate(addresses, PID):
        recording.comm(pid, f"vm{pid - PID}", exec=True)
        recording.mmap(pid, 0x1000, 0x1000, "/gone/vm")
        recording.mmap(pid, address, 0x1000, "//anon")
        if dump:
            recording.mmap(pid, 0x2000, 0x1000, dump)
    recording.now = 110 * SECOND
    for pid, address in enumerate(addresses, PID):
        recording.sample(pid, [address + 1])
        if exits:
            recording.exit(pid)
    return recording.write(path)


def put(path, contents, seconds_after_boot=None):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    if seconds_after_boot:
        os.utime(path, (BOOT + seconds_after_boot,) * 2)
    return path


def map_of(address, name="f"):
    return f"{address:x} 10 {name}\n".encode()


@pytest.fixture
def original():
    """The place where the first process wrote its map."""
    path = Path(f"/tmp/perf-{PID}.map")
    yield path
    path.unlink(missing_ok=True)


@pytest.mark.parametrize("written, objection", [
    (50, "older than the process"), (105, None), (111, None),
    (120, "dated after the process ended"), (7 * DAY, "dated after the process ended")])
def test_a_map_must_date_from_the_life_of_its_process(data, original, written, objection):
    put(original, map_of(RANDOM), written)
    done = run("folded", recorded(data, RANDOM))
    if objection:
        assert done.out == "vm0;[anon] 1000\n" and gap_codes(data) == {"other_process"}
        assert f"{original} is not used for pid {PID}, because it is {objection}" in done.err
        assert "no perf map" not in done.err
    else:
        assert (done.out, done.err) == ("vm0;f 1000\n", "")


@pytest.mark.parametrize("place, options", [
    (".", []), ("maps", ["--search", "maps"]), ("root/tmp", ["--search", "root"]),
    ("root/tmp", ["--symfs", "root"])])
def test_a_copy_may_be_made_at_any_time(data, original, place, options):
    put(original, map_of(RANDOM, "later"), 7 * DAY)
    assert "give that directory to --search" in run("folded", recorded(data, RANDOM)).err
    assert counts(data, "--search", "/tmp") == {"vm0;[anon]": 1}
    put(f"{place}/{original.name}", map_of(RANDOM))
    done = run("folded", data, *options)
    assert (done.out, done.err) == ("vm0;f 1000\n", "")


def test_a_later_run_in_the_same_container_root(data):
    put("root/tmp/perf-1.map", map_of(RANDOM), 7 * DAY)
    os.utime("root", (BOOT, BOOT))
    assert counts(recorded(data, RANDOM), "--symfs", "root") == {"vm0;[anon]": 1}


def test_a_process_that_outlived_the_recording_is_known_by_its_addresses(data, original):
    put(original, map_of(RANDOM), 7 * DAY)
    assert counts(recorded(data, RANDOM, exits=False)) == {"vm0;f": 1}
    assert gap_codes(recorded(data, OTHER_RANDOM, exits=False)) == {"other_process"}


def test_a_wrong_copy_does_not_hide_the_right_map(data, original):
    put(original.name, map_of(OTHER_RANDOM))
    put(original, map_of(RANDOM), 105)
    done = run("folded", recorded(data, RANDOM))
    assert (done.out, done.err) == ("vm0;f 1000\n", "")


@pytest.mark.parametrize("first, second, options", [
    ("perf-1.map", "perf-7.map", []),
    ("root/tmp/perf-1.map", "root/tmp/perf-7.map", ["--symfs", "root"]),
    ("a/perf-1.map", "b/tmp/perf-1.map", ["--search", "a", "--search", "b"])])
def test_maps_named_for_pids_in_containers(data, first, second, options):
    put(first, map_of(OTHER_RANDOM, "second") + map_of(0x1234_0000, "bytecode"))
    put(second, map_of(RANDOM, "first"))
    shutil.copy(second, "perf-8.map")
    done = run("folded", recorded(data, RANDOM, OTHER_RANDOM), *options)
    assert (done.out, done.err) == ("vm0;first 1000\nvm1;second 1000\n", "")


@pytest.mark.parametrize("processes, maps", [
    ([RANDOM, RANDOM], [map_of(RANDOM)]),
    ([RANDOM], [map_of(RANDOM), map_of(RANDOM, "g")]),
    ([RANDOM], [map_of(OTHER_RANDOM)]),
    ([RANDOM], [f"{RANDOM:x} 2000 too_long\n".encode()])])
def test_in_doubt_the_wanted_file_is_named(data, processes, maps):
    for pid, contents in enumerate(maps, 1):
        put(f"perf-{pid}.map", contents)
    done = run("folded", recorded(data, *processes))
    assert all(line.endswith(";[anon] 1000") for line in done.out.splitlines())
    assert f"map to perf-{PID}.map beside the recording" in done.err
    assert "no perf map" not in done.err

    for pid in range(PID, PID + len(processes)):
        put(f"perf-{pid}.map", map_of(RANDOM))
    done = run("folded", data)
    assert done.out.startswith("vm0;f 1000\n") and not done.err


def test_a_process_does_not_get_the_map_of_another_at_the_same_addresses(data):
    put(f"perf-{PID}.map", map_of(RANDOM))
    assert counts(recorded(data, RANDOM, RANDOM)) == {"vm0;f": 1, "vm1;[anon]": 1}


def test_addresses_that_were_not_randomized_are_said_to_be_weak_evidence(data):
    put("perf-1.map", map_of(FIXED))
    done = run("folded", recorded(data, FIXED))
    assert done.out == "vm0;f 1000\n" and f"copy it to perf-{PID}.map" in done.err
    shutil.copy("perf-1.map", f"perf-{PID}.map")
    assert not run("folded", data).err


def test_a_real_container_that_has_exited(built, record, unshare, tmp_path):
    if platform.machine() != "x86_64":
        pytest.skip("the program generates code for x86-64")
    (tmp_path / "root/tmp").mkdir(parents=True)
    shutil.copy(built("jit.c", "-static -fno-omit-frame-pointer"), "root")
    recording = record("-g", *unshare, "-pf", "chroot", "root", "/jit", "map")
    assert share(folded(recording, "--symfs", "root"), "trampoline;busy") > 0.3


@pytest.mark.parametrize("contents, words", [(b"", "has no symbols"), (b"junk\n", "line 1 of")])
def test_a_map_without_names_is_not_called_missing(data, contents, words):
    put(f"perf-{PID}.map", contents)
    assert words in run("folded", recorded(data, RANDOM)).err
    assert gap_codes(data) == {"bad_jit_names"}
    put(f"perf-{PID}.map", map_of(RANDOM))
    assert not run("folded", data).err


@pytest.mark.parametrize("name", [f"perf-{PID}.map", f"jit-{PID}.dump"], ids=["map", "dump"])
def test_an_unreadable_file_is_not_called_missing(data, name):
    dump = bytes(Jitdump(PID).load(105 * SECOND, RANDOM, "f"))
    put(name, dump if name.endswith("dump") else map_of(RANDOM)).chmod(0)
    recorded(data, RANDOM, dump=f"/gone/jit-{PID}.dump")
    dropped = "-dac_override,-dac_read_search"
    options = ["--bounding-set", dropped, "--inh-caps", dropped] if os.geteuid() == 0 else []
    done = run(*options, PERFCONV, "folded", data, program=need("setpriv"))
    assert f"{name}: Permission denied" in done.err and "no perf map" not in done.err
    os.chmod(name, 0o644)
    assert not run(*options, PERFCONV, "folded", data, program="setpriv").err


@pytest.mark.parametrize("loaded, address, exits, objection", [
    (50, RANDOM, True, "before the process began"), (111, RANDOM, True, "after the process ended"),
    (DAY, RANDOM, False, "after the recording ended"), (105, OTHER_RANDOM, True, "outside")])
def test_the_jitdump_of_another_process(data, loaded, address, exits, objection):
    put("wrong/jit-1.dump", bytes(Jitdump(1).load(loaded * SECOND, address, "wrong")))
    put("right/jit-1.dump", bytes(Jitdump(1).load(105 * SECOND, RANDOM, "right")))
    recorded(data, RANDOM, exits=exits, dump="/gone/jit-1.dump")
    done = run("folded", data, "--search", "wrong")
    assert done.out == "vm0;[anon] 1000\n" and objection in done.err
    done = run("folded", data, "--search", "wrong", "--search", "right")
    assert (done.out, done.err) == ("vm0;right 1000\n", "")


def test_a_jitdump_that_a_later_process_wrote_over(data, tmp_path):
    dump = put(tmp_path / "jit-1.dump", bytes(Jitdump(1, cpu_time=True).load(1, RANDOM, "f")), DAY)
    assert gap_codes(recorded(data, RANDOM, dump=dump)) == {"other_process"}
    os.utime(dump, (BOOT + 105,) * 2)
    assert counts(data) == {"vm0;f": 1}


def test_a_jitdump_that_is_gone_is_named(data):
    recorded(data, RANDOM, dump="/gone/jit-1.dump")
    assert "wrote /gone/jit-1.dump, which was not found" in run("folded", data).err
    put("jit-1.dump", bytes(Jitdump(1).load(105 * SECOND, RANDOM, "f")))
    assert not run("folded", data).err
