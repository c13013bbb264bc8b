"""A small file is read in windows of 512 KiB on all threads, and a pipe in order on one."""
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.limits import MIB, packed, within
from support.product import counts, folded, run
from support.programs import need
from support.writer import ATTR, COMPRESSED, USUAL_FIELDS, Event, Recording

WINDOW = 512 * 1024


def varied_recording(plain):
    """Several windows of mostly distinct stacks, with their expected periods by event."""
    rng = random.Random(1)
    recording = Recording([Event(), Event("faults", config=2)])
    recording.kernel()
    app = recording.start(100, "name0", plain)
    addresses = {name: app.stack(name, "main")[1] for name in ("alpha", "beta", "omega")}
    expected = [Counter(), Counter()]
    for number in range(1, 8000):
        if number % 1000 == 0:
            recording.comm(100, f"name{number // 1000}")
        if number % 700 == 0:
            recording.round()
        callers, event = rng.choices(list(addresses), k=rng.randrange(40)), number // 3 % 2
        recording.sample(100, [*app.stack("main"), *map(addresses.get, reversed(callers))],
                         event=event, period=number)
        expected[event][";".join([f"name{number // 1000}", *callers, "main"])] += number
    return recording, expected


def bare_pipe(recording):
    """Without feature records, whose sizes would misalign the samples and so prevent any runs."""
    attrs = (recording.record(ATTR, recording.attr(event) + recording.words(event.ids))
             for event in recording.events)
    return recording.magic() + recording.words([16]) + b"".join(attrs) + recording.data()


def test_any_number_of_threads_counts_every_sample_once(plain):
    recording, expected = varied_recording(plain)
    path = recording.write(Path("perf.data"))
    assert path.stat().st_size > 3 * WINDOW
    for event, threads in ((0, 1), (1, 2), (0, 64)):
        assert folded(path, "--event", event, "-j", threads) == expected[event]
    doubled = {stack: 2 * period for stack, period in expected[1].items()}
    assert folded(path, recording.write(Path("piped.data"), pipe=True), "--event", 1) == doubled


def write_compressed(recording, piece):
    """As `perf record -z` would, and faster than the writer's own compression."""
    data = packed("zstd", recording.data())
    recording.records = [recording.record(COMPRESSED, data[at:at + piece])
                         for at in range(0, len(data), piece)]
    return recording.write(Path("perf.data"))


def test_compressed_samples_are_counted_once_across_windows(plain):
    recording, expected = varied_recording(plain)
    path = write_compressed(recording, 3000)
    for event, threads in ((0, 1), (1, 4)):
        assert folded(path, "--event", event, "-j", threads) == expected[event]


@pytest.mark.parametrize("count", [300, 500], ids=["copied", "read again"])
def test_compressed_samples_that_wait_for_long(plain, count):
    recording = Recording([Event(fields=USUAL_FIELDS + " stack")])
    app = recording.start(100, "app", plain)
    for number in range(count):
        recording.sample(100, app.stack("alpha"), period=number, stack=bytes(60000))
    assert folded(write_compressed(recording, 1000)) == {"app;alpha": sum(range(count))}


def test_samples_within_stack_copies_are_not_taken_for_records(plain):
    """Most windows then begin with such a sample, as in a profile of perf itself."""
    recording, decoys = (Recording([Event(fields=USUAL_FIELDS + " stack")]) for _ in range(2))
    app = recording.start(100, "app", plain)
    for _ in range(100):
        decoys.sample(100, app.stack("main", "beta"))
    for _ in range(300):
        recording.sample(100, app.stack("main", "alpha"), stack=decoys.data())
    path = recording.write(Path("perf.data"))
    assert path.stat().st_size > 3 * WINDOW
    assert counts(path) == {"app;main;alpha": 300}


@pytest.mark.parametrize("junk", [bytes(300), b"\x09\0\0\0\x02\0\x40\0" * 40],
                         ids=["zeros", "headers"])
