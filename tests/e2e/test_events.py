"""Which event a sample belongs to, what it weighs, and which event is shown."""
import struct

import pytest

from support import writer
from support.perf import script_stacks
from support.product import counts, folded, info, run, stats
from support.programs import need
from support.writer import IN_KERNEL, IN_USER, TEXT, USER_DEFERRED, Event, Recording


@pytest.fixture
def several(plain, tmp_path):
    def with_events(*events):
        """Event N has N + 1 samples of period 10, and the first in alpha."""
        recording = Recording(list(events))
        app = recording.start(100, "app", plain)
        for position in range(len(events)):
            for _ in range(position + 1):
                recording.sample(100, app.stack("beta" if position else "alpha"), event=position,
                                 period=10)
        return recording.write(tmp_path / "perf.data")
    return with_events


def test_the_first_event_is_shown_and_the_others_are_named(several):
    path = several(Event("cycles:u", 0), Event("sched:sched_switch", 2, fields="identifier ip tid"))
    done = run("folded", path)
    assert done.out == "app;alpha 10\n"
    assert "sched:sched_switch" in done.err
    for name in ("cycles", "cycles:u", "0"):
        assert folded(path, "--event", name) == {"app;alpha": 10}
    assert folded(path, "--event", "1") == {"app;beta": 2000}
    assert "cycles:u, sched:sched_switch" in run("folded", "--event", "cycle", status=1).err


def test_events_that_differ_only_in_modifiers_are_not_guessed_between(several):
    path = several(Event("cycles:u", 0), Event("cycles:k", 0), Event("cycles:k", 0))
    assert "more than one" in run("folded", path, "--event", "cycles", status=1).err
    assert [event["samples"] for event in info(path)["events"]] == [1, 2, 3]


@pytest.mark.parametrize("spelling", ["{}/cycles:P/", "{}/cycles/P"])
def test_kinds_of_core_are_summed_unless_one_is_chosen(several, pprof, spelling):
    core, atom = spelling.format("cpu_core"), spelling.format("cpu_atom")
    path = several(Event(core, 0), Event(atom, 0), Event("cpu_core/instructions/", 0, 1))
    assert folded(path) == folded(path, "--event", "cycles") == {"app;alpha": 10, "app;beta": 20}
    assert folded(path, "--event", atom) == {"app;beta": 20}
    assert folded(path, "--event", "cpu_core/cycles/") == {"app;alpha": 10}
    run("pprof", path, "-o", "out.pb.gz")
    assert "of 30 total" in pprof("-top", "out.pb.gz")


def test_inputs_merge_by_name_and_unlike_events_stay_apart(several, simple):
    other = several(Event("cycles", 0), Event())
    assert folded(simple, other) == {"app;main;alpha": 3000, "app;main;beta": 1000, "app;beta": 20}
    assert folded(simple, other, "--event", "cycles") == {"app;alpha": 10}


def test_events_without_names_are_named_from_their_numbers(several):
    path = several(Event("", 0, 1, flags="sample_id_all exclude_kernel exclude_hv"),
                   Event("", 3, 0x10002), Event("", 4, 0x1c4), Event("", 1, 2))
    assert [event["name"] for event in info(path)["events"]] == [
        "instructions:u", "LLC-load-misses", "r1c4", "page-faults"]


def test_a_tracepoint_is_named_from_the_tracing_data_in_a_pipe():
    form = b"name: ping\nID: 42\nformat:\n"
    data = (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096)
            + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8) + struct.pack("<II", 0, 1)
            + b"net\0" + struct.pack("<IQ", 1, len(form)) + form)
    data += bytes(-len(data) % 8)
    recording = Recording([Event("", 2, 42)])
    recording.add(writer.TRACING_DATA, struct.pack("<II", len(data), 0))
    recording.records.append(data)
    recording.sample(1, [1])
    assert info(input=recording.as_pipe())["events"][0]["name"] == "net:ping"


