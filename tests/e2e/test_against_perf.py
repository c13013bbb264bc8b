"""Programs recorded by the real perf, and compared with what `perf script` makes of them."""
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from support.perf import agreement, script_stacks
from support.product import (PERFCONV, folded, hears_interrupts, info, parse_folded, run, share,
                             stats)

FRAME_POINTERS = "-fno-omit-frame-pointer"


def of_leaf(stacks):
    """The stacks in which the program does its work. Start-up has some that perf misnames."""
    return {stack: weight for stack, weight in stacks.items() if stack.endswith(";leaf")}


def assert_agrees(recording, *options, event=None):
    ours = folded(recording, "--no-inline", "--no-infer", *options)
    theirs = script_stacks(recording, event=event)
    assert sum(ours.values()) == sum(theirs.values())
    assert of_leaf(ours) == of_leaf(theirs) != {}
    assert agreement(ours, theirs) > 0.95
    return ours


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-pie"), ("gcc", "-no-pie"), ("clang", "-fuse-ld=lld"),
    ("clang", "-fuse-ld=lld -no-pie"), ("gcc", "-fuse-ld=gold")])
def test_call_chains_in_every_layout(record, built, compiler, flags):
    program = built("nest.c", f"{FRAME_POINTERS} {flags}", compiler)
    stacks = assert_agrees(record("-g", program, "leaf", "leaf"))
    assert share(stacks, ";main;outer;middle;leaf") > 0.8


def test_without_call_chains_a_stack_is_the_sampled_address(record, nest):
    stacks = assert_agrees(record("", nest, "leaf"))
    assert all(stack.count(";") == 1 for stack in stacks)


def test_kernel_frames_stand_on_user_frames(record, nest):
    stacks = assert_agrees(record("-g", nest, "kernel", "leaf"))
    assert share(stacks, ";main;outer;middle;", "do_syscall_64") > 0.01


def test_threads_forks_and_execs(record, nest):
    stacks = assert_agrees(record("-g", nest, "family"))
    assert share(stacks, "odd_name;", ";second_thread;outer;middle;leaf") > 0.1
    assert share(stacks, "nest;", ";family;middle;leaf") > 0.1
    assert share(stacks, "nest;", ";main;outer;middle;leaf") > 0.1


@pytest.mark.parametrize("options", [
    "-z", "--threads", "--threads -z", "-c 250000", "--buildid-mmap", "-k mono",
    "-d --phys-data --data-page-size --code-page-size -W --sample-cpu -R --transaction -I"])
def test_recording_options(record, nest, options):
    assert_agrees(record(f"-g {options}", nest, "family"))


def test_a_directory_can_be_named_by_its_data_file(record, nest):
    directory = record("-g --threads", nest, "leaf")
    assert folded(directory / "data") == folded(directory)
    next(part for part in directory.glob("data.0")).unlink()
    assert "data.0 is missing from the directory" in run("folded", directory, status=(1, 3)).err


@pytest.mark.parametrize("options", ["", "-z"])
def test_a_pipe_streams_and_can_be_saved(perf, nest, tmp_path, options):
    line = (f"perf record -q --no-bpf-event -e cpu-clock -g {options} -o - {nest} family"
            f" | tee saved.data | {PERFCONV} folded --no-inline --no-infer")
    streamed = subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout
    assert parse_folded(streamed) == assert_agrees(tmp_path / "saved.data")


def test_several_events_with_their_own_layouts(record, nest):
    events = "-e cpu-clock/call-graph=fp/ -e task-clock/period=300000,call-graph=no/"
    recording = record("", nest, "leaf", events=events)
    for position, event in enumerate(info(recording)["events"]):
        assert_agrees(recording, "--event", position, event=event["name"])


def test_leader_sampling_weighs_each_member_by_its_growth(record, nest):
    recording = record("-g", nest, "leaf", events="-e {cpu-clock,task-clock,page-faults}:S")
    for event in info(recording)["events"]:
        assert event["period"] == sum(script_stacks(recording, event=event["name"]).values()) > 0
    assert_agrees(recording, "--event", "task-clock", event="task-clock")


def test_tracepoints_go_by_their_names(record):
    recording = record("-g", "sleep", "0.01", events="-e sched:sched_switch")
    assert [event["name"] for event in info(recording)["events"]] == ["sched:sched_switch"]
    assert share(folded(recording, "--event", "sched:sched_switch"), "nanosleep", "schedule") > 0


