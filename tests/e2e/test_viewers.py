"""The commands firefox and perfetto. tests/readers gives their outputs to the viewers' own code."""
import random
from collections import Counter
from pathlib import Path

import pytest

from support.elf import Image
from support.product import counts, folded, run
from support.pt import BUSY
from support.pt_log import CALLS
from support.pt_packets import Packets
from support.pt_product import named_as
from support.pt_writer import TraceRecording
from support.tracepoints import MS, Traced, at
from support.viewer_inputs import CLOCK, ENTER, EXIT, REQUEST, WITH_DEMO, busy_thread
from support.viewers import firefox, perfetto
from support.writer import TEXT, Event, Recording

FIELDS = {"len": str(2**64 - 1), "delta": -3, "kind": 'a"\\xff', "buffer": "0xffff888000000000",
          "path": "/a", "pid": 77, "mac": "01 ab 00"}
READ_FIELDS = {"id": 0, "args0": 3, "args1": 4, "ret": -11}


@pytest.fixture
def busy(plain):
    return busy_thread(plain).write()


def without_roots(stacks):
    found = Counter()
    for stack, weight in stacks.items():
        found[stack.split(";", 1)[1]] += weight
    return found


def as_text(values):
    return {key: str(value) for key, value in values.items()}


@pytest.mark.parametrize("options", [
    [], ["--weight", "samples"], ["--hide", "^main$", "--collapse-recursion"],
    ["--granularity", "object"], ["--time", "20%,60%", "--no-inline"]], ids=" ".join)
def test_both_have_the_stacks_of_a_real_recording(options):
    assert without_roots(firefox(*WITH_DEMO, *options).folded()) == without_roots(
        folded(*WITH_DEMO, *options))
    samples = perfetto(*WITH_DEMO, *options).samples
    assert Counter(each.stack for each in samples) == without_roots(counts(*WITH_DEMO, *options))
    assert sum({each.cpu: each.count for each in samples}.values()) == folded(
        *WITH_DEMO, *options).total()


def test_firefox_has_inlined_frames_files_and_lines():
    profile = firefox(*WITH_DEMO)
    assert profile.meta["symbolicated"]
    frames = map(profile.frame, range(profile.shared["frameTable"]["length"]))
    own = [frame for frame in frames if (frame.file or "").endswith("wordcount.c") and frame.line]
    assert {frame.lib["name"] for frame in own} == {"wordcount"}
    expected = {frame for stack in folded(*WITH_DEMO, "--srcline", "--inline")
                for frame in stack.split(";") if "wordcount.c:" in frame}
    assert any(frame.is_inlined for frame in own)
    assert {frame.file for frame in own} == {"/demo/wordcount.c"}
    assert {f"{frame.name}:wordcount.c:{frame.line}{'_[i]' * frame.is_inlined}"
            for frame in own} == expected


def test_firefox_tells_user_kernel_and_jit_code_apart(plain):
    recording = Recording()
    app = recording.start(4190002, "app", plain)
    recording.kernel()
    recording.mmap(4190002, 0x50000, 0x1000, "//anon")
    Path("perf-4190002.map").write_text("50000 100 compiled\n")
    recording.sample(4190002, [0x50010, *app.stack("main")], [TEXT + 16])
    profile = firefox(recording.write(Path("perf.data")), "--search", ".", "--no-infer")
    (_, stack, _), = profile.samples(profile.threads[0])
    assert [frame.category for frame in profile.frames(stack)] == ["User", "JIT", "Kernel"]


def test_a_thread_keeps_its_track_and_takes_its_last_name(plain):
    recording = Recording()
    app = recording.start(100, "sh", plain)
    recording.sample(100, app.stack("main"))
    recording.comm(100, "app")
    recording.comm(100, "worker", 99)
    for tid in (99, 100):
        recording.sample(100, app.stack("main", "alpha"), tid=tid)
    for cpu in (1, 0):
        recording.sample(0, kernel=[TEXT], cpu=cpu)
    recording.write(Path("perf.data"))
    assert [(each["pid"], each["name"], each["isMainThread"], each["samples"]["length"])
            for each in firefox().threads] == [("0", "swapper/0", False, 1),
                                               ("0", "swapper/1", False, 1),
                                               ("100", "app", True, 2), ("100", "worker", False, 1)]
    trace = perfetto()
    assert trace.processes == {100: "app"}
    assert {each.tid: each.name for each in trace.tracks.values() if each.tid} == {
        100: "app", 99: "worker"}