def test_a_frequency_without_periods_is_no_time(several):
    path = several(Event(fields="ip tid time", flags="sample_id_all freq", period=4000))
    assert (stats(path)["total"], stats(path)["unit"]) == (4000, "count")


@pytest.mark.parametrize("read_format, extra", [(0b01100, []), (0b11111, [0])])
def test_a_group_read_is_a_sample_of_each_member(plain, tmp_path, read_format, extra):
    events = [Event(name, config=config, fields=writer.USUAL_FIELDS + " read",
                    read_format=read_format) for name, config in (("cpu-clock", 0), ("faults", 2))]
    recording = Recording(events)
    app = recording.start(100, "app", plain)
    for leaf, clock, faults in (("alpha", 100, 7), ("beta", 250, 7), ("omega", 300, 9)):
        read = [2, *extra * 2, clock, events[0].id, *extra, faults, events[1].id, *extra]
        recording.sample(100, app.stack(leaf), read=read)
    path = recording.write(tmp_path / "perf.data")
    assert folded(path) == {"app;alpha": 100, "app;beta": 150, "app;omega": 50}
    assert counts(path, "--event", "faults") == {"app;alpha": 1, "app;omega": 1}
    need("perf")
    assert folded(path, "--event", "faults") == script_stacks(path, event="faults")


def test_an_inherited_group_counts_for_each_thread(plain, tmp_path):
    event = Event(fields=writer.USUAL_FIELDS + " read", read_format=0b1100,
                  flags="sample_id_all inherit")
    recording = Recording([event])
    app = recording.start(100, "app", plain)
    recording.fork(100, 100, tid=101)
    for tid, leaf, total in ((100, "alpha", 500), (101, "beta", 600), (100, "alpha", 700)):
        recording.sample(100, app.stack(leaf), tid=tid, read=[1, total, event.id])
    assert folded(recording.write(tmp_path / "perf.data")) == {"app;alpha": 700, "app;beta": 600}


def test_off_cpu_totals_are_times_and_see_the_final_mappings(plain, tmp_path):
    recording = Recording([Event(), Event("offcpu-time", config=10)])
    app = recording.start(100, "app", plain)
    recording.sample(100, app.stack("alpha"))
    recording.sample(100, app.stack("main", "beta"), event=1, period=5 * 10**9,
                     time=0xffffffff00000000)
    recording.comm(100, "final")
    path = recording.write(tmp_path / "perf.data")
    assert folded(path, "--event", "offcpu-time") == {"final;main;beta": 5 * 10**9}
    described = info(path)
    assert described["events"][1]["unit"] == "nanoseconds"
    assert described["inputs"][0]["duration_ns"] == 0
    need("perf")
    assert script_stacks(path, event="offcpu-time") == {"final;main;beta": 5 * 10**9}


def test_off_cpu_samples_written_by_bpf_have_their_fields_in_the_payload(plain, tmp_path):
    recording = Recording([Event("offcpu-time", config=10, fields="ip tid time period raw")])
    app = recording.start(100, "app", plain)
    chain = [IN_USER, *app.stack("main", "beta")]
    payload = struct.pack("<IIQQ", 100, 100, 777, len(chain)) + recording.words([*chain, 1])
    recording.sample(5, kernel=[TEXT], raw=payload, period=1)
    assert folded(recording.write(tmp_path / "perf.data")) == {"app;main;beta": 777}


def test_deferred_user_frames_are_joined_in_either_order(plain, tmp_path):
    recording = Recording([Event(flags="sample_id_all defer_callchain")])
    recording.kernel()
    app = recording.start(100, "app", plain)
    recording.deferred(100, 8, app.stack("main", "beta"), time=recording.now + 10**6)
    recording.round()
    for cookie in (7, 7, 8, 9):
        recording.sample(100, kernel=[TEXT], chain=[IN_KERNEL, TEXT, USER_DEFERRED, cookie])
    for _ in range(5):
        recording.round()
    recording.deferred(200, 9, app.stack("omega"))
    recording.deferred(100, 7, app.stack("main", "alpha"))
    assert counts(recording.write(tmp_path / "perf.data")) == {
        "app;main;alpha;[kernel.kallsyms]": 2, "app;main;beta;[kernel.kallsyms]": 1,
        "app;[truncated];[kernel.kallsyms]": 1}


