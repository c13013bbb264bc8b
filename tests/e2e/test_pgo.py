"""Profiles for Go's compiler, LLVM and BOLT."""
import collections
import re
import shutil
from pathlib import Path

import pytest

from support.branch_stacks import ANY_IN_USER, FIELDS, sampled
from support.elf import Image
from support.limits import MIB, within
from support.product import run, stats
from support.programs import output
from support.pt import BUSY
from support.writer import TEXT, Event, Recording, branch

ELSEWHERE = 0x1234000


def pgo(tool, *arguments, **more):
    return run("pgo", "--for", tool, *arguments, **more)


def counts(text):
    """The ranges and the branches of a profile for LLVM."""
    return [{(int(start, 16), int(end, 16)): int(count) for start, end, count in
             re.findall(rf"^(\w+){separator}(\w+):(\d+)$", text, re.M)}
            for separator in ("-", "->")]


@pytest.fixture
def small(built):
    return built("like_go.c", "-g -fno-omit-frame-pointer")


class Calls:
    """Branch stacks in which `work` is called from elsewhere, calls `leaf` and returns."""

    def __init__(self, program, branch_type=ANY_IN_USER, **how):
        self.recording = Recording([Event("cycles", 0, fields=FIELDS, branch_type=branch_type)])
        self.app = app = self.recording.start(100, "app", program, **how)
        self.work, self.leaf, self.after = app.start("work"), app.start("leaf"), app.inside("work")
        self.call, self.work_end, self.leaf_end = (
            next(address for address, mnemonic in app.instructions(name) if mnemonic == wanted)
            for name, wanted in (("work", "call"), ("work", "ret"), ("leaf", "ret")))
        for missed in (True, False, False):
            self.sample((ELSEWHERE, self.work), branch(self.call, self.leaf, missed=missed),
                        (self.leaf_end, self.after), (self.work_end, ELSEWHERE))

    def sample(self, *entries):
        """The entries are given oldest first."""
        self.recording.sample(100, ip=self.work, branches=entries[::-1])

    def write(self, name="perf.data"):
        return self.recording.write(Path(name))

    def addresses(self, base):
        return {name: f"{value - base:x}" for name, value in vars(self).items()
                if isinstance(value, int)}


@pytest.mark.parametrize("flags", ["", " -no-pie"])
def test_the_lines_for_llvm_and_bolt(built, flags):
    calls = Calls(built("like_go.c", "-g -fno-omit-frame-pointer" + flags))
    calls.sample((ELSEWHERE, calls.work), (calls.work_end, ELSEWHERE))  # this one lost the call
    page = next(calls.app.code_mappings())[0]
    outside = f"{(1 - page + calls.app.base) % 2**64:x}"
    assert pgo("llvm", calls.write()).out == """\
3
{leaf}-{leaf_end}:3
{work}-{call}:3
{after}-{work_end}:3
3
{outside}->{work}:4
{leaf_end}->{after}:3
{call}->{leaf}:3
""".format(outside=outside, **calls.addresses(page))
    assert pgo("bolt", calls.write()).out == """\
T {leaf_end} {after} {work_end} 3
T {call} {leaf} {leaf_end} 3
B {call} {leaf} 0 1
B {work_end} X:0 4 0
T X:0 {work} {call} 3
B X:0 {work} 1 0
""".format(**calls.addresses(calls.app.base))


@pytest.fixture
def flows(built):
    return built("flows.c", "-static")


def code_page(program):
    return next(Image(program).code_mappings())[0]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, BUSY | {"overflow": 2}], ids=["calm", "busy"])
def test_the_ranges_of_a_trace_have_each_instruction_as_often_as_it_ran(traced, flows, data,
                                                                        options):
    trace = traced(flows, "recursion", "signal", "longjmp", "threads").encode(data, **options)
    ran = collections.Counter(each.address for each in trace)
    covered, branches = collections.Counter(), collections.Counter()
    for line in pgo("bolt", data).out.splitlines():
        kind, source, target, end, count = line.split()
        if kind == "T":
            covered.update({address: int(count) for address in
                            range(int(target, 16), int(end, 16) + 1) if address in ran})
        if source != "X:0":
            branches[int(source, 16), int(target, 16)] += int(count if kind == "T" else end)
    assert covered == ran
    if not options:
        assert branches == collections.Counter((each.address, each.target.address)
                                               for each in trace if each.taken and each.target)


