"""Thread names and mappings are those of each sample's own time."""
import re
import shutil
import subprocess

import pytest

from support import writer
from support.perf import script_stacks
from support.product import counts, folded, gap_codes, run, share
from support.programs import need, output
from support.writer import (HYPERVISOR, IN_KERNEL, IN_USER, TEXT, USER, USUAL_FIELDS, Event,
                            Recording)


@pytest.fixture
def check(tmp_path):
    """Compares with what is expected, and has perf confirm the expectation."""
    def against(recording, expected):
        path = recording.write(tmp_path / "perf.data")
        assert counts(path) == expected
        need("perf")
        assert script_stacks(path) == folded(path)
    return against


def test_a_rename_counts_from_then_on(plain, check):
    recording = Recording()
    app = recording.start(100, "first", plain)
    recording.sample(100, app.stack("alpha"))
    recording.comm(100, "second")
    recording.sample(100, app.stack("beta"))
    check(recording, {"first;alpha": 1, "second;beta": 1})


def test_a_thread_shares_mappings_and_a_child_copies_them(plain, check):
    recording = Recording()
    app = recording.start(100, "app", plain)
    recording.fork(100, 100, tid=101)
    recording.fork(200, 100)
    recording.mmap(100, app.start("alpha") & ~0xfff, 0x1000, "/no/such/library.so")
    recording.sample(100, app.stack("alpha"), tid=101)
    recording.sample(200, app.stack("alpha"))
    check(recording, {"app;[library.so]": 1, "app;alpha": 1})


def test_a_reused_pid_is_another_process(plain, check):
    recording = Recording()
    app = recording.start(100, "old", plain)
    recording.comm(50, "shell")
    recording.sample(100, app.stack("alpha"))
    recording.exit(100)
    recording.fork(100, 50)
    recording.sample(100, app.stack("alpha"))
    check(recording, {"old;alpha": 1, "shell;[unknown]": 1})


def test_a_process_keeps_its_names_from_its_exit_until_its_pid_is_reused(plain, data):
    """`perf report` confirms this. `perf script` of 6.12 forgets a thread at its exit."""
    recording = Recording()
    app = recording.start(100, "old", plain)
    recording.comm(50, "shell")
    recording.exit(100)
    recording.sample(100, app.stack("beta"))
    recording.fork(100, 50)
    recording.sample(100, app.stack("alpha"))
    assert counts(recording.write(data)) == {"old;beta": 1, "shell;[unknown]": 1}
    report = output("perf", "report", "-f", "-i", data, "--stdio", "--no-children", "-g", "none",
                    "-s", "comm,sym")
    assert dict(re.findall(r"50\.00% +(\S+) +\[\.\] (beta|0x)", report)) == {
        "old": "beta", "shell": "0x"}


def test_records_take_effect_by_time_and_not_by_place_in_the_file(plain, check):
    recording = Recording()
    app = recording.start(100, "early", plain)
    late = recording.now + 10**6
    recording.sample(100, app.stack("beta"), time=late + 1)
    recording.round()
    recording.comm(100, "late", time=late)
    recording.sample(100, app.stack("alpha"), time=late - 1)
    recording.round()
    check(recording, {"early;alpha": 1, "late;beta": 1})


def test_equal_times_keep_the_order_of_the_file(plain, check):
    recording = Recording()
    app = recording.start(100, "early", plain)
    now = recording.now + 1
    recording.sample(100, app.stack("alpha"), time=now)
    recording.comm(100, "late", time=now)
    recording.sample(100, app.stack("beta"), time=now)
    check(recording, {"early;alpha": 1, "late;beta": 1})


@pytest.mark.parametrize("event", [Event(flags=""), Event(fields="ip tid period callchain")])
def test_without_times_the_file_gives_the_order(plain, check, event):
    recording = Recording([event])
    app = recording.start(100, "first", plain)
    recording.sample(100, app.stack("alpha"))
    recording.comm(100, "second")
    recording.sample(100, app.stack("beta"))
    check(recording, {"first;alpha": 1, "second;beta": 1})


def test_what_survives_of_a_split_mapping_keeps_its_offsets(plain, check):
    recording = Recording()
    app = recording.start(100, "app", plain)
    recording.mmap(100, app.start("beta"), app.end("beta") - app.start("beta"), "/no/patch")
    for name in ("alpha", "beta", "omega"):
        recording.sample(100, app.stack(name))
    check(recording, {"app;alpha": 1, "app;[patch]": 1, "app;omega": 1})


def test_a_thread_never_named_goes_by_its_tid(plain, check):
    recording = Recording()
    app = recording.start(100, "app", plain)
    recording.sample(100, app.stack("alpha"), tid=107)
    recording.sample(0, [0x1234])
    check(recording, {":107;alpha": 1, "swapper;[unknown]": 1})