def test_firefox_shows_wall_clock_time_if_it_can(busy):
    profile = firefox("--tids", "100")
    assert profile.folded() == folded("--event", "wall", "--tids", "100")
    thread, = profile.threads
    states = Counter()
    for _, stack, weight in profile.samples(thread):
        if weight:
            leaf = profile.frames(stack)[-1]
            states[leaf.category, leaf.subcategory] += weight / MS
    assert states == {("User", "Other"): 22, ("Off-CPU", "sleeping"): 15,
                      ("Off-CPU", "runnable"): 15}
    assert sum(thread["samples"]["threadCPUDelta"]) == 22 * MS


def test_firefox_ends_each_wait_where_it_ended(busy):
    profile = firefox("--event", "off-cpu", "--tids", "100")
    assert [(time / MS, profile.stack(stack)) for time, stack, _ in
            profile.samples(profile.threads[0])] == [
        (10, "main;alpha"), (25, "main;alpha"), (30, None), (40, "main;beta"), (50, None)]


@pytest.mark.parametrize("options", [["--event", CLOCK], ["--weight", "samples"], ["-e", EXIT],
                                     ["--weight", "duration"], ["--weight", "args1"],
                                     ["--event", "elapsed"], ["--wakers"]], ids=" ".join)
def test_firefox_has_the_totals_of_any_event(busy, options):
    assert firefox(*options).folded() == {stack.replace("_[w]", ""): weight
                                          for stack, weight in folded(*options).items()}


def test_firefox_stays_with_samples_that_wall_cannot_show(plain):
    recording = Recording([Event("page-faults", 1, 2, flags="sample_id_all context_switch")])
    recording.sample(100, recording.start(100, "app", plain).stack("main"), period=7)
    assert firefox(recording.write(Path("perf.data"))).folded() == {"app;main": 7}


def test_totals_of_waits_have_no_place_in_time(plain):
    recording = Recording([Event(period=MS), Event("offcpu-time", config=10)])
    app = recording.start(100, "app", plain)
    recording.sample(100, app.stack("main", "omega"), period=MS)
    recording.sample(100, app.stack("main", "alpha"), event=1, period=9 * MS,
                     time=0xffffffff00000000)
    profile = firefox(recording.write(Path("perf.data")))
    thread, = profile.threads
    assert [(time, profile.stack(stack), weight) for time, stack, weight in profile.samples(thread)
            ] == [(0, "main;omega", MS), (0, "main;alpha", 9 * MS)]
    assert profile.markers(thread) == [] and perfetto().slices == []


@pytest.mark.parametrize("form", [{}, {"endian": ">"}])
def test_markers(plain, form):
    busy_thread(plain, **form).write(pipe=bool(form))
    profile = firefox("--tids", "100")
    markers = profile.markers(profile.threads[0])
    call = markers[0][4].pop("syscall")
    assert markers[0] == (call, 9, 31, "main;alpha", as_text(READ_FIELDS))
    assert [marker[:4] for marker in markers[1:]] == [
        ("sleeping", 10, 25, "main;alpha"), ("sched:sched_switch", 10, None, "main;alpha"),
        ("runnable", 25, 30, "main;alpha"), (REQUEST, 33, None, "main;beta"),
        ("runnable", 40, 50, "main;beta"), ("sched:sched_switch", 40, None, "main;beta"),
        (ENTER, 51, None, "main")]
    assert markers[4][4] == as_text(FIELDS)


def test_perfetto_has_states_paired_events_and_tracepoints(busy):
    trace = perfetto("--tids", "100")
    assert trace.timebase == CLOCK
    assert [(each.time, each.stack, each.count) for each in trace.samples] == [
        (at(4), "main;omega", MS), (at(5), "main;omega;hidden", 2 * MS),
        (at(35), "main;measure", 3 * MS)]
    assert {each.tid for each in trace.slices} == {100}
    assert [(each.name, each.start, each.end, each.stack) for each in trace.slices
            if each.track == "state"] == [
        (name, at(start), at(end), stack) for name, start, end, stack in [
            ("running", 0, 10, ""), ("sleeping", 10, 25, "main;alpha"),
            ("runnable", 25, 30, "main;alpha"), ("running", 30, 40, ""),
            ("runnable", 40, 50, "main;beta"), ("running", 50, 52, "")]]
    call, = (each for each in trace.slices if each.track == ENTER)
    assert (call.start, call.end, call.stack) == (at(9), at(31), "main;alpha")
    assert call.arguments == {**READ_FIELDS, "syscall": call.name}
    assert [each.arguments for each in trace.slices if each.name == REQUEST] == [FIELDS]
    assert perfetto("--tids", "100", "--event", "wall").samples == trace.samples