def test_guests_are_kept_apart_from_the_host(plain, tmp_path):
    recording = Recording([Event(), Event("cycles", 0)])
    recording.add(writer.ID_INDEX, recording.words([1, recording.events[1].id, 0, 0, 0, 4242, 0]))
    app = recording.start(100, "qemu", plain)
    recording.comm(100, "inside", event=1)
    recording.mmap(100, app.start("alpha"), 16, "/guest/file", mode=writer.GUEST_USER)
    for mode in (writer.GUEST_USER, writer.GUEST_KERNEL, writer.USER):
        recording.sample(100, ip=app.start("alpha"), mode=mode)
    recording.sample(100, app.stack("alpha"), event=1)
    path = recording.write(tmp_path / "perf.data")
    assert counts(path) == {
        "[guest/100];[guest.user]": 1, "[guest/100];[guest.kernel]": 1, "qemu;alpha": 1}
    assert counts(path, "--event", "cycles") == {"[guest/4242];[guest.user]": 1}


def test_lbr_call_stacks_replace_the_user_part_of_the_chain(plain, tmp_path):
    recording = Recording([Event(fields=writer.USUAL_FIELDS + " branches", branch_type=1 << 11)])
    app = recording.start(100, "app", plain)
    calls = [(app.start("omega"), app.start("alpha")), (app.start("main"), app.start("omega"))]
    recording.sample(100, [app.start("alpha"), 0xbad], branches=calls)
    path = recording.write(tmp_path / "perf.data")
    assert counts(path) == {"app;main;omega;alpha": 1}
    need("perf")
    assert script_stacks(path) == folded(path)
    recording.kernel()
    recording.sample(100, app.stack("alpha"), [TEXT + 1, TEXT + 9], branches=calls)
    assert "app;main;omega;alpha" + ";[kernel.kallsyms]" * 2 in counts(recording.write(path))

    recording.sample(100, app.stack("beta"), branches=calls[:1] * 16)
    assert "app;[truncated];" + "omega;" * 16 + "beta" in counts(recording.write(path))
    recording.sample(100, app.stack("beta"), branches=calls[:1] * 32)
    assert "app;" + "omega;" * 16 + "beta" in counts(recording.write(path))
    assert "app;[truncated];" + "omega;" * 32 + "beta" in counts(recording.write(path))


def test_losses_are_counted_once(simple, tmp_path):
    recording = Recording()
    recording.side_band(writer.LOST, recording.words([500, 3]))
    recording.side_band(writer.THROTTLE, recording.words([1, 500, 500]))
    recording.sample(1, [1])
    recording.side_band(writer.LOST_SAMPLES, recording.words([3]), time=0)
    recording.side_band(writer.LOST_SAMPLES, recording.words([50]), misc=1 << 15, time=0)
    path = recording.write(tmp_path / "perf.data")
    described = info(path)["inputs"][0]
    assert (described["lost"], described["throttled"]) == (3, 1)
    assert "3 samples (75.0%) were lost" in run("stats", path).err
    run("stats", path, "--fail-if", "lost>74%", status=4)
    run("stats", path, "--fail-if", "lost>75%")
    assert run("stats", simple, "--fail-if", "lost>0%").err == ""


@pytest.mark.parametrize("kind, name", [(2, "Intel BTS"), (3, "CoreSight"), (4, "ARM SPE")])
def test_a_trace_that_is_not_decoded_is_named(tmp_path, kind, name):
    recording = Recording()
    recording.add(writer.AUX_INFO, struct.pack("<II", kind, 0))
    recording.add(writer.AUX, recording.words([400000, 0, 0, 0, 0]))
    recording.records.append(b"\xff" * 400000)
    message = run("folded", input=recording.as_pipe(), status=1).err
    assert name in message and "perf inject --itrace" in message
    recording.sample(1, [1])
    assert counts(recording.write(tmp_path / "perf.data")) == {":1;[unknown]": 1}