def test_data_mapped_over_code_ends_it(plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain)
    recording.mmap(100, app.start("alpha") & ~0xfff, 0x1000, "[heap]", data=True)
    recording.sample(100, app.stack("alpha"))
    assert counts(recording.write(tmp_path / "perf.data")) == {"app;[unknown]": 1}


def test_the_mode_and_not_the_address_says_whose_code_it_is(tmp_path):
    recording = Recording()
    recording.kernel()
    recording.comm(100, "app")
    recording.mmap(100, 0xffffffffff600000, 0x1000, "[vsyscall]")
    recording.sample(100, [0xffffffffff600010])
    recording.sample(100, [TEXT + 16])
    recording.sample(100, ip=TEXT + 16, mode=HYPERVISOR)
    assert counts(recording.write(tmp_path / "perf.data")) == {
        "app;[vsyscall]": 1, "app;[unknown]": 2}


def test_the_leaf_is_the_sampled_address_even_if_the_chain_began_later(plain, tmp_path):
    recording = Recording()
    app = recording.start(100, "app", plain)
    skidded = app.stack("main", "beta")
    recording.sample(100, ip=app.inside("alpha"), chain=[IN_USER, *skidded], mode=USER)
    recording.sample(100, ip=app.inside("alpha"), chain=[IN_KERNEL, TEXT, IN_USER, *skidded])
    recording.sample(100, ip=app.start("omega"), chain=[])
    assert counts(recording.write(tmp_path / "perf.data")) == {"app;main;alpha": 2, "app;omega": 1}


def long_recording(plain, tmp_path, rounds):
    """So many samples that they cannot all be held, with renames that come late in the file."""
    other = tmp_path / "other"
    shutil.copy(plain, other)
    recording = Recording([Event(fields="ip tid time period callchain raw")])
    recording.kernel()
    app = recording.start(100, "name0", plain)
    start, renames = recording.now + 1000, []
    for step in range(40):
        for index in range(150):
            leaf = "alpha" if index % 3 else "beta"
            recording.sample(100, app.stack("main", *["omega"] * 1200, leaf),
                             time=start + step * 1000 + index + 1)
        renames.append((f"name{step}", start + step * 1000))
        if rounds:
            recording.round()
            recording.comm(100, renames[-1][0], time=renames.pop()[1])
    for name, time in renames:
        recording.comm(100, name, time=time)
    recording.load(100, other, time=start + 10**6)
    middle = "main;" + "omega;" * 1200
    return recording, {f"name{step};{middle}{leaf}": count for step in range(40)
                       for leaf, count in (("alpha", 100), ("beta", 50))}


@pytest.mark.parametrize("rounds", [True, False])
@pytest.mark.slow
def test_a_long_recording_in_a_file_and_in_a_pipe(plain, tmp_path, rounds):
    recording, expected = long_recording(plain, tmp_path, rounds)
    assert counts(recording.write(tmp_path / "perf.data")) == expected
    assert counts(input=recording.as_pipe()) == expected


@pytest.mark.slow
def test_output_is_the_same_for_any_number_of_threads(plain, tmp_path):
    path = long_recording(plain, tmp_path, True)[0].write(tmp_path / "perf.data")
    for command in ("folded", "flamegraph", "pprof", "stats", "info"):
        assert len({run(command, path, "-j", threads).stdout for threads in (1, 2, 7)}) == 1


def test_many_mappings_and_a_long_line_of_forks(plain, tmp_path):
    recording = Recording()
    app = recording.start(1, "app", plain)
    for index in range(20000):
        recording.mmap(index + 1, 0x10000000 + index * 0x2000, 0x1000, f"/no/library{index % 2}")
        recording.fork(index + 2, index + 1)
    recording.sample(20001, [0x10002010, 0x10000010, *app.stack("main")])
    assert counts(recording.write(tmp_path / "perf.data")) == {"app;main;[library0];[library1]": 1}


@pytest.mark.parametrize("release, frames", [("4.6.0", 4), ("4.7.0", 5)])
def test_before_linux_4_7_markers_counted_towards_the_depth_limit(plain, release, frames):
    recording = Recording([Event(max_stack=5)], release=release)
    app = recording.start(100, "app", plain)
    for depth in (frames - 1, frames):
        recording.sample(100, app.stack(*["beta"] * depth))
    assert set(counts(input=recording.as_file())) == {
        "app" + ";beta" * (frames - 1), "app;[truncated]" + ";beta" * frames}


