"""Intel PT traces of real programs, against the truth that single-stepping them gave."""
import csv
import io
import json
import shutil
import subprocess
from collections import Counter

import pytest

from support.product import folded, gap_codes, info, run, stats
from support.pt import BUSY, described
from support.pt_product import addresses, named_as, stacks


def calls_in(recording, *arguments):
    aliases, calls = recording.aliases(), Counter()
    for row in stats(recording, *arguments)["rows"]:
        calls[named_as(recording, row["function"], aliases)] += row["calls"] or 0
    return +calls


def without_comms(found):
    return sum((Counter({stack.split(";", 1)[1]: weight}) for stack, weight in found.items()),
               Counter())


def assert_same_stacks_in(leaves, found, truth):
    """Each of these functions ran, and the stacks that end in them have their true weights."""
    assert all(any(stack.endswith(leaf) for stack in truth) for leaf in leaves)
    assert {stack: weight for stack, weight in found.items() if stack.endswith(leaves)} == {
        stack: weight for stack, weight in truth.items() if stack.endswith(leaves)}


@pytest.mark.parametrize("options", [
    {"timing": "tsc", "return_compression": False, "long_tnt": True, "deferred_tips": True},
    {"timing": "tsc", "cpus": 2, "cpu_wide": False, "build_id_mmaps": True, **BUSY},
    {"timing": "mtc", "cpus": 2, "pipe": True, "psb_period": 1 << 20, "switch_period": 500},
    {"timing": "cyc", "cpus": 3, "deferred_tips": True, "split_packets": True, **BUSY},
], ids=described)
def test_every_address_and_stack(steps, data, options):
    recording = steps.encode(data, **options)
    assert addresses(recording) == recording.addresses()
    assert without_comms(stacks(recording)) == recording.folded(comm=False)


def test_a_trace_without_times(steps, data):
    recording = steps.encode(data, timing="none")
    assert addresses(recording) == recording.addresses()
    found = stacks(recording)
    assert without_comms(found) == recording.folded(comm=False)
    assert {stack.split(";")[0] for stack in found} == {"flows", "first", "second", "third"}
    assert [event["name"] for event in info(recording)["events"]][-3:] == [
        "instructions", "branches", "calls"]
    assert "has no timestamps" in run("folded", recording, "--time", "0,1", status=1).err


def test_names_branches_and_clocks(pt_trace):
    assert stacks(pt_trace) == pt_trace.folded()
    assert stacks(pt_trace, "--event", "branches") == pt_trace.folded("branches")
    assert stats(pt_trace, "--event", "cycles")["total"] == pytest.approx(pt_trace.cycles, 0.01)
    time = stats(pt_trace, "--event", "time")["total"]
    assert time == pytest.approx(pt_trace.nanoseconds, 0.02)
    cycles, truth = stacks(pt_trace, "--event", "cycles"), pt_trace.folded("cycles")
    for part in ("recursion", "first;", "fibonacci"):
        assert sum(weight for stack, weight in cycles.items() if part in stack) == pytest.approx(
            sum(weight for stack, weight in truth.items() if part in stack), 0.03)


def test_time_by_the_crystal_clock_alone(steps, data):
    recording = steps.encode(data, timing="mtc", mtc_period=0)
    assert stats(recording, "--event", "time")["total"] == pytest.approx(recording.nanoseconds, 0.1)
    assert stats(recording, "--event", "cycles")["total"] == pytest.approx(recording.cycles, 0.1)