@pytest.fixture
def spread(plain, tmp_path):
    """One sample a second, each in its own function, thread and CPU."""
    recording = Recording()
    app = recording.start(100, "app one", plain)
    recording.fork(100, 100, tid=101)
    recording.fork(200, 100)
    recording.comm(200, "child")
    for second, (pid, tid, leaf) in enumerate([(100, 100, "alpha"), (100, 101, "beta"),
                                               (200, 200, "omega")]):
        recording.sample(pid, app.stack(leaf), tid=tid, cpu=second, time=(5 + second) * 10**9)
    return recording


@pytest.mark.parametrize("options, leaves", [
    ("--pids 100", "alpha beta"), ("--tids 101,200", "beta omega"), ("--cpus 1-2", "beta omega"),
    ("--comms app_one", "alpha beta"), ("--comms child,none", "omega"), ("--time 0.5,1.5", "beta"),
    ("--time 1,", "beta omega"), ("--time ,1", "alpha"), ("--time 60%,100%", "omega"),
    ("--pids 100 --cpus 0,2", "alpha")])
def test_filters(spread, options, leaves):
    for data in (spread.as_file(), spread.as_pipe()):
        kept = folded(*options.split(), input=data)
        assert [stack.split(";")[1] for stack in kept] == leaves.split()


def test_no_samples_is_a_failure_with_its_reason(spread, several):
    assert "match the filters" in run("folded", "--pids", "7", input=spread.as_file(), status=1).err
    assert "idle" in run("folded", input=Recording().as_file(), status=1).err
    without_cpus = several(Event(fields="ip tid"))
    assert "--sample-cpu" in run("folded", without_cpus, "--cpus", "0", status=1).err
    assert "no timestamps" in run("folded", without_cpus, "--time", "0,1", status=1).err


def test_settings_in_a_name_make_no_kind_of_core(several):
    path = several(Event("cpu-cycles/call-graph=fp/", 0), Event("cpu-migrations/call-graph=fp/", 0))
    assert folded(path) == folded(path, "--event", "cpu-cycles") == {"app;alpha": 10}
    path = several(Event("cpu_core/cycles,period=9/", 0), Event("cpu_atom/cycles,period=9/", 0))
    assert sum(folded(path, "--event", "cycles").values()) == 30


def test_an_input_that_adds_nothing_is_named(several, simple):
    other = several(Event("cpu-clock:u"))
    done = run("folded", "-q", simple, other)
    assert f"{other} is left out: its event is cpu-clock:u" in done.err


@pytest.mark.parametrize("one, other, total", [
    ("cycles:P", "cycles:ppp", 20), ("cpu_core/cycles/ cpu_atom/cycles/", "cycles", 40),
    ("cycles cycles:u", "cycles:k", 20)])
def test_a_name_is_looked_up_in_each_input(several, one, other, total):
    paths = [several(*(Event(name, 0) for name in names.split())).rename(f"{index}.data")
             for index, names in enumerate((one, other))]
    for order in (paths, paths[::-1]):
        found = stats(*order, "--event", "cycles")
        assert (found["event"], found["total"]) == ("cycles", total)
        merged = run("pprof", *order, "--event", "cycles").stdout
        assert stats(input=merged)["total"] == stats("--event", "cycles", input=merged)["total"]
        assert stats(input=merged)["total"] == total


def test_group_reads_in_runs_that_go_backwards(plain):
    event = Event(fields=writer.USUAL_FIELDS + " read", read_format=0b1100,
                  flags="sample_id_all write_backward")
    recording = Recording([event])
    app = recording.start(100, "app", plain)
    for leaf, total in (("beta", 30), ("alpha", 10), ("main", 150), ("omega", 70), ("beta", 30)):
        recording.sample(100, app.stack(leaf), read=[1, total, event.id], time=10**10 + total)
    assert folded(input=recording.as_file()) == {
        "app;alpha": 10, "app;beta": 20, "app;omega": 40, "app;main": 80}


