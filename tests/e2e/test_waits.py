"""The events off-cpu, wall and elapsed, wakers, and --root ancestry."""
import collections
import colorsys
import random
import re
import shutil
import subprocess

import pytest

from support import writer
from support.product import folded, info, run, stats
from support.tracepoints import (MS, PREEMPTED, RUNNABLE, SLEEPING, SWITCH_OUT, UNINTERRUPTIBLE,
                                 ZOMBIE, Traced, at)
from support.writer import Event, Recording

SCHED_SWITCH, WAKING, CLOCK = "sched:sched_switch", "sched:sched_waking", "cpu-clock"


def ms(event, *arguments):
    return {stack: time / MS for stack, time in folded("--event", event, *arguments).items()}


def by(keys, event, *arguments):
    rows = stats("--event", event, "--by", keys, *arguments)["rows"]
    return {" ".join(str(row[key]) for key in keys.split(",")): row["self"] / MS for row in rows}


def one_thread(plain, *names, **form):
    """It runs until 10, sleeps to 25, waits for a CPU to 30, runs to 40, and is preempted to 50."""
    traced = Traced(plain, *names, **form)
    traced.thread(100, "app")
    traced.thread(200, "waker")
    records = form.get("switch_events")

    def out(time, stack, state):
        if SCHED_SWITCH in names:
            traced.sched_switch(time, 100, stack, state)
        if "context-switches" in names:
            traced.sample("context-switches", time, 100, stack)
        if records:
            traced.switch(time, 100, SWITCH_OUT | PREEMPTED * (state == RUNNABLE))

    def back(time):
        if records:
            traced.switch(time, 100)
        else:
            traced.sched_switch(time, 0, "main", 0, 100)

    def clock(time, stack):
        if CLOCK in names:
            traced.sample(CLOCK, time, 100, stack)

    back(0)
    clock(4, "main;omega")
    out(10, "main;alpha", SLEEPING)
    if WAKING in names:
        traced.waking(25, 200, "main;omega;hidden", 100)
    back(30)
    clock(35, "main;measure")
    out(40, "main;beta", RUNNABLE)
    back(50)
    traced.task(writer.EXIT, 52, 100, 1)
    if not records:
        traced.sched_switch(52, 100, "main", ZOMBIE)
    return traced


APP = ("--comms", "app")
WAITS = {"app;main;alpha": 20, "app;main;beta": 10}


@pytest.mark.parametrize("names, form", [
    ([SCHED_SWITCH], {}), ([SCHED_SWITCH], {"switch_events": True}),
    (["context-switches"], {"switch_events": True}),
    ([CLOCK, "context-switches", SCHED_SWITCH, WAKING], {"switch_events": True}),
    ([SCHED_SWITCH, WAKING], {"endian": ">"})])
@pytest.mark.parametrize("how", [{}, {"pipe": True}])
def test_each_source_gives_the_same_waits(plain, names, form, how):
    one_thread(plain, *names, **form).write(**how)
    assert ms("off-cpu", *APP) == WAITS
    assert by("tid", "wall", *APP) == {"100": 52}


@pytest.fixture
def whole(plain):
    return one_thread(plain, CLOCK, SCHED_SWITCH, WAKING, switch_events=True).write()


def test_states_and_the_stacks_of_running_time(whole):
    assert by("state", "wall", *APP) == {"running": 22, "sleeping": 15, "runnable": 15}
    assert ms("wall", *APP) == {**WAITS, "app;main;omega": 15, "app;main;measure": 7}
    assert ms("wall", "--where", "state=runnable") == {"app;main;alpha": 5, "app;main;beta": 10}
    assert ms("off-cpu", "--comms", "waker") == {"waker;[no stack]": 52}