@pytest.mark.parametrize("options", [[], ["--weight", "duration"]], ids=" ".join)
def test_paired_events_nest_and_keep_their_whole_length(plain, options):
    entry, leave = "probe_app:f", "probe_app:f__return"
    traced = Traced(plain, entry, leave)
    traced.thread(100, "app")
    for name, time in [(leave, 0), (entry, 1), (entry, 1), (leave, 3), (entry, 3), (leave, 4),
                       (leave, 9)]:
        traced.sample(name, time, 100, "main", 0)
    assert [(each.path, each.start, each.end) for each in perfetto(traced.write(), *options).slices
            ] == [((entry,), at(1), at(9)), ((entry, entry), at(1), at(3)),
                  ((entry, entry), at(3), at(4)), ((leave,), at(0), None)]


def test_a_root_is_a_frame(busy):
    options = ("--event", "wall", "--root", "state")
    assert without_roots(firefox(*options).folded()) == folded(*options)
    assert Counter(each.stack for each in perfetto("--root", "process").samples) == counts(
        "--root", "process")


def test_inputs_without_times(simple):
    Path("a.folded").write_text('main;a "b" 3\nmain;c 4\n')
    run("pprof", simple, "-o", "a.pb.gz")
    assert without_roots(firefox("a.folded").folded()) == folded("a.folded")
    assert firefox("a.pb.gz").folded() == folded(simple)
    assert "no timestamps" in run("perfetto", "a.folded", status=1).err


def test_a_recording_without_times(plain):
    recording = Recording([Event(fields="ip tid period callchain", flags="")])
    app = recording.start(100, "app", plain)
    for leaf in ("alpha", "beta"):
        recording.sample(100, app.stack("main", leaf))
    recording.write(Path("perf.data"))
    profile = firefox()
    assert [(time, profile.stack(stack)) for time, stack, _ in profile.samples(
        profile.threads[0])] == [(0, "main;alpha"), (MS, "main;beta")]
    assert "record with -T" in run("perfetto", status=1).err


def test_text_from_perf_script():
    Path("a.txt").write_text("".join(
        f"app {tid} {time}: 1 {event}: \n\t1 f (/a)\n\t2 main (/a)\n\n" for tid, time, event in [
            (7, "1.000000", "cycles:u"), (8, "1.002000", "cycles:u"), (8, "1.003000", "a:tick")]))
    profile = firefox("a.txt")
    assert profile.folded() == {"app;main;f": 2}
    assert profile.markers(profile.threads[1]) == [("a:tick", 3, None, "main;f", {})]
    assert [(each.tid, each.time) for each in perfetto("a.txt").samples] == [
        (7, at(0)), (8, at(2))]


def test_several_inputs(busy, simple):
    options = (busy, simple, "--event", CLOCK, "--tids", "100")
    profile = firefox(*options)
    assert profile.folded() == folded(*options)
    assert [(each["tid"], each["registerTime"]) for each in profile.threads] == [
        ("100", 0), ("100.1", 0)]
    assert "batch --to perfetto" in run("perfetto", busy, simple, status=2).err


def test_a_batch_gives_what_each_command_does(busy):
    run("batch", "--to", "folded,pprof,firefox,perfetto", "-d", "out", busy)
    for command, ending in [("folded", "folded"), ("pprof", "pb.gz"), ("firefox", "json.gz"),
                            ("perfetto", "pftrace")]:
        run(command, busy, "-o", "alone")
        assert next(Path("out").glob(f"*.{ending}")).read_bytes() == Path("alone").read_bytes()