def test_time_does_not_select_totals_that_have_none():
    recording = Recording([Event("offcpu-time", config=10)])
    recording.sample(1, [1], time=0xffffffff00000000)
    done = run("folded", "--time", "5,", input=recording.as_file(), status=1)
    assert "totals have no timestamps" in done.err


def test_rarer_events_are_named_from_their_numbers_too(several):
    path = several(Event("", 2, 42), Event("", 5), Event("", 11, 0xab), Event("", 0, 8 << 32 | 1),
                   Event("", 0, flags="sample_id_all exclude_hv"),
                   Event("", 0, flags="sample_id_all exclude_kernel"))
    assert [event["name"] for event in info(path)["events"]] == [
        "tracepoint-42", "breakpoint", "pmu11-0xab", "cpu_pmu8/instructions/", "cycles:ku",
        "cycles:uh"]


def test_an_old_pipe_names_its_tracepoints_in_records_of_their_own():
    recording = Recording([Event("", 2, 42)])
    recording.add(writer.EVENT_TYPE, recording.words([42]) + writer.padded("net:ping"))
    recording.sample(1, [1])
    assert info(input=recording.as_pipe())["events"][0]["name"] == "net:ping"


def test_events_whose_samples_cannot_be_told_apart_are_refused():
    recording = Recording([Event(name, fields="ip tid") for name in ("cpu-clock", "faults")])
    recording.sample(1, [1])
    for data in (recording.as_file(), recording.as_pipe()):
        assert "--sample-identifier" in run("folded", input=data, status=1).err


def test_a_long_list_of_other_events_is_cut(several):
    message = run("folded", several(*(Event(f"probe:at{n}", 2, n) for n in range(15)))).err
    assert "probe:at12 and 2 more that `perfconv info` lists" in message


def test_periods_that_add_up_to_nothing_point_to_the_other_weight():
    recording = Recording()
    recording.sample(1, [1], period=0)
    assert "use --weight samples" in run("folded", input=recording.as_file(), status=1).err
    assert counts(input=recording.as_file()) == {":1;[unknown]": 1}


@pytest.mark.parametrize("read_format, expected", [
    (0b111, {"app;alpha": 100, "app;beta": 150}), (0b011, {"app;alpha": 7, "app;beta": 7})])
def test_a_read_of_one_counter_is_a_weight_only_if_it_has_an_id(plain, read_format, expected):
    event = Event(fields=writer.USUAL_FIELDS + " read", read_format=read_format)
    recording = Recording([event])
    app = recording.start(100, "app", plain)
    for leaf, total in (("alpha", 100), ("beta", 250)):
        recording.sample(100, app.stack(leaf), period=7,
                         read=[total, 999, 999] + [event.id] * (read_format >> 2))
    assert folded(input=recording.as_file()) == expected


@pytest.mark.parametrize("by_pmu", [False, True])
def test_the_recorded_depth_of_the_lbr_says_which_stacks_are_cut(plain, by_pmu):
    recording = Recording([Event(fields=writer.USUAL_FIELDS + " branches", branch_type=1 << 11)])

    def capabilities(depth):
        return recording.pack("I", 2) + b"".join(
            map(recording.string, ("max_precise", "3", "branches", depth)))
    recording.more_features = {28: capabilities("8")}
    if by_pmu:  # the shallower kind of core decides
        recording.more_features = {31: recording.pack("I", 2) + b"".join(
            capabilities(depth) + recording.string(pmu)
            for pmu, depth in (("cpu_core", "32"), ("cpu_atom", "8")))}
    app = recording.start(100, "app", plain)
    for depth in (7, 8):
        recording.sample(100, app.stack("beta"), branches=[(app.start("omega"), 1)] * depth)
    assert set(counts(input=recording.as_file())) == {
        "app;" + "omega;" * 7 + "beta", "app;[truncated];" + "omega;" * 8 + "beta"}