def test_a_flamegraph_is_coloured_by_state(whole):
    def boxes(*options):
        svg = run("flamegraph", "--event", "wall", *APP, *options).out
        return {name: (remark, colorsys.rgb_to_hsv(*bytes.fromhex(fill))[0] * 360)
                for name, remark, fill in re.findall(
                    r'<title>(\w+) \(.*?%(?:; (.*?))?\)</title><rect[^>]* fill="#(\w+)"', svg)}

    drawn = boxes()
    assert drawn["main"][0] == "42% running, 29% runnable, 29% sleeping"
    assert drawn["alpha"][0] == "25% runnable, 75% sleeping"
    red, yellow, blue = (drawn[name][1] for name in ("omega", "beta", "alpha"))
    assert red < 35 < yellow < 60 and 200 < blue < 230
    run("pprof", "-o", "a.pb.gz")
    assert boxes("a.pb.gz") == drawn
    assert all(not remark and hue < 60 for remark, hue in boxes("--colors", "hot").values())


def test_a_window_cuts_the_waits_that_cross_it(whole):
    """It counts from the first sample, which is at 4."""
    assert ms("wall", "--time", "0.016,0.041", *APP) == {
        "app;main;alpha": 10, "app;main;omega": 5, "app;main;measure": 5, "app;main;beta": 5}


def test_wakers(whole):
    assert ms("off-cpu", "--wakers", *APP) == {
        "app;main;alpha;--;hidden_[w];omega_[w];main_[w];waker_[w]": 20, "app;main;beta": 10}
    text = run("folded", "--wakers").stdout
    assert b"_[w]" in text and run("folded", input=text).stdout == text


def test_a_waker_is_not_merged_with_the_function_that_waited(whole):
    rows = {row["function"]: (row["self"] / MS, row["total"] / MS)
            for row in stats("--wakers", *APP)["rows"]}
    assert (rows["main"], rows["main_[w]"]) == ((0, 30), (0, 20))
    assert rows["thread:waker_[w]"] == (20, 20)
    run("pprof", "--wakers", "-o", "a.pb.gz")
    assert "main_[w]" in run("stats", "--event", "off-cpu", "a.pb.gz").out


def test_an_interrupt_is_not_the_thread_that_it_interrupted(plain):
    traced = Traced(plain, SCHED_SWITCH, WAKING)
    traced.thread(100, "app")
    traced.thread(200, "bystander")
    traced.sched_switch(0, 100, "main", UNINTERRUPTIBLE, 200)
    traced.waking(7, 200, "main;omega", 100, flags=8)
    traced.sched_switch(9, 200, "main", RUNNABLE, 100)
    traced.write()
    assert ms("off-cpu", "--wakers", *APP) == {"app;main;--;[interrupt]_[w]": 9}
    assert by("state", "off-cpu") == {"uninterruptible": 7, "runnable": 2}


def test_the_events_are_listed_and_reach_every_output(whole, pprof):
    assert [event["name"] for event in info()["events"]][3:] == ["off-cpu", "wall", "elapsed"]
    assert "can also choose sched:sched_switch, sched:sched_waking, off-cpu, wall" in run(
        "folded").err
    assert folded("--event", "4") == folded("--event", "wall")
    run("pprof", "-o", "a.pb.gz")
    assert ms("wall", "a.pb.gz") == ms("wall")
    assert "of 82ms total" in pprof("-top", "-sample_index=off-cpu", "a.pb.gz")
    assert "runnable" in pprof("-tags", "-sample_index=wall", "a.pb.gz")
    run("stats", "--event", "wall", "--base", "a.pb.gz", "perf.data", "--fail-if", "growth>1%")
    chart = run("flamegraph", "--flamechart", "--event", "wall", *APP).out
    assert re.findall(r"<title>(alpha|beta|omega|measure) ", chart) == [
        "omega", "alpha", "omega", "measure", "beta", "measure"]


def test_a_batch_gives_what_each_command_does(whole):
    done = run("batch", "--to", "folded,pprof,info", "--event", "wall", "-d", "out", whole)
    for command, extension in (("folded", "folded"), ("pprof", "pb.gz")):
        with open(f"{done.out.split()[-1]}.{extension}", "rb") as written:
            assert written.read() == run(command, "--event", "wall", whole).stdout


