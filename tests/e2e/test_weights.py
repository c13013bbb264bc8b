"""Totals are right, or a message says what they lack."""
import os
import subprocess

import pytest

from support import writer
from support.product import folded, info, run, stats
from support.writer import USUAL_FIELDS, Event, Recording

MS = 10**6
WITH_IDS, WITH_TIMES = 0b1100, 0b1111  # read formats of a group


def group(read_format=WITH_IDS, flags="sample_id_all", **leader):
    more = {"fields": USUAL_FIELDS + " read", "read_format": read_format, "flags": flags}
    return Recording([Event(**leader, **more), Event("faults", config=2, **more)])


def running_app(recording, plain):
    """As perf describes a process that is older than the file."""
    recording.comm(100, "app", time=0)
    return recording.load(100, plain, time=0)


@pytest.mark.parametrize("flags", ["sample_id_all", "sample_id_all write_backward"])
def test_what_was_counted_before_the_file_is_not_in_it(plain, flags):
    recording = group(flags=flags)
    app = running_app(recording, plain)
    reads = [("alpha", 70000, 500), ("beta", 71100, 503), ("omega", 72000, 504)]
    for leaf, clock, faults in reads[::-1] if "backward" in flags else reads:
        recording.sample(100, app.stack(leaf), read=[2, clock, 500, faults, 501],
                         time=10**10 + clock)
    data = recording.as_file()
    assert folded(input=data) == {"app;alpha": 1000, "app;beta": 1100, "app;omega": 900}
    assert folded("--event", "faults", input=data) == {"app;beta": 3, "app;omega": 1}


def test_what_was_overwritten_between_two_snapshots_is_not_in_them(plain):
    recording = group(flags="sample_id_all write_backward")
    app = running_app(recording, plain)
    for clock in (2000, 1000, 91000, 90000):
        recording.sample(100, app.stack("alpha"), read=[2, clock, 500, clock, 501])
    assert folded(input=recording.as_file()) == {"app;alpha": 4000}


def test_a_file_that_launches_the_workload_keeps_the_first_totals(plain):
    recording = group(name="cycles", type=0)
    app = recording.start(100, "app", plain)
    recording.sample(100, app.stack("alpha"), period=1, read=[2, 9000, 500, 40, 501])
    assert folded(input=recording.as_file()) == {"app;alpha": 9000}
    assert folded("--event", "faults", input=recording.as_file()) == {"app;alpha": 40}


@pytest.mark.parametrize("options", ["--switch-output=20K -m 8", "--overwrite -m 2"])
def test_group_reads_that_perf_splits_or_overwrites(perf, nest, tmp_path, options):
    subprocess.run(["perf", "record", "-q", "-N", "--no-bpf-event", "-e",
                    "{cpu-clock,page-faults}:S", "-c", str(MS), "-g", *options.split(), "-o",
                    "perf.data", nest, *["leaf"] * 3], check=True, capture_output=True)
    last = [path for path in sorted(tmp_path.glob("perf.data*"))
            if info(path, status=(0, 1))["inputs"][0]["samples"]][-1]
    # perf gives each counter's first sample its whole total, and the rest their own growth.
    lines = subprocess.run(["perf", "script", "-G", "-F", "event,period", "-i", last], check=True,
                           capture_output=True, text=True).stdout.splitlines()
    periods = sorted(int(line.split()[0]) for line in lines if "cpu-clock" in line)
    found = stats(last)
    assert found["total_samples"] == len(periods)
    assert sum(periods[:-os.cpu_count()]) <= found["total"] <= sum(periods) - periods[-1] + max(
        2 * MS, periods[-2])


def test_a_multiplexed_group_is_scaled_by_each_interval(plain):
    recording = group(WITH_TIMES, name="cycles", type=0)
    app = recording.start(100, "app", plain)
    for leaf, enabled, running, cycles, faults in (
            ("alpha", 10, 10, 1000, 1), ("beta", 50, 20, 2000, 3), ("omega", 70, 30, 3000, 3)):
        recording.sample(100, app.stack(leaf), read=[2, enabled, running, cycles, 500, faults, 501])
    for data in (recording.as_file(), recording.as_pipe(), recording.as_pipe(events_last=True)):
        assert folded(input=data) == {"app;alpha": 1000, "app;beta": 4000, "app;omega": 2000}
        assert folded("--event", "faults", input=data) == {"app;alpha": 1, "app;beta": 8}
        assert info(input=data)["inputs"][0]["multiplexed"]
    assert "multiplexed" in run("stats", input=recording.as_file()).err


