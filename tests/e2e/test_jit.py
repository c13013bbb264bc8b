"""Generated code, from perf maps and from jitdump files."""
import os
import subprocess

import pytest

from support.jitdump import Jitdump
from support.product import TESTS, counts, folded, gap_codes, info, run, share
from support.programs import need
from support.writer import USUAL_FIELDS, Event, Recording

PID = 4190001  # which no process has, so /tmp holds no map for it
CODE = 0x50000


def jit_recording(monotonic=False, more_fields=""):
    recording = Recording([Event(fields=USUAL_FIELDS + more_fields, clock=monotonic,
                                 flags="sample_id_all" + " use_clockid" * monotonic)])
    recording.comm(PID, "vm")
    recording.mmap(PID, CODE, 0x10000, "//anon")
    return recording


@pytest.mark.parametrize("text", [
    b"50000 100 LazyCompile:*f (a; b)\n50100 20 g\n",
    b"\xef\xbb\xbf0x50000 0x100 LazyCompile:*f (a; b)\r\n\r\n0X0000000000050100\t20  g  "])
def test_a_map_beside_the_recording_or_searched_for(tmp_path, text):
    recording = jit_recording()
    recording.fork(PID + 1, PID)
    recording.sample(PID + 1, [CODE + 0x104, CODE + 0x100, CODE + 0x500])
    path = recording.write(tmp_path / "perf.data")
    assert gap_codes(path) == {"no_jit_names"}

    (tmp_path / "maps").mkdir()
    (tmp_path / f"maps/perf-{PID}.map").write_bytes(text)
    assert counts(path, "--search", "maps") == {"vm;[anon];LazyCompile:*f (a: b);g": 1}
    os.rename(f"maps/perf-{PID}.map", f"perf-{PID}.map")
    assert counts(path, "--jit") == {"vm;[anon]_[j];LazyCompile:*f (a: b)_[j];g_[j]": 1}


def test_an_address_that_had_two_names_gets_neither(tmp_path):
    (tmp_path / f"perf-{PID}.map").write_text("50000 100 old\n50080 100 new\n50000 80 old\nbad\n")
    recording = jit_recording()
    recording.sample(PID, [CODE + 0x10, CODE + 0x90, CODE + 0x110])
    done = run("folded", recording.write(tmp_path / "perf.data"))
    assert done.out == "vm;new;[anon];old 1000\n"
    assert "several functions" in done.err and "line 4 of" in done.err


@pytest.mark.parametrize("endian", "<>")
def test_jitdump_names_code_by_when_it_was_loaded(tmp_path, endian):
    second = 10**9
    dump = bytes(Jitdump(PID, endian).load(2 * second, CODE, "first")
                 .move(4 * second, 0, CODE + 0x100).load(4 * second, CODE, "second"))
    (tmp_path / f"jit-{PID}.dump").write_bytes(dump + b"\0\0\0\0\xff\xff")

    def converted(monotonic):
        recording = jit_recording(monotonic)
        recording.mmap(PID, 0x1000, 0x1000, f"/somewhere/else/jit-{PID}.dump")
        recording.mmap(PID, CODE, 0x1000, "//anon", time=3 * second - 1)
        recording.sample(PID, [CODE + 1, CODE + 9], time=3 * second)
        recording.sample(PID, [CODE + 0x101, CODE + 9], time=5 * second)
        return counts(recording.write(tmp_path / "perf.data"))
    assert converted(True) == {"vm;first;first": 1, "vm;second;first": 1}
    assert converted(False) == {"vm;[anon];[anon]": 1, "vm;[anon];first": 1}


@pytest.mark.parametrize("tail", [bytes(16), b"\xff" * 99])
def test_a_corrupt_jitdump_keeps_what_came_before(tmp_path, tail):
    (tmp_path / f"jit-{PID}.dump").write_bytes(bytes(Jitdump(PID).load(1, CODE, "first")) + tail)
    recording = jit_recording(True)
    recording.mmap(PID, 0x1000, 0x1000, tmp_path / f"jit-{PID}.dump")
    recording.sample(PID, [CODE + 1])
    assert counts(recording.write(tmp_path / "perf.data")) == {"vm;first": 1}