def test_elapsed_time_is_shared_by_the_threads_that_run(plain):
    traced = Traced(plain, "dummy", switch_events=True)
    for tid in (1, 2, 3):
        traced.thread(tid, f"t{tid}")
    for tid, start, end in ((1, 0, 36), (2, 12, 36), (3, 24, 36), (3, 50, 60)):
        traced.switch(start, tid, cpu=tid)
        traced.switch(end, tid, SWITCH_OUT, cpu=tid)
    traced.write()
    assert by("tid", "elapsed") == {"1": 12 + 6 + 4, "2": 6 + 4, "3": 4 + 10}
    assert by("tid", "wall") == {"1": 60, "2": 60, "3": 60}
    done = run("folded")
    assert "showing off-cpu" in done.err and "-e sched:sched_switch" in done.err


def test_a_life_runs_from_fork_to_exit(plain):
    traced = Traced(plain, SCHED_SWITCH)
    traced.thread(100, "app")
    traced.sched_switch(0, 0, "main", 0, 100)
    traced.task(writer.FORK, 5, 101, 100)
    traced.sched_switch(8, 100, "main;alpha", SLEEPING, 101)
    traced.sched_switch(20, -1, "main", ZOMBIE, 0, global_tid=101)
    traced.sched_switch(30, 0, "main", 0, 999)
    traced.write()
    assert by("tid,state", "wall") == {"100 running": 8, "100 sleeping": 22, "101 runnable": 3,
                                       "101 running": 12}


@pytest.mark.parametrize("inherits", [False, True])
def test_a_thread_that_was_not_recorded_has_no_time(plain, inherits):
    traced = Traced(plain, SCHED_SWITCH, switch_events=True)
    traced.recording.events[0].flags += " inherit" * inherits
    traced.recording.id_index((traced.recording.events[0].id, 0, 100))
    traced.thread(100, "app")
    traced.thread(200, "perf-exec")
    traced.switch(0, 100)
    traced.task(writer.FORK, 1, 300, 100)
    for time, following in (2, 200), (6, 300):
        traced.sched_switch(time, 100, "main", SLEEPING, following)
        traced.switch(time, 100, SWITCH_OUT)
        traced.switch(time + 2, 100)
    traced.write()
    assert by("tid", "wall") == ({"100": 8, "300": 7} if inherits else {"100": 8})


def test_in_a_container_tracepoints_have_other_ids(plain):
    traced = Traced(plain, SCHED_SWITCH, WAKING)
    traced.thread(7, "app")
    traced.thread(8, "other")
    traced.sched_switch(0, 7, "main;alpha", SLEEPING, global_tid=5007)
    traced.waking(4, 8, "main", 5007, global_tid=5008)
    traced.sched_switch(5, 0, "main", 0, 7)  # some thread outside the container
    traced.sched_switch(10, 0, "main", 0, 5007)
    traced.write()
    assert by("state", "wall", *APP) == {"sleeping": 4, "runnable": 6}


def test_nothing_is_invented_across_lost_records(plain):
    traced = Traced(plain, SCHED_SWITCH, switch_events=True)
    traced.thread(100, "app")
    traced.sched_switch(0, 100, "main;alpha", SLEEPING)
    traced.sched_switch(10, 0, "main", 0, 999)
    traced.lost(60)
    traced.switch(70, 100)
    traced.sched_switch(75, 100, "main;beta", SLEEPING)
    traced.switch(80, 100)
    traced.write()
    assert ms("off-cpu") == {"app;main;alpha": 10, "app;[no stack]": 10, "app;main;beta": 5}
    (warning,) = [line for line in run("folded", "-e", "off-cpu").err.split("\n") if "lost" in line]
    assert "leave out 62.5% of the recording's duration" in warning and "-F" not in warning
    assert not run("folded", "-q", "-e", "off-cpu").err


def missing(*arguments, status=0):
    """From the warning: the time that is not counted, and the thread that lacks the most."""
    found = re.search(r"so (.*) of \d+ threads? is not counted, including (.*) of the time of "
                      r"thread (\d+)", run("folded", "-e", "wall", *arguments, status=status).err)
    return found and found.groups()