def test_rounds_that_stop_coming_lose_no_sample_and_repeat_none(plain, tmp_path):
    """The first samples are counted by rounds. Then too many wait, and need a second look."""
    recording = Recording([Event(fields=USUAL_FIELDS + " stack")])
    recording.kernel()
    app = recording.start(100, "app", plain)
    for number in range(1500):
        recording.sample(100, app.stack("alpha" if number < 200 else "beta"), period=number,
                         stack=bytes(60000))
        if number < 200:
            recording.round()
        if number == 1400:
            recording.comm(100, "later")
    expected = {"app;alpha": sum(range(200)), "app;beta": sum(range(200, 1401)),
                "later;beta": sum(range(1401, 1500))}
    path = recording.write(tmp_path / "perf.data")
    assert folded(path) == folded(input=recording.as_pipe()) == expected
    path.unlink()


@pytest.mark.parametrize("how", [{}, {"pipe": True, "events_last": True},
                                 {"compress": writer.COMPRESSED},
                                 {"compress": writer.COMPRESSED, "pipe": True,
                                  "events_last": True}])
def test_mappings_that_come_after_many_rounds(plain, tmp_path, how):
    """As with --tail-synthesize, of which the command line says nothing."""
    recording = Recording([Event(fields=USUAL_FIELDS + " stack"), Event("dummy", config=9)])
    app = Recording().start(100, "app", plain)
    for _ in range(150):
        recording.sample(100, app.stack("main", "alpha"), stack=bytes(60000))
        recording.round()
    recording.kernel()
    recording.comm(100, "app", time=0)
    recording.load(100, plain, time=0)
    path = recording.write(tmp_path / "perf.data", **how)
    assert counts(path) == counts(input=path.read_bytes()) == {"app;main;alpha": 150}


@pytest.mark.parametrize("options", ["--tail", "--tail -z", "--overwrite"])
def test_a_pipe_that_perf_describes_at_its_end(perf, nest, options):
    piped = subprocess.run(["perf", "record", "-q", "--no-bpf-event", "-e", "cpu-clock", "-g",
                            *options.split(), "-o", "-", nest, "leaf"], check=True,
                           stdout=subprocess.PIPE).stdout
    assert share(counts(input=piped), "nest;", ";main;outer;middle;leaf") > 0.5


def exec_with_samples(recording, plain, caller):
    """Samples one instant before the new program's vdso is mapped, and one after."""
    new = recording.start(100, "new", plain, as_path="/no/such/program")
    recording.sample(100, [caller], [TEXT])
    recording.mmap(100, 0x7fff00000000, 0x2000, "[vdso]")
    recording.sample(100, new.stack("beta"), [TEXT])


def test_within_execve_the_user_address_is_the_old_programs(plain):
    recording = Recording()
    recording.kernel()
    old = recording.start(100, "old", plain)
    exec_with_samples(recording, plain, old.start("alpha"))
    assert counts("--no-infer", input=recording.as_file()) == {
        "new;alpha;[kernel.kallsyms]": 1, "new;[program];[kernel.kallsyms]": 1}


@pytest.mark.parametrize("overlaps", [False, True])
def test_a_caller_of_execve_that_was_never_recorded(plain, overlaps):
    recording = Recording()
    recording.kernel()
    caller = Recording().start(1, "", plain).start("alpha") if overlaps else 0x1234
    exec_with_samples(recording, plain, caller)
    recording.sample(100, [0x1234], [TEXT])  # execve has still to set the registers
    assert counts(input=recording.as_file())["new;[unknown];[kernel.kallsyms]"] == 2
    codes = gap_codes(input=recording.as_file())
    assert "before_exec" in codes and "unmapped" not in codes

    recording.mmap(100, 0x7ffe00000000, 0x1000, "/no/such/libc.so.6")
    recording.sample(100, [0x1234], [TEXT])
    assert "unmapped" in gap_codes(input=recording.as_file())


def test_a_task_that_has_lost_its_pid():
    recording = Recording()
    recording.kernel()
    recording.sample(-1, [0x1234], [TEXT])
    codes = gap_codes(input=recording.as_file())
    assert "after_exit" in codes and "unmapped" not in codes


@pytest.mark.parametrize("stacks", ["-g", "--call-graph dwarf,1024"])
def test_recording_the_whole_machine_names_the_caller_of_execve(record, nest, stacks):
    """Page faults that the kernel takes as it fills the new program's memory are sampled."""
    def causes(options):
        return gap_codes(record(f"{stacks} -c 1 {options}", nest, events="-e page-faults:k"),
                         "--comms", "nest", "--top", "0")
    alone = causes("")
    assert "before_exec" in alone and "unmapped" not in alone
    assert "before_exec" not in causes("-a")