def test_calls(pt_trace):
    truth = pt_trace.calls(tail_calls=True)
    handlers = Counter(pt_trace.name(after) for held in pt_trace.threads.values()
                       for before, after in zip(held, held[1:]) if after.stack
                       and after.stack[-1].is_signal and after.stack[-1] not in before.stack)
    found = calls_in(pt_trace)
    assert found == calls_in(pt_trace, "--no-inline")
    del found["[flows]"], truth["[flows]"]
    assert found == truth + handlers and len(handlers) > 1

    listed = Counter(line.split("\t")[3].strip() for line in
                     run("trace", "--calls", pt_trace).out.splitlines())
    assert listed["fibonacci"] == truth["fibonacci"] and listed["tail_second"] == 7
    row = next(row for row in stats(pt_trace)["rows"] if row["function"] == "leaf")
    assert {caller["function"]: caller["calls"] for caller in row["callers"]} == Counter(
        pt_trace.names(each)[-2] for each in pt_trace
        if pt_trace.name(each) == "leaf" and pt_trace.function(each).offset == each.offset)


@pytest.mark.parametrize("event", ["instructions", "branches"])
def test_edges(pt_trace, event):
    rows = csv.DictReader(io.StringIO(
        run("branches", "-e", event, "--by", "address", "--format", "csv", pt_trace).out))
    found = {(int(row["from"], 16), int(row["to"], 16)): int(row["count"]) for row in rows}
    assert found == Counter((each.address, each.target.address) for each in pt_trace
                            if each.taken and each.target)


def test_inlined_functions_and_other_outputs_keep_the_totals(pt_trace, pprof):
    inlined = folded(pt_trace, "--inline")
    assert any("_[i]" in stack for stack in inlined)
    plain = Counter()
    for stack, weight in inlined.items():
        plain[";".join(name for name in stack.split(";") if "_[i]" not in name)] += weight
    assert plain == folded(pt_trace, "--no-inline")

    run("pprof", pt_trace, "-o", "trace.pb.gz")
    for event in ("instructions", "branches", "time", "calls"):
        assert folded("trace.pb.gz", "--event", event) == folded(pt_trace, "--event", event)
    assert f"of {len(pt_trace)} total" in pprof("-top", "trace.pb.gz")
    assert f"{len(pt_trace):,}" in run("flamegraph", "--flamechart", pt_trace).out
    by_address = stats(pt_trace, "--by", "address")["rows"]
    assert {int(row["address"], 16): row["self"] for row in by_address
            if row["self"] and row["object"] != "[vdso]"} == Counter(
                each.address for each in pt_trace if each.path != "[vdso]")


def test_filters(pt_trace):
    tid = list(pt_trace.threads)[1]
    assert addresses(pt_trace, "--tids", tid) == {tid: pt_trace.addresses()[tid]}
    assert stacks(pt_trace, "--cpus", "1") == pt_trace.folded(
        instructions=[each for each in pt_trace if each.buffer == 1])
    early, late = (stacks(pt_trace, "--time", window) for window in (",40%", "40%,"))
    assert early and late and early + late == pt_trace.folded()


def test_the_output_does_not_depend_on_threads_or_on_the_container(steps, data):
    recording = steps.encode(data, cpus=2, timing="cyc", pipe=True, overflow=3, **BUSY)
    outputs = {run("pprof", "-j", jobs, input=data.read_bytes()).stdout for jobs in (1, 2, 7)}
    assert len(outputs) == 1
    assert folded(input=data.read_bytes()) == folded(recording)


def assert_no_stack_is_wrong(recording):
    unclaimed = recording.folded(comm=False)
    found = without_comms(stacks(recording))
    assert sum(found.values()) == len(recording)
    for stack in sorted(found, key=lambda stack: ("[truncated]" in stack, -stack.count(";"))):
        ending = stack.removeprefix("[truncated]")
        for true in unclaimed:
            if true == stack or ending != stack and (";" + true).endswith(ending):
                taken = min(found[stack], unclaimed[true])
                found[stack] -= taken
                unclaimed[true] -= taken
    assert not +found