@pytest.fixture
def omitted(plain):
    """Thread 200 preempts 100 from 10. The switch back, some time before 40, is missing."""
    traced = Traced(plain, SCHED_SWITCH, CLOCK)
    for tid, name in (100, "app"), (200, "other"), *((300 + idle, "idle") for idle in range(200)):
        traced.thread(tid, name)
    traced.sched_switch(0, 0, "main", 0, 100)
    traced.sched_switch(10, 100, "main;alpha", RUNNABLE, 200)
    traced.sample(CLOCK, 12, 200)
    return traced


def test_the_time_around_a_missing_switch_is_reported_for_both_threads(omitted):
    omitted.sched_switch(40, 100, "main;beta", SLEEPING)
    omitted.sched_switch(80, 0, "main", 0, 200)
    omitted.sched_switch(100, 200, "main", SLEEPING)
    omitted.write()
    assert by("tid,state", "wall", "--tids", "100,200") == {
        "100 running": 10, "100 sleeping": 60, "200 sleeping": 10, "200 running": 22}
    assert by("tid", "elapsed", "--time", "0.08,") == {"200": 20}
    assert missing() == ("98.0 ms", "68%", "200")
    assert missing(*APP) == missing(*APP, "--where", "state=runnable", status=1) == (
        "30.0 ms", "30%", "100")
    assert missing(*APP, "--time", "0.02,0.03", status=1) == ("10.0 ms", "100%", "100")
    assert not missing(*APP, "--time", "0.04,") and not missing("--comms", "idle")
    assert "add --switch-events" in run("folded", "-e", "off-cpu").err


def test_a_sample_shows_that_a_thread_runs_again(omitted):
    omitted.sample(CLOCK, 10.01, 100, "main;alpha")  # an NMI, just before the switch took effect
    omitted.sample(CLOCK, 40, 100, "main;omega")
    omitted.sample(CLOCK, 100, 100, "main;omega")
    omitted.write()
    assert by("state", "wall", *APP) == {"running": 70}
    assert missing(*APP) == ("30.0 ms", "30%", "100")


def test_a_thread_has_not_run_all_along_on_a_cpu_that_others_had(omitted):
    omitted.sched_switch(40, 300, "main", SLEEPING)
    omitted.sched_switch(50, 301, "main", SLEEPING, cpu=1)
    omitted.write()
    assert by("tid", "wall", "--where", "state=running") == {"100": 10, "200": 2, "301": 50}
    assert missing("--tids", "300,301") == ("40.0 ms", "80%", "300")


def test_a_thread_that_exits_without_a_switch_has_run_all_along(plain):
    traced = Traced(plain, "dummy", switch_events=True)
    for tid in 100, 200, 300:
        traced.thread(tid, "app")
    traced.switch(0, 200, cpu=1)
    traced.task(writer.FORK, 20, 300, 200)  # perf listed it, since it read /proc after this
    traced.task(writer.EXIT, 30, 100, 1)
    traced.write()
    assert by("tid", "wall", "--where", "state=running") == {"100": 30, "200": 30}
    assert not missing()


def test_time_counts_only_while_switches_are_sampled(plain):
    """perf enables its FORK and EXIT records first, and -D and --control pause only the samples."""
    traced = Traced(plain, SCHED_SWITCH)
    for tid in 100, 200, 300:
        traced.thread(tid, "app")
    traced.task(writer.FORK, 0, 101, 100)
    traced.task(writer.EXIT, 20, 200, 1)
    traced.sched_switch(50, 0, "main", 0, 100)
    traced.sched_switch(60, 100, "main", SLEEPING, 300)
    traced.task(writer.EXIT, 90, 300, 1)
    traced.write()
    assert by("tid,state", "wall") == {"100 running": 10, "101 sleeping": 10, "300 sleeping": 10}
    assert not missing()