@pytest.mark.slow
def test_llvm_profgen_and_clang_take_it(traced, built, data):
    program = built("flows.c", "-g")
    trace = traced(program, "recursion", from_entry=True).encode(data)
    profgen = Path(output("llvm-config", "--bindir").strip()) / "llvm-profgen"
    pgo("llvm", data, "-o", "counts")
    output(profgen, "--binary", program, "--unsymbolized-profile", "counts", "--format", "text",
           "--output", "app.prof")
    entries = re.search(r"^fibonacci:\d+:(\d+)$", Path("app.prof").read_text(), re.M)[1]
    assert int(entries) == trace.calls()["fibonacci"]
    Path("app.c").write_text("int fibonacci(int n)\n{\n    return n;\n}\n")
    code = output("clang", "-O1", "-g", "-fprofile-sample-use=app.prof", "-S", "-emit-llvm",
                  "-o-", "app.c")
    assert re.search(r'"function_entry_count", i64 [1-9]', code)

    # Stacks that overlap by one entry have every range once, as the trace has.
    def own_ranges(path):
        start, size = Image(program).symbols["fibonacci"]
        return {pair: count for pair, count in counts(pgo("llvm", path).out)[0].items()
                if 0 <= pair[0] + code_page(program) - start < size}
    assert own_ranges(sampled(trace, Path("stacks.data"), period=15, depth=16)) == own_ranges(data)


def test_the_binary_is_the_busiest_program_or_the_one_named(small, built):
    other = built("like_go.c", "-g -fno-omit-frame-pointer -no-pie")
    calls = Calls(small)
    app = calls.recording.start(200, "other", other)
    calls.recording.sample(200, ip=app.start("leaf"), branches=[
        (app.start("leaf"), ELSEWHERE), (ELSEWHERE, app.start("leaf"))])
    done = pgo("bolt", calls.write())
    assert done.out == pgo("bolt", Calls(small).write("alone.data")).out
    assert f"the profile is for {small}; use --binary FILE" in done.err
    shutil.copy(other, "renamed")
    leaf = f"{app.start('leaf'):x}"
    assert pgo("bolt", "perf.data", "--binary", "renamed").out == (
        f"B {leaf} X:0 1 0\nT X:0 {leaf} {leaf} 1\n")
    done = pgo("bolt", "perf.data", "alone.data", "--binary", other)
    assert "alone.data is left out" in done.err and "perf.data is left out" not in done.err
    assert "not the build" in pgo("bolt", "alone.data", "--binary", other, status=1).err
    assert "no samples in" in pgo("bolt", "alone.data", "--binary", "renamed", status=1).err
    assert "not an ELF file" in pgo("bolt", "alone.data", "--binary", "perf.data", status=1).err


def test_a_binary_that_cannot_be_mapped_is_not_called_invalid(small):
    Path("large").write_bytes(Path(small).read_bytes() + bytes(64 * MIB))
    arguments = "bolt", Calls(small).write(), "--binary", "large"
    done = pgo(*arguments, preexec_fn=within(64), status=1)
    assert "large: the file could not be mapped into memory" in done.err and "ulimit -v" in done.err
    assert pgo(*arguments).out == pgo("bolt", "perf.data").out


def test_a_binary_that_has_moved_is_taken_from_the_option(small):
    moved = Calls(small, as_path="/gone/app", with_id=True).write("moved.data")
    assert "name it with --binary FILE" in pgo("llvm", moved, status=1).err
    expected = pgo("llvm", Calls(small).write()).out
    assert pgo("llvm", moved, "--binary", small).out == expected
    run("batch", "--to", "folded,pgo", "--for", "llvm", "--binary", small, "-d", "out", moved)
    assert next(Path("out").glob("*.pgo")).read_text() == expected