@pytest.mark.parametrize("options, code", [
    ({"overflow": 6, "cpus": 2, "timing": "cyc", **BUSY}, "overflow"),
    ({"lost": 3, "cpus": 2, "switch_period": 900}, "trace_lost"),
    ({"snapshots": 8, "snapshot_size": 900, "psb_period": 256}, "between_snapshots"),
    ({"snapshots": 3, "snapshot_size": 500, "cpus": 2, **BUSY}, "between_snapshots"),
], ids=["overflow", "lost", "snapshots", "snapshots of CPUs"])
def test_gaps_cost_just_what_was_dropped_and_no_stack_is_wrong(steps, data, options, code):
    recording = steps.encode(data, **options)
    assert addresses(recording) == recording.addresses()
    (gap,) = info(recording)["trace_gaps"]
    assert gap["code"] == code
    assert gap["count"] == options.get("overflow", options.get("lost", gap["count"]))
    assert_no_stack_is_wrong(recording)


def test_a_longjmp_that_is_interrupted_after_a_gap(traced, program, data):
    """The jump is then parted from the load of the stack pointer that shows what it is."""
    steps = traced(program, "longjmp")
    for seed in range(6):
        assert_no_stack_is_wrong(steps.encode(data, seed=seed, overflow=150, interrupt_period=3))


def test_overflows_are_reported_and_can_fail_a_script(steps, data):
    recording = steps.encode(data, overflow=2)
    message = run("folded", recording).err
    assert "2 times" in message and "faster than it could store" in message
    assert "after_trace_gap" in gap_codes(recording)
    run("folded", recording, "--fail-if", "lost>0%", status=4)
    run("folded", steps.encode(data), "--fail-if", "lost>0%")


def test_a_trace_that_starts_in_the_middle_learns_its_callers(traced, program, data):
    recording = traced(program, *["recursion"] * 4).encode(data, snapshots=1, snapshot_size=900,
                                                           psb_period=128)
    assert "main" in recording.names(next(iter(recording)))
    assert stacks(recording) == Counter({
        stack.replace("_start;__libc_start_main", "[truncated]"): weight
        for stack, weight in recording.folded().items()})


def test_an_address_filter(steps, program, data):
    recording = steps.encode(data, only=(program, "descend"), interrupt_period=50, psb_period=64)
    assert addresses(recording) == recording.addresses()
    assert calls_in(recording)["descend"] == sum(
        each.offset == recording.function(each).offset for each in recording)
    assert max(stack.count("descend") for stack in stacks(recording)) == 101


def test_a_jump_into_a_recursive_function_is_counted(traced, program, data):
    recording = traced(program, "ambiguous").encode(data)
    assert info(recording)["inputs"][0]["ambiguous_unwinds"] == 1
    assert "innermost" in run("folded", recording).err
    found, truth = stacks(recording), recording.folded()
    assert {stack.split("main;")[-1] for stack in found if stack.endswith("leaf")} == {
        "ambiguous;nests;nests;nests;nests;leaf"}
    outside = {stack: weight for stack, weight in truth.items() if "nests" not in stack}
    assert any(stack.endswith(";main;ambiguous") for stack in outside)
    assert {stack: found[stack] for stack in outside} == outside


@pytest.mark.parametrize("options", [{"cpus": 2, **BUSY}, {"timing": "none"}], ids=described)
def test_fork_and_exec(traced, program, data, options):
    recording = traced(program, "fork").encode(data, **options)
    assert addresses(recording) == recording.addresses()
    if "cpus" in options:
        assert stacks(recording) == recording.folded()


def test_dlopen_lazy_binding_and_retpolines(traced, built, data):
    program = built("flows.c", "-mindirect-branch=thunk -fcf-protection=none -Wl,-z,lazy")
    plugin = built("plugin.c", "-shared -fPIC")
    recording = traced(program, "plt", "indirect", "dlopen", plugin,
                       from_entry=True).encode(data, timing="tsc")
    assert addresses(recording) == recording.addresses()
    assert_same_stacks_in(("leaf", "getppid", "add_one", "plugin_run", "_dl_fixup", "main"),
                          stacks(recording), recording.folded())
    calls = calls_in(recording)
    assert (calls["getppid@plt"], calls["getppid"], calls["plugin_run"]) == (4, 4, 1)