def test_context_switches_alone_are_enough_on_all_cpus(plain):
    traced = Traced(plain, CLOCK, "context-switches")
    event = traced.recording.events[1]
    event.more_ids = (901, 902, 903)
    traced.recording.id_index(*((number, cpu, -1) for cpu, number in enumerate(event.ids)))
    traced.thread(100, "app")
    traced.sample("context-switches", 0, 0)
    traced.sample(CLOCK, 2, 100, "main;omega")
    traced.sample("context-switches", 5, 100, "main;alpha")
    traced.sample("context-switches", 25, 0, cpu=2)
    traced.sample("context-switches", 28, 100, "main;beta", cpu=2)
    traced.sample("context-switches", 30, 0)
    traced.write()
    assert ms("wall") == {"app;main;omega": 8, "app;main;alpha": 20, "app;main;beta": 2}

    traced.sample("context-switches", 40, 0)
    traced.task(writer.EXIT, 41, 100, 1)  # the only sign that it ran again
    traced.sample("context-switches", 41, -1)
    traced.write()
    assert ms("wall") == {"app;main;omega": 9, "app;main;alpha": 20, "app;main;beta": 12}
    assert "--switch-events" in run("folded", "-e", "elapsed", status=1).err


@pytest.mark.parametrize("tid, change, remedy", [
    (100, {}, "not when they came back"), (-1, {}, "only some CPUs"),
    (None, {"flags": "sample_id_all freq"}, "only some of the context switches")])
def test_recordings_that_cannot_show_waits(plain, tid, change, remedy):
    traced = Traced(plain, SCHED_SWITCH)
    vars(traced.recording.events[0]).update(change)
    if tid:
        traced.recording.id_index((traced.recording.events[0].id, 0, tid))
    traced.thread(100, "app")
    traced.sched_switch(0, 100, "main", SLEEPING)
    traced.write()
    assert remedy in run("folded", "-e", "off-cpu", status=1).err
    assert remedy in run("folded").err


def test_a_recording_without_switches(simple):
    assert "--switch-events" in run("folded", "-e", "wall", simple, status=1).err
    assert [event["name"] for event in info(simple)["events"]] == ["cpu-clock"]


def test_counting_switches_points_to_their_time(whole):
    assert "--event off-cpu shows that time" in run("folded", "-e", "sched_switch").err
    assert "shows that time" not in run("folded").err


def test_perfs_own_totals_are_off_cpu_time(plain, data):
    recording = Recording([Event(period=MS), Event("offcpu-time", config=10)])
    app = recording.start(100, "app", plain)
    recording.sample(100, app.stack("main", "omega"), period=MS)
    recording.sample(100, app.stack("main", "alpha"), event=1, period=9 * MS,
                     time=0xffffffff00000000)
    recording.write(data)
    assert ms("off-cpu") == {"app;main;alpha": 9}
    assert ms("wall") == {"app;main;alpha": 9, "app;main;omega": 1}