def test_filters_choose_branches(small):
    calls = Calls(small)
    assert pgo("bolt", calls.write(), "--ignore", "^leaf$").out == (
        "B {work_end} X:0 3 0\nT X:0 {work} {call} 3\n".format(**calls.addresses(calls.app.base)))


@pytest.mark.parametrize("tool", ["llvm", "bolt"])
def test_a_recording_without_all_branches_says_how_to_get_them(tool, simple, small):
    calls_only = Calls(small, branch_type=1 << 4 | 1 << 5).write()
    for recording in (simple, calls_only):
        error = pgo(tool, recording, status=1).err
        assert "`perf record -j any,u`" in error and "intel_pt//u" in error
    assert "only from perf.data" in pgo(tool, input=b"main 1\n", status=1).err


def go_recording(program, **event):
    recording = Recording([Event(**event)])
    recording.kernel()
    app = recording.start(100, "app", program)
    call = next(address for address, mnemonic in app.instructions("work") if mnemonic == "call")
    callers = [call, app.inside("main")]
    recording.sample(100, callers)
    recording.sample(100, callers, [TEXT + 16])
    recording.sample(100, [app.start("leaf"), callers[1]])  # frame pointers skip `work`
    recording.sample(100, kernel=[TEXT + 16])
    return recording.write(Path("perf.data"))


def test_go_gets_its_sample_types_and_the_lines_of_calls(small, pprof):
    pgo("go", go_recording(small), "-o", "default.pgo")
    raw = pprof("-raw", "default.pgo")
    assert "PeriodType: cpu nanoseconds\n" in raw and "\nsamples/count cpu/nanoseconds\n" in raw
    frames = {number: frame for number, *frame in
              re.findall(r"^ +(\d+): \w+ M=\d+ (\w+) \S*main.go:(\d+)\S* s=(\d+)", raw, re.M)}
    stacks = {tuple(" ".join(frames[number]) for number in numbers.split()): (samples, time)
              for samples, time, numbers in re.findall(r"^ +(\d+) +(\d+): ([\d ]+)$", raw, re.M)}
    assert stacks == {("work 23 20", "main 32 30"): ("2", "2000"),
                      ("leaf 12 10", "work 23 20", "main 32 30"): ("1", "1000")}


def test_go_can_have_a_pprof_profile_converted(small, pprof):
    run("pprof", go_recording(small), "-o", "saved.pb.gz")
    for options in ([], ["--binary", small]):
        pgo("go", "saved.pb.gz", *options, "-o", "default.pgo")
        assert re.search(r"^ +2 .* work$", pprof("-top", "-sample_index=samples", "default.pgo"),
                         re.M)


def test_a_batch_for_go_changes_no_other_output(small):
    recording = go_recording(small)
    run("batch", "--to", "pprof,pgo,stats", "--for", "go", "--by", "line", "-d", "out", recording)
    for name, command in (("pgo", ["pgo", "--for", "go"]), ("pb.gz", ["pprof"]),
                          ("stats.txt", ["stats", "--by", "line"])):
        assert next(Path("out").glob(f"*.{name}")).read_bytes() == run(*command, recording).stdout


def test_go_says_what_it_lacks(small, simple, nest):
    without_stacks = go_recording(small, fields="ip tid time period")
    assert "`perf record -g`" in pgo("go", without_stacks, status=1).err
    assert "no source lines" in pgo("go", simple, status=1).err
    recording = Recording()
    recording.sample(100, recording.start(100, "app", nest).stack("main", "outer"))
    assert "not a Go program" in pgo("go", recording.write(Path("c.data")), status=1).err
    assert "only perf.data and pprof" in pgo("go", input=b"main;work 1\n", status=1).err
    assert "--for go, --for llvm or --for bolt" in run("pgo", simple, status=2).err


def test_an_assembly_function_has_one_name_in_a_comparison():
    Path("old").write_text("runtime.futex 2\n")
    rows = stats("--base", "old", input=b"runtime.futex.abi0 3\n")["rows"]
    assert [(row["function"], row["base_self"], row["self"]) for row in rows] == [
        ("runtime.futex.abi0", 2, 3)]