@pytest.mark.parametrize("flags", ["-fno-reorder-blocks-and-partition", ""])
def test_an_exception(traced, built, data, flags):
    program = built("throws.cc", flags + " -Wl,-z,now", "g++")
    recording = traced(program, from_entry=True, aslr=False).encode(data)
    found = {stack.replace(" [clone .cold]", "").replace(".cold", "").split(";main;")[-1]
             for stack in folded(recording) if stack.endswith(("cleans_up", "recovers"))}
    assert found == {"catcher;guarded;cleans_up", "catcher;recovers"}
    assert info(recording)["truncated_percent"] == 0


def test_32_bits(traced, built, data):
    steps = traced(built("flows.c", "-static", "i686-linux-gnu-gcc"), "signal", "fault", "next",
                   "longjmp")
    steps.cache_vdso()
    recording = steps.encode(data, interrupt_period=300)
    assert addresses(recording) == recording.addresses()
    assert_same_stacks_in(("leaf", "raises"), stacks(recording), recording.folded())


def test_a_stripped_program_keeps_the_shape_of_its_stacks(traced, built, data, tmp_path):
    program = shutil.copy(built("flows.c", "-static"), tmp_path / "flows")
    recording = traced(program, "tail", "longjmp", "signal").encode(data)
    whole = folded("--no-inline", recording)
    subprocess.run(["strip", program], check=True)
    stripped = folded("--no-inline", recording)
    assert ";main;" in "".join(whole) and ";main;" not in "".join(stripped)

    depths = [Counter(), Counter()]
    for found, by_depth in zip((whole, stripped), depths):
        for stack, weight in found.items():
            by_depth[stack.count(";")] += weight
    assert depths[0] == depths[1]


def test_missing_code_is_named_and_nothing_is_invented(traced, built, data, tmp_path):
    plugin = shutil.copy(built("plugin.c", "-shared -fPIC"), tmp_path / "plugin.so")
    program = shutil.copy(built("flows.c", "-Wl,-z,now"), tmp_path / "app")
    recording = traced(program, "dlopen", plugin, "recursion", from_entry=True).encode(
        data, psb_period=128, deferred_tips=True)
    (truth,) = recording.addresses().values()
    plugin.unlink()
    (found,) = addresses(recording).values()
    rest = iter(truth)
    assert all(address in rest for address in found) and len(truth) - 3000 < len(found) < len(truth)
    assert f"{plugin}: not found" in run("stats", recording).err

    shutil.copy(built("plain.c"), program)
    moved = tmp_path / "moved.data"
    moved.write_bytes(recording.path.read_bytes().replace(b"/lib/", b"/not/"))
    done = run("stats", moved, status=1)
    assert str(program) in done.err and "libc.so.6" in done.err and not done.out
    assert f"{program}: the file on disk has a different build ID" in run("stats", recording).err


def test_the_heat_map_and_the_working_set(pt_trace):
    own = [each for each in pt_trace if each.path != "[vdso]"]
    heat = json.loads(run("heatmap", "--format", "json", pt_trace).out)

    def working_set(instructions):
        touched = {each.address + byte for each in instructions for byte in range(each.length)}
        return {"hits": len(instructions), "bytes": len(touched),
                "instructions": len({each.address for each in instructions}),
                "cache_lines": len({address // 64 for address in touched}),
                "pages": len({address // 4096 for address in touched})}
    assert (heat["sampled"], heat["working_set"]) == (False, working_set(list(pt_trace)))
    assert heat["objects"][0] == {"object": own[0].path, **working_set(own)}
    assert {"function": "fibonacci", "object": own[0].path, **working_set(
        [each for each in own if pt_trace.name(each) == "fibonacci"])} in heat["functions"]

    for size in (64, 1000):
        rows = csv.DictReader(io.StringIO(
            run("heatmap", "--format", "csv", "--cell", size, pt_trace).out))
        found = {int(row["start"], 16): int(row["hits"]) for row in rows
                 if row["object"] != "[vdso]"}
        assert found == Counter(each.address // size * size for each in own)