@pytest.mark.parametrize("rounds", [True, False])
def test_random_schedules(plain, rounds):
    """Each CPU's records are written in turn, as perf drains their buffers."""
    chance = random.Random(18)
    traced = Traced(plain, SCHED_SWITCH, switch_events=True)
    expected, buffers = collections.Counter(), collections.defaultdict(list)
    for tid in range(100, 108):
        traced.thread(tid, f"t{tid}")
        time = 0
        while time < 900:
            stack, cpu = chance.choice(["main;alpha", "main;beta", "main"]), chance.randrange(4)
            wait = chance.randrange(1, 9)
            buffers[time // 50, cpu] += [(time, tid, stack)]
            buffers[(time + wait) // 50, (cpu + 1) % 4] += [(time + wait, tid, None)]
            expected[f"t{tid};{stack}"] += wait
            time += wait + chance.randrange(1, 5)
    for (_, cpu), records in sorted(buffers.items()):
        for time, tid, stack in sorted(records, key=lambda record: record[:2]):
            if stack:
                traced.sched_switch(time, tid, stack, SLEEPING, cpu=cpu)
            traced.switch(time, tid, SWITCH_OUT * bool(stack), cpu=cpu)
        if rounds and cpu == 3:
            traced.recording.round()
    traced.write()
    assert ms("off-cpu", "-j", "1") == ms("off-cpu", "-j", "4") == expected


def test_ancestry(plain, data):
    recording = Recording()
    app = recording.start(1, "make", plain)
    for pid, parent, name in ((2, 1, "sh"), (3, 2, "g;cc"), (4, 1, "ld")):
        recording.fork(pid, parent)
        recording.start(pid, name, plain)
    recording.comm(1, "renamed", time=at(0))
    for pid in (3, 3, 4):
        recording.sample(pid, app.stack("main", "alpha"), period=1, time=at(1))
    recording.write(data)
    expected = {"make;sh;g:cc;main;alpha": 2, "make;ld;main;alpha": 1}
    assert folded("--root", "ancestry") == expected
    assert folded("--root", "ancestry", "--hide", "^make$", "--focus", "alpha") == expected
    assert folded("--where", "ancestry~;sh;") == {"g:cc;main;alpha": 2}


@pytest.fixture
def waits(built):
    return built("waits.c", "-g")


@pytest.mark.parametrize("options", ["-e sched:sched_switch", "-e context-switches/period=1/ -z"])
def test_a_program_with_known_waits(record, waits, options):
    """A busy machine can make a wait longer, but not shorter."""
    record(f"{options} --switch-events --buildid-mmap --call-graph dwarf,4096", waits,
           events="-e cpu-clock/freq=500/")
    rows = stats("-e", "off-cpu", "--top", "0")["rows"]
    totals = {row["function"]: row["total"] / MS for row in rows}
    assert totals["long_wait"] >= 55 and totals["hold_lock"] >= 35
    assert by("state", "wall")["running"] >= 25


def has_every_switch(recording, comm):
    """Whether each time that a thread of this name left a CPU, the recording shows it arrive."""
    text = subprocess.run(["perf", "script", "-i", recording, "-F", "trace"], text=True,
                          check=True, capture_output=True).stdout
    running, seen = set(), set()
    for name, left, arrived in re.findall(r"prev_comm=(.*) prev_pid=(\d+).* next_pid=(\d+)", text):
        if name == comm and left in seen and left not in running:
            return False
        seen.add(left)
        running = running - {left} | {arrived}
    return True


@pytest.mark.slow
def test_times_agree_with_perf_sched_timehist(record, waits):
    """Each of its lines is a switch out, with the wait and the run before it, in milliseconds."""
    shutil.copy(waits, "timed")
    # The kernel may omit another task's switch to ours, and perf then takes the wait for a run.
    attempts = (record("-a -m 2048", "./timed", events="-e sched:sched_switch") for _ in range(10))
    recording = next(each for each in attempts if has_every_switch(each, "timed"))
    table = subprocess.run(["perf", "sched", "timehist", "-i", recording], check=True, text=True,
                           capture_output=True).stdout
    (pid,) = [row["pid"] for row in stats("--by", "pid", "--comms", "timed")["rows"] if row["pid"]]
    lines = [list(map(float, line)) for line in re.findall(
        rf"([\d.]+) \[\d+\] +timed\[{pid}\] +([\d.]+) +[\d.]+ +([\d.]+)", table)][:-2]
    script = subprocess.run(["perf", "script", "-i", recording, "-F", "time", "--ns"], text=True,
                            check=True, capture_output=True).stdout
    first = float(script.split(":")[0])
    window = f"{lines[0][0] - first:.6f},{lines[-1][0] - first:.6f}"
    times = by("state", "wall", "--tids", pid, "--time", window)
    rounding = 0.002 * (len(lines) + 2)
    assert len(lines) > 5
    assert times.pop("running") == pytest.approx(sum(line[2] for line in lines[1:]), abs=rounding)
    assert sum(times.values()) == pytest.approx(sum(line[1] for line in lines[1:]), abs=rounding)


def test_a_table_of_waits_says_how_to_leave_the_scheduler_out(record):
    recording = record("-g --switch-events", "sleep", "0.05", events="-e sched:sched_switch")

    def advises(*options, command="stats"):
        return "--hide kallsyms" in run(command, recording, "--event", "off-cpu", *options).err
    assert advises()
    assert not any([advises("--hide", "kallsyms"), advises("--sort", "total"),
                    advises("--by", "state"), advises(command="folded")])
    heaviest = stats(recording, "--event", "off-cpu", "--hide", "kallsyms")["rows"][0]
    assert "kallsyms" not in str(heaviest)
