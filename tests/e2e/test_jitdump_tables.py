"""The unwind tables and the source lines in a jitdump."""
import platform
import random
import subprocess

import pytest

from support.jitdump import V8_PADDING, Jitdump, eh_frame
from support.perf import script_stacks
from support.product import TESTS, counts, folded, share, stats
from support.programs import need
from support.writer import USUAL_FIELDS, Event, Recording

PID = 4190001
CODE = 0x50000
SECOND = 10**9


def recording_with(dump, tmp_path, monotonic=True, unwound=False):
    (tmp_path / f"jit-{PID}.dump").write_bytes(bytes(dump))
    recording = Recording([Event(fields=USUAL_FIELDS + " regs stack" * unwound, clock=monotonic,
                                 regs_mask=0x1c0 * unwound,  # bp, sp, ip
                                 flags="sample_id_all" + " use_clockid" * monotonic)])
    recording.comm(PID, "vm")
    recording.mmap(PID, CODE, 0x10000, "//anon")
    recording.mmap(PID, 0x1000, 0x1000, f"/gone/jit-{PID}.dump")
    return recording


def sample_stack(recording, ip, words, **more):
    recording.sample(PID, ip=ip, regs=[0, 0x7000, ip], stack=recording.words(words), **more)


@pytest.mark.parametrize("machine", [62, 0])  # Python writes 0
@pytest.mark.parametrize("monotonic", [True, False])
def test_code_without_a_frame_pointer_is_unwound_by_its_table(data, tmp_path, monotonic, machine):
    dump = Jitdump(PID, machine=machine)
    dump.unwinding(1, eh_frame(11, 16)).load(1, CODE, "inner", bytes(11))
    dump.unwinding(1, eh_frame(64, 0)).load(1, CODE + 0x100, "outer").move(1, 1, CODE + 0x200)
    dump.load(1, CODE + 0x300, "without_table")
    recording = recording_with(dump, tmp_path, monotonic, unwound=True)
    sample_stack(recording, CODE + 10, [7, 7, CODE + 0x208, 0])
    sample_stack(recording, CODE + 0x301, [CODE + 0x208, 0])
    assert counts(recording.write(data)) == {"vm;outer;inner": 1, "vm;[truncated];without_table": 1}


def test_an_address_that_was_used_again_has_the_table_and_lines_of_its_time(data, tmp_path):
    dump = Jitdump(PID).unwinding(1, eh_frame(64, 0)).load(1, CODE + 0x100, "main")
    for time, frame_size in ((2, 0), (4, 8)):
        dump.lines(time * SECOND, CODE, [(0, b"a.js", time)])
        dump.unwinding(time * SECOND, eh_frame(64, frame_size)).load(time * SECOND, CODE, "f")

    def converted(monotonic):
        recording = recording_with(dump, tmp_path, monotonic, unwound=True)
        sample_stack(recording, CODE + 1, [CODE + 0x108, 0], time=3 * SECOND)
        sample_stack(recording, CODE + 1, [7, CODE + 0x108, 0], time=5 * SECOND)
        return counts(recording.write(data), "--srcline")
    assert converted(True) == {"vm;main;f:a.js:2": 1, "vm;main;f:a.js:4": 1}
    assert converted(False) == {"vm;[truncated];f": 2}


@pytest.mark.parametrize("clock", ["-k mono", ""])
def test_a_real_process_has_the_stacks_that_perf_inject_gives(built, record, clock):
    if platform.machine() != "x86_64":
        pytest.skip("the program generates code for x86-64")
    recording = record(f"-F 500 --call-graph dwarf {clock}", built("jit.c"))
    expected = "main;trampoline;busy"
    assert share(folded(recording, "--no-inline"), "jit;_start;", expected) > 0.5
    if clock:
        subprocess.run(["perf", "inject", "--jit", "-i", recording, "-o", "injected"], check=True)
        assert share(script_stacks("injected"), expected) > 0.5


@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize("monotonic", [True, False])
def test_lines(data, tmp_path, endian, monotonic):
    dump = Jitdump(PID, endian)
    dump.lines(1, CODE, [(4, b"/a.js", 10), (32, b"/b.js", 30), (16, b"\xff", 20)])
    dump.load(1, CODE + 0x100, "other").load(1, CODE, "f").move(1, 1, CODE + 0x200)
    recording = recording_with(dump, tmp_path, monotonic)
    for offset in (3, 4, 15, 16, 63, 0x104, 0x204):
        recording.sample(PID, [CODE + offset])
    recording.sample(PID, [CODE + 0x104, CODE + 16])  # the call ends where the next line begins
    assert counts(recording.write(data), "--srcline") == {
        "vm;f": 1, "vm;f:a.js:10": 3, "vm;f:b.js:20": 1, "vm;f:b.js:30": 1, "vm;other": 1,
        "vm;f:a.js:10;other": 1}


@pytest.mark.parametrize("padding, first", [(V8_PADDING, 2), (0, 0)], ids=["V8", "LLVM"])
def test_lines_whose_writer_added_the_size_of_an_elf_header(data, tmp_path, padding, first):
    dump = Jitdump(PID, padding=padding)
    dump.lines(1, CODE, [(0x40 + first, b"a", 1), (0x48, b"a", 2)]).load(1, CODE, "f")
    recording = recording_with(dump, tmp_path)
    for offset in (7, 8):
        recording.sample(PID, [CODE + offset])
    assert counts(recording.write(data), "--srcline") == {"vm;f:a:1": 1, "vm;f:a:2": 1}


@pytest.mark.parametrize("name, frame", [
    ("JS:*f /my app/a.js:2:18", "JS:*f /my app/a.js:2:18:a.js:7"), ("JS:*f", "JS:*f")])
def test_lines_whose_file_v8_had_freed(data, tmp_path, name, frame):
    garbage = b"\xaf\xfe\2\0\0\0\0\0\xbc\xb5\xc5\xf1"
    dump = Jitdump(PID, padding=V8_PADDING)
    dump.lines(1, CODE, [(0x40, garbage, 6), (0x48, garbage, 7)]).load(1, CODE, name)
    recording = recording_with(dump, tmp_path)
    recording.sample(PID, [CODE + 9])
    assert counts(recording.write(data), "--srcline") == {f"vm;{frame}": 1}


def test_the_busiest_line_of_node_is_its_loop(record):
    script = TESTS / "programs/spin.js"
    recording = record("-F 999 -k mono", need("node"), "--perf-prof", script)
    loop = next(number for number, line in enumerate(script.read_text().splitlines(), 1)
                if "Math.imul" in line)
    assert stats(recording, "--by", "line", "--function", "hot")["rows"][0]["line"] == \
        f"{script}:{loop}"


def test_corrupt_tables_and_lines_cost_no_name(data, tmp_path):
    dump = Jitdump(PID).lines(1, CODE, [(0, b"a.js", 1), (8, b"\xff", 2)])
    lines_end = len(bytes(dump))
    table_end = len(bytes(dump.unwinding(1, eh_frame(64, 0))))
    recording = recording_with(dump.load(1, CODE, "f"), tmp_path, unwound=True)
    sample_stack(recording, CODE + 9, [0])
    recording.write(data)
    chance = random.Random(1)
    for _ in range(40):
        image = bytearray(bytes(dump))
        for start, end in ((40 + 16, lines_end), (lines_end + 16, table_end)):
            image[chance.randrange(start, end)] = chance.randrange(256)
        (tmp_path / f"jit-{PID}.dump").write_bytes(image)
        (stack,) = counts(data, "--srcline")
        assert stack.replace("[truncated];", "").startswith("vm;f")