def test_corruption_at_the_edge_of_a_window_is_handled_as_in_a_pipe(plain, junk):
    data = bytearray(bare_pipe(varied_recording(plain)[0])[:3 * WINDOW + 4444])
    for window in (1, 2):
        for at in range(window * WINDOW - 2000, window * WINDOW + 4000, 1504):
            data[at:at + len(junk)] = junk
    Path("perf.data").write_bytes(data)
    from_file = run("folded", "perf.data", "-j", 4, status=3)
    from_pipe = run("folded", "-", input=bytes(data), status=3)
    assert from_file.out == from_pipe.out
    assert from_file.err.replace("perf.data", "standard input") == from_pipe.err


@pytest.mark.parametrize("command", ["folded", "batch --to folded -d out"])
def test_threads_and_windows_leave_room_under_a_limit_on_virtual_memory(plain, command):
    limit = within(128)
    recording, expected = varied_recording(plain)
    data = recording.as_file()
    paths = [Path(f"{number}.data") for number in range(9)]
    for path in paths:
        path.write_bytes(data)
    done = run(*command.split(), "--event", 0, "-j", 64, *paths, preexec_fn=limit)
    text = done.out + "".join(path.read_text() for path in Path().glob("out/*.folded"))
    total = sum(map(int, re.findall(r";main (\d+)$", text, re.M)))
    assert total == len(paths) * sum(expected[0].values())


def sampled_in_main(program):
    recording = Recording()
    recording.sample(100, recording.start(100, "app", program.resolve()).stack("main"))
    return recording.write(Path("perf.data"))


def test_the_heap_leaves_room_to_map_a_binary(plain):
    Path("app").write_bytes(Path(plain).read_bytes() + bytes(32 * MIB))
    path = sampled_in_main(Path("app"))
    for megabytes in range(128, 320, 24):
        assert run("folded", path, preexec_fn=within(megabytes)).out == "app;main 1000\n"


def test_a_binary_that_cannot_be_mapped_is_not_called_invalid(plain):
    Path("app").write_bytes(Path(plain).read_bytes() + bytes(64 * MIB))
    path = sampled_in_main(Path("app"))
    done = run("folded", path, preexec_fn=within(64))
    assert done.out == "app;[app] 1000\n" and "valid ELF" not in done.err
    assert "could not be mapped into memory" in done.err and "ulimit -v" in done.err
    assert run("folded", path, preexec_fn=within(256)).out == "app;main 1000\n"


def test_a_debug_file_that_cannot_be_mapped_is_named(plain):
    subprocess.run([need("llvm-objcopy"), "--only-keep-debug", plain, "app.debug"], check=True)
    with open("app.debug", "ab") as file:
        file.write(bytes(64 * MIB))
    subprocess.run([need("llvm-objcopy"), "--strip-debug", "--add-gnu-debuglink=app.debug", plain,
                    "app"], check=True)
    done = run("folded", sampled_in_main(Path("app")), preexec_fn=within(64))
    assert done.out == "app;main 1000\n"
    assert "app.debug could not be mapped into memory" in done.err


def test_dwarf_that_cannot_be_mapped_is_not_called_corrupt(built):
    """There is room to map the binary once, and its DWARF needs a second mapping."""
    Path("zeros").write_bytes(bytes(64 * MIB))
    subprocess.run([need("llvm-objcopy"), "--add-section=.debug_macinfo=zeros",
                    built("plain.c", "-g"), "app"], check=True)
    done = run("folded", sampled_in_main(Path("app")), preexec_fn=within(128))
    assert done.out == "app;main 1000\n"
    assert "could not be mapped into memory" in done.err and "corrupt" not in done.err


def test_an_event_that_is_declared_late_takes_no_earlier_samples(plain):
    """As when two pipes were saved into one file. Both events have the same id."""
    first = Recording()
    app = first.start(100, "app", plain)
    for _ in range(3000):
        first.sample(100, app.stack("main", "alpha"))
    data = bare_pipe(first) + bare_pipe(Recording([Event("faults", config=2)]))[16:]
    Path("perf.data").write_bytes(data)
    assert counts("perf.data", "--event", 0) == {"app;main;alpha": 3000}