@pytest.fixture
def tidy():
    """Runtimes write their maps to /tmp, whatever they are told."""
    yield
    for process in info()["processes"] if os.path.exists("perf.data") else []:
        subprocess.run(["rm", "-f", f"/tmp/perf-{process['pid']}.map"])


@pytest.mark.parametrize("flag, options", [
    ("--perf-basic-prof", "-g"), ("--perf-prof", "-g -k mono"),
    ("--perf-prof", "--call-graph dwarf,32768 -F 500 -k mono")])
def test_node(record, tidy, flag, options):
    stacks = folded(record(options, need("node"), flag, TESTS / "programs/spin.js"), "--no-inline")
    assert share(stacks, "node::Start", "*hot") > 0.4


def test_java(record, tidy):
    subprocess.run([need("javac"), "-d", ".", TESTS / "programs/Spin.java"], check=True)
    recording = record("-g", "java", "-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
                       "-XX:+DumpPerfMapAtExit", "-XX:CompileCommand=dontinline,Spin::hotInner",
                       "Spin")
    assert share(folded(recording, "--no-inline"), "JavaMain", "Spin.hotInner") > 0.4


def test_a_map_left_by_an_earlier_process_is_not_used(record, tidy, tmp_path):
    recording = record("-g", need("node"), "--perf-basic-prof", TESTS / "programs/spin.js")
    assert "hotInner" in run("folded", recording).out
    os.utime(f"/tmp/perf-{info()['processes'][0]['pid']}.map", (10**9, 10**9))
    assert "hotInner" not in run("folded", recording).out
    assert {"other_process", "no_jit_names"} & gap_codes(recording) == {"other_process"}


def test_a_map_beneath_symfs(tmp_path):
    (tmp_path / "root/tmp").mkdir(parents=True)
    (tmp_path / f"root/tmp/perf-{PID}.map").write_text("50000 100 compiled\n")
    recording = jit_recording()
    recording.sample(PID, [CODE + 1])
    assert counts("--symfs", "root", input=recording.as_file()) == {"vm;compiled": 1}


def test_a_file_that_is_no_jitdump_is_named_and_the_map_serves(tmp_path):
    (tmp_path / f"jit-{PID}.dump").write_text("This is long enough to have been a header.\n")
    (tmp_path / f"perf-{PID}.map").write_text("50000 100 compiled\n")
    recording = jit_recording(True)
    recording.mmap(PID, 0x1000, 0x1000, tmp_path / f"jit-{PID}.dump")
    recording.sample(PID, [CODE + 1])
    done = run("folded", recording.write(tmp_path / "perf.data"))
    assert done.out == "vm;compiled 1000\n" and "it is not a jitdump file" in done.err


def test_a_jitdump_that_is_announced_after_its_addresses_were_sampled(tmp_path):
    """Enough is sampled before it that those samples are counted, and their addresses cached."""
    second = 10**9
    (tmp_path / f"jit-{PID}.dump").write_bytes(
        bytes(Jitdump(PID).load(2 * second, CODE, "first").load(4 * second, CODE, "second")))
    recording = jit_recording(True, " stack")
    for _ in range(200):
        recording.sample(PID, [CODE + 1, CODE + 9], stack=bytes(60000))
        recording.round()
    recording.mmap(PID, 0x1000, 0x1000, tmp_path / f"jit-{PID}.dump", data=True)
    for time in (3 * second, 5 * second):
        recording.sample(PID, [CODE + 1, CODE + 9], time=time)
    assert counts(recording.write(tmp_path / "perf.data")) == {
        "vm;[anon];[anon]": 200, "vm;first;first": 1, "vm;second;second": 1}
