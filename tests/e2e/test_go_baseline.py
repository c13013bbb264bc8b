"""Go's own CPU profiles as the baseline of a recording."""
from pathlib import Path

import pytest

from support.product import run, stats
from support.protobuf import message
from support.writer import Event, Recording


def go_profile(function, samples, nanoseconds):
    strings = ["", "samples", "count", "cpu", "nanoseconds", function]
    Path("cpu.pprof").write_bytes(message(
        (1, message((1, 1), (2, 2))), (1, message((1, 3), (2, 4))),
        (2, message((1, 1), (2, samples), (2, nanoseconds))),
        (4, message((1, 1), (4, message((1, 1))))), (5, message((1, 1), (2, 5))),
        *((6, text.encode()) for text in strings)))
    return "cpu.pprof"


def recording_of(program, event):
    recording = Recording([event])
    app = recording.start(100, "app", program)
    for _ in range(3):
        recording.sample(100, app.stack("alpha"))
    return recording.write(Path("perf.data"))


@pytest.mark.parametrize("name, config", [("cpu-clock", 0), ("cpu-clock:u", 0), ("task-clock", 1)])
def test_cpu_time_is_compared_with_a_clock(plain, name, config):
    recording = recording_of(plain, Event(name, config=config))
    for options in ([], ["--event", name]):
        rows = stats("--base", go_profile("alpha", 1, 2000), recording, *options)["rows"]
        assert [(row["base_self"], row["self"]) for row in rows
                if row["function"] == "alpha"] == [(2000, 3000)]


def test_cpu_time_is_not_compared_with_cycles(plain):
    done = run("stats", "--base", go_profile("alpha", 1, 2000),
               recording_of(plain, Event("cycles", 0)), status=1)
    assert "no event 'cycles' to compare with, only cpu" in done.err
