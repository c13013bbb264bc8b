"""A recording without samples gets its true cause, and a remedy that the real perf bears out."""
from pathlib import Path

import pytest

from support.product import run
from support.writer import LOST, Event, Recording

SLEEP = "sleep", "0.01"
SPIN = "sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"
SIGNAL = "sh", "-c", "trap : USR1; kill -USR1 $$"


@pytest.mark.parametrize("options, command, cause, advice, new_options, new_command", [
    ("-e context-switches:u", SLEEP, "only in the kernel", "without :u",
     "-e context-switches", SLEEP),
    ("-e context-switches --all-user", SLEEP, "only in the kernel", "--all-user",
     "-e context-switches", SLEEP),
    ("-e signal:signal_deliver", ["true"], "never occurred", "a command that causes it",
     "-e signal:signal_deliver", SIGNAL),
    ("-e page-faults -c 1000000", SPIN, "fewer times than its sampling period", "(-c)",
     "-e page-faults -c 1", SPIN),
    ("-e cpu-clock -c 100000000000", SPIN, "less than one period", "(-c)",
     "-e cpu-clock -c 100000", SPIN),
    ("-e cpu-clock -F 1", ["true"], "before the first sample", "(-F)",
     "-e cpu-clock -F 1000", SPIN),
    ("-e dummy", SPIN, "only event is `dummy`", "-e cpu-clock", "-e cpu-clock", SPIN)])
def test_the_remedy_gives_samples(record, options, command, cause, advice, new_options,
                                  new_command):
    empty = record("", *command, events=options, name="empty")
    message = run("folded", empty, status=1).err
    assert cause in message and advice in message and ("-F" in message) is ("-F" in options)
    assert run("folded", "-q", record("", *new_command, events=new_options)).out


def test_a_tracepoint_of_the_kernel_in_user_space_only():
    for name, cause in (("sched:sched_switch:u", "only in the kernel"),
                        ("syscalls:sys_enter_fsync:u", "never occurred")):
        Recording([Event(name, 2, 300, flags="exclude_kernel", period=1)]).write(Path("empty"))
        assert cause in run("folded", "empty", status=1).err


def test_an_empty_baseline_is_explained_too(simple):
    Recording([Event(flags="freq")]).write(Path("empty"))
    assert "empty: no samples: the program was idle" in run(
        "stats", "--base", "empty", simple, status=1).err


def test_samples_that_were_all_lost():
    recording = Recording()
    recording.side_band(LOST, recording.words([recording.events[0].id, 40]))
    assert "all lost" in run("folded", recording.write(Path("empty")), status=1).err