@pytest.mark.parametrize("slowdown", [1, 2])
@pytest.mark.parametrize("is_indexed", [False, True])
def test_time_on_another_cpu_is_not_multiplexing(plain, slowdown, is_indexed):
    """A thread moves between two CPUs, and has a counter on each. Both are always enabled."""
    recording = Recording([Event("cycles", 0, fields="ip tid time period read",
                                 read_format=0b111, more_ids=(600,))])
    if is_indexed:
        recording.id_index((500, 0, 100), (600, 1, 100))
    app = recording.start(100, "app", plain)
    for cpu, number in enumerate((500, 600)):
        steps = [step for step in range(1, 41) if step // 5 % 2 == cpu]
        for count, step in enumerate(steps, 1):
            recording.sample(100, app.stack("alpha"), time=10**10 + step,
                             read=[1000 * count, MS * step * slowdown, MS * count, number])
    for data in (recording.as_file(), recording.as_pipe()):
        assert folded(input=data) == {"app;alpha": 40000 * slowdown}


def test_a_thread_that_really_moves_is_not_scaled(record):
    moves = ("import os\nfor cpu in 3 * sorted(os.sched_getaffinity(0))[:2]:\n"
             " os.sched_setaffinity(0, [cpu]); sum(range(10**6))")
    path = record("--running-time", "python3", "-c", moves, events="-e {cpu-clock,page-faults}:S")
    assert not info(path)["inputs"][0]["multiplexed"]


def test_the_final_reads_of_children_scale_their_samples(plain):
    """As `perf record --stat` writes them. The parent has none, and gets their average."""
    recording = Recording([Event("cycles", 0, read_format=0b111, flags="sample_id_all inherit")])
    app = recording.start(100, "app", plain)
    for tid, leaf in ((100, "alpha"), (101, "beta"), (102, "omega")):
        recording.comm(100, "app", tid=tid)
        recording.sample(100, app.stack(leaf), tid=tid)
    for tid, running in ((101, 20), (101, 30), (102, 30)):
        recording.side_band(writer.READ, recording.pack("ii4Q", 100, tid, 1, 100, running, 500))
    assert folded(input=recording.as_file()) == {
        "app;alpha": 2500, "app;beta": 2000, "app;omega": 3333}


def piece(plain, path, seconds, first_id=500, launches=False):
    recording = Recording()
    recording.events[0].id = first_id
    if launches:
        recording.comm(100, "perf-exec", time=0)
    app = running_app(recording, plain)
    for second in seconds:
        recording.sample(100, app.stack("alpha"), time=(50 + second) * 10**9, period=2**second)
    return recording.write(path)


def seconds_in(*arguments):
    total = stats(*arguments)["total"]
    return [second for second in range(20) if total >> second & 1]


def test_the_pieces_of_a_run_share_a_clock(plain, tmp_path):
    paths = [piece(plain, tmp_path / str(first), range(first, first + 3), launches=not first)
             for first in (3, 0, 6)]
    assert seconds_in(*paths, "--time", "2,5") == [2, 3, 4]
    assert seconds_in(*paths, "--time", "75%,") == [6, 7, 8]
    assert run("stats", *paths, "--time", ",1").err == ""
    assert seconds_in(paths[0], "--time", ",1") == [3]


@pytest.mark.parametrize("other", [{"first_id": 700}, {"launches": True}])
def test_separate_runs_each_have_their_own_clock(plain, tmp_path, other):
    paths = piece(plain, tmp_path / "a", range(3)), piece(plain, tmp_path / "b", (7, 8), **other)
    assert seconds_in(*paths, "--time", ",1") == [0, 7]


def test_pieces_that_perf_made_share_a_clock(perf, nest, tmp_path):
    subprocess.run(["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock", "-g", "-m",
                    "8", "--switch-output=20K", "-o", "perf.data", nest, "leaf", "leaf"],
                   check=True, capture_output=True)
    paths = sorted(tmp_path.glob("perf.data.*"))
    assert len(paths) > 1
    assert stats(*paths, "--time", ",0.000001")["total_samples"] == 1


def ticking(event, periods, lost, overflowed=0):
    recording = Recording([event])
    for period in periods:
        recording.sample(1, [1], period=period)
    if overflowed:
        recording.side_band(writer.LOST, recording.words([500, overflowed]))
    recording.side_band(writer.LOST_SAMPLES, recording.words([lost]), time=0)
    return recording.as_file()


@pytest.mark.parametrize("event",
                         [Event(flags="sample_id_all freq", period=1000), Event(period=MS)])
def test_ticks_that_the_next_period_makes_up_for_are_not_lost(event):
    data = ticking(event, [3 * MS] * 100, lost=202)
    assert "perf.data" not in run("stats", "--fail-if", "lost>0%", input=data).err
    assert info(input=data)["inputs"][0]["lost"] == 0
    assert info(input=ticking(event, [3 * MS] * 100, 230, overflowed=30))["inputs"][0]["lost"] == 30
    assert info(input=ticking(event, [MS] * 100, 30))["inputs"][0]["lost"] == 30


def test_ticks_that_nothing_makes_up_for_leave_the_total_short():
    data = ticking(Event(fields="ip tid time", period=MS), [0] * 25, lost=75)
    message = run("stats", "--fail-if", "lost>70%", input=data, status=4).err
    assert "cpu-clock is 75.0% too low" in message and "%) were lost" not in message


def test_a_period_below_the_timers_and_its_remedy(record, nest):
    assert "far too low" in run("stats", record("-c 1000", nest)).err
    assert "too low" not in run("stats", record("-P -c 20000", nest, "leaf")).err


def throttled(event, pause, index=None):
    """A hundred samples 10 ms apart, and a pause after every tenth."""
    recording = Recording([event])
    if index:
        recording.id_index(index)
    for step in range(100):
        recording.now += 10 * MS
        recording.sample(1, [1], period=10 * MS)
        for kind in (writer.THROTTLE, writer.UNTHROTTLE) if step % 10 == 0 else ():
            recording.now += pause * (kind == writer.UNTHROTTLE)
            recording.side_band(kind, recording.words([recording.now, 500, 500]), pid=1, tid=1)
    if "backward" in event.flags:
        recording.records.reverse()
    return run("stats", input=recording.as_file()).err


@pytest.mark.parametrize("event", [
    Event(period=10 * MS), Event(period=10 * MS, flags="sample_id_all write_backward"),
    Event("cycles", 0, flags="sample_id_all freq", period=100), Event("cycles", 0)])
def test_throttling_is_told_if_it_cost_over_one_percent(event):
    assert f"throttled {event.name} for 3.9% of" in throttled(event, 4_040_000)
    assert "throttled" not in throttled(event, MS // 2)


def test_a_thread_that_sleeps_while_throttled_misses_a_tick_at_most():
    assert "for 9.1% of" in throttled(Event(period=10 * MS), 10**9, index=(500, 0, 1))


@pytest.mark.parametrize("period, is_told", [(MS, False), (MS // 10, True)])
def test_a_user_only_clock_is_noted_unless_its_samples_fill_the_time(period, is_told):
    recording = Recording([Event("cpu-clock:u", flags="sample_id_all exclude_kernel")])
    for step in range(50):
        recording.sample(1, [1], period=period, time=10**9 + step * MS)
    assert ("time in the kernel" in run("stats", input=recording.as_file()).err) == is_told


def test_time_in_the_kernel_and_its_remedy(record):
    def message(events):
        return run("stats", record("", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=20",
                                   "status=none", events=events), status=(0, 1)).err
    assert "time in the kernel was not recorded" in message("-e cpu-clock:u")
    assert "time in the kernel" not in message("-e cpu-clock")
    assert "time in the kernel" not in message("-e cpu-clock:u,cpu-clock:k")