@pytest.mark.slow
def test_long_outputs_do_not_depend_on_threads(plain):
    traced, chance = Traced(plain, CLOCK, ENTER, EXIT), random.Random(1)
    for pid in range(100, 104):
        traced.thread(pid, f"app{pid}")
    stacks = [";".join(chance.choices(["main", "alpha", "beta", "omega"], k=5)) for _ in range(200)]
    for time in range(6000):
        name, values = chance.choice([(CLOCK, ()), (ENTER, (1, b"")), (EXIT, (1, time))])
        traced.sample(name, time // 2, chance.randrange(100, 104), chance.choice(stacks), *values)
    traced.write()
    for command in ("firefox", "perfetto"):
        for jobs in "14":
            run(command, "-j", jobs, "-o", jobs)
        assert Path("1").read_bytes() == Path("4").read_bytes()
    assert firefox().folded() == folded()


def true_calls(recording, tid):
    """The stack of each call, and when its first and its last instruction retired."""
    calls, under_way, before = [], [], None
    for each in recording.threads[tid]:
        is_entry = before and (before.kind in CALLS or recording.is_tail_call(before))
        under_way = [call for call in under_way if len(call[0]) <= len(each.stack) + (not is_entry)]
        if is_entry:
            calls.append([recording.names(each), each.time, each.time])
            under_way.append(calls[-1])
        for call in under_way:
            call[2] = each.time
        before = each
    return calls


@pytest.mark.slow
def test_a_slice_for_each_call_with_its_true_times(pt_trace):
    aliases, slices = pt_trace.aliases(), perfetto(pt_trace).slices
    for tid in pt_trace.threads:
        # The truth does not know a tail call of a stub without a name.
        truth = [call for call in true_calls(pt_trace, tid) if call[0][-1] != "[flows]"]
        paths = {path for path, _, _ in truth}
        found = [(tuple(named_as(pt_trace, name, aliases) for name in each.path), each)
                 for each in slices if each.tid == tid]
        found = [(path, each) for path, each in found if path in paths]
        assert [path for path, _ in found] == [path for path, _, _ in truth]
        errors = sorted(max(abs(each.start - start), abs(each.end - end))
                        for (_, each), (_, start, end) in zip(found, truth))
        # The two disagree about a call that is interrupted before its first instruction.
        assert errors[len(errors) * 9 // 10] <= 5


@pytest.mark.slow
def test_a_long_trace_keeps_its_longest_calls_and_says_so(pt_trace):
    whole, cut = perfetto(pt_trace), perfetto(pt_trace, "--limit", "50", "-q")
    assert "longest" not in whole.err
    note, *kept = cut.slices
    shortest = sorted(each.end - each.start for each in whole.slices)[-51] + 1
    assert kept == [each for each in whole.slices if each.end - each.start >= shortest]
    assert f"only the longest are kept: {len(kept)} calls" in note.name and note.name in cut.err

    part = perfetto(pt_trace, "--time", "40%,60%").slices
    first, last = min(each.start for each in part), max(each.start for each in part)
    inside = {(each.tid, each.path, each.start, each.end) for each in whole.slices
              if first < each.start and each.end < last}
    assert inside and len(part) < len(whole.slices)
    assert inside <= {(each.tid, each.path, each.start, each.end) for each in part}


@pytest.mark.slow
def test_calls_nest_across_gaps_and_firefox_takes_a_trace(traced, program, data):
    """The run has only calls, tail calls and returns, so each stack must be a path of slices."""
    recording = traced(program, "recursion", "mutual", "tail").encode(data, cpus=2, overflow=6,
                                                                      lost=2, **BUSY)
    stacks = without_roots(folded(recording, "--no-inline"))
    assert any(stack.startswith("[truncated];") for stack in stacks)
    paths = {";".join(each.path) for each in perfetto(recording, "--no-inline").slices}
    assert {stack.removeprefix("[truncated];") for stack in stacks} - paths == set()
    assert without_roots(firefox(recording).folded()) == without_roots(folded(recording))


def test_a_trace_without_times(built):
    program = built("paths.S", "-nostdlib -static", "x86_64-linux-gnu-gcc")
    recording = TraceRecording()
    recording.start(4190001, "app", program)
    recording.trace(Packets().sync().pge(Image(program).start("_start")).tnt("TNTT").pgd(), 4190001)
    recording.write(Path("perf.data"))
    assert "record without tsc=0" in run("perfetto", status=1).err
    assert firefox().folded() == folded()