def test_the_whole_system(record, nest, tmp_path):
    recording = record("-a -g", shutil.copy(nest, tmp_path / "among_others"), "leaf")
    ours, theirs = folded(recording, "--no-inline"), script_stacks(recording)
    assert sum(ours.values()) == sum(theirs.values())
    assert share(ours, "among_others;", ";main;outer;middle;leaf") > 0.8 * share(ours,
                                                                                 "among_others;")


@pytest.mark.parametrize("options", [[], ["-z"]])
@pytest.mark.slow
def test_a_recording_whose_perf_was_killed(perf, nest, tmp_path, options):
    path = tmp_path / "killed.data"
    recorder = subprocess.Popen(
        ["perf", "record", "-q", "-e", "cpu-clock", "-g", "-m", "4", *options, "-o", path, nest,
         *["leaf"] * 1000], start_new_session=True)
    deadline = time.monotonic() + 60
    while (not path.exists() or path.stat().st_size < 30000) and time.monotonic() < deadline:
        time.sleep(0.05)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()

    done = run("folded", path, "--no-inline", status=3)
    assert "never finished" in done.err
    assert share(parse_folded(done.out), "nest;", ";main;outer;middle;leaf") > 0.7
    assert info(path, status=3)["events"][0]["name"] == "cpu-clock"


def test_perfs_own_messages_in_a_pipe(perf, nest, tmp_path):
    subprocess.run(f"perf record -e cpu-clock -g -o - {nest} leaf 2>&1 | cat > mixed.data",
                   shell=True, check=True)
    done = run("folded", "mixed.data", status=3)
    assert "stderr" in done.err
    assert share(parse_folded(done.out), ";leaf") > 0.8


def test_perf_stat_record_has_no_samples(perf, tmp_path):
    subprocess.run(["perf", "stat", "record", "-o", "perf.data", "-e", "task-clock", "true"],
                   capture_output=True)
    assert "perf stat record" in run("folded", status=1).err


def test_self_and_total_agree_with_perf_report(record, nest):
    recording = record("-g", nest, "leaf", "deep", "plt")
    report = subprocess.run(["perf", "report", "-i", recording, "--stdio", "--children", "-g",
                             "none", "--no-inline", "-s", "symbol"],
                            check=True, capture_output=True, text=True).stdout
    theirs = {name: (float(own), float(total)) for total, own, name in
              re.findall(r"([\d.]+)% +([\d.]+)% +\[\.\] (\S+)", report)}
    ours = {row["function"]: (row["self_percent"], row["total_percent"])
            for row in stats(recording, "--no-inline")["rows"]}
    for name in ("main", "outer", "leaf", "recurse", "calls_library"):
        assert ours[name] == pytest.approx(theirs[name], abs=0.011)


def test_a_chain_at_the_kernels_depth_limit_is_marked(record, nest):
    done = run("folded", record("-g", nest, "deep"))
    assert share(parse_folded(done.out), "nest;[truncated];recurse;recurse") > 0.8
    assert "perf_event_max_stack" in done.err


def test_group_reads_in_an_overwritten_buffer(record, nest):
    recording = record("-g --overwrite", nest, "leaf", events="-e {cpu-clock,page-faults}:S")
    for event in ("cpu-clock", "page-faults"):
        assert sum(folded(recording, "--event", event).values()) == sum(
            script_stacks(recording, event=event).values())


@pytest.mark.slow
def test_mappings_that_come_at_the_end(perf, nest):
    with subprocess.Popen([nest, *["leaf"] * 1000]) as target:
        subprocess.run(["perf", "record", "-q", "-e", "cpu-clock", "-F", "30000", "-g", "-o",
                        "perf.data", "--tail-synthesize", "-p", str(target.pid), "sleep", "2"])
        target.kill()
    assert share(folded(), "nest;", ";main;outer;middle;leaf") > 0.8


def test_ctrl_c_ends_a_piped_recording_and_keeps_it(perf, nest, tmp_path):
    recorder = subprocess.Popen(
        ["perf", "record", "-q", "-e", "cpu-clock", "-g", "-o", "-", "sh", "-c",
         f"{nest} leaf; touch busy; exec {nest} {'leaf ' * 1000}"], stdout=subprocess.PIPE)
    converter = subprocess.Popen([PERFCONV, "folded", "-o", "out"], stdin=recorder.stdout,
                                 preexec_fn=hears_interrupts)
    recorder.stdout.close()
    while not (tmp_path / "busy").exists() and recorder.poll() is None:
        time.sleep(0.05)
    time.sleep(0.5)
    for process in (converter, recorder):
        process.send_signal(signal.SIGINT)
    assert converter.wait() == 0
    recorder.wait()
    assert share(parse_folded((tmp_path / "out").read_text()), ";leaf") > 0.5
