"""-g on code that lacks frame pointers: callers are put back, and what ends early is marked."""
import os
import platform
import shutil
import subprocess

import pytest

from support.perf import agreement, script_stacks
from support.product import TESTS, counts, folded, gap_codes, info, parse_folded, run, share
from support.programs import need
from support.writer import IN_KERNEL, IN_USER, TEXT, Event, Recording

WITH, WITHOUT = "-g -fno-omit-frame-pointer", "-g -fomit-frame-pointer"
MACHINES = {"x86_64": "gcc", "i686": "i686-linux-gnu-gcc", "aarch64": "aarch64-linux-gnu-gcc"}


@pytest.fixture
def frames(built):
    return built("frames.c", WITH)


def within(stacks, part):
    return {stack: weight for stack, weight in stacks.items() if part in stack}


@pytest.mark.parametrize("mode, expected", [
    ("direct", ";main;direct;leaf"), ("pointer", ";main;by_pointer;[skipped];leaf"),
    ("beyond", ";main;beyond;go_between;direct;leaf"), ("copies", ";main;copies;"),
    ("signal", ";__restore_rt;[skipped];leaf"), ("remap", ";main;remaps;direct;leaf")])
def test_a_skipped_caller_is_put_back(record, frames, mode, expected):
    recording = record("-g", frames, mode)
    assert share(folded(recording), expected) > 0.8
    assert info(recording)["unnamed_percent"] < 10


def test_the_callers_are_those_that_dwarf_unwinding_finds(record, frames):
    def from_main(stacks):
        return max(stacks, key=stacks.get).partition(";main;")[2]
    assert from_main(folded(record("-g", frames, "beyond"))) == \
        from_main(folded(record("--call-graph dwarf -F 1000", frames, "beyond"))) != ""


def test_no_infer_gives_what_perf_gives(record, built, frames):
    for recording in (record("-g", frames, "beyond"),
                      record("-g", built("frames.c", WITHOUT), "beyond", name="without.data")):
        ours = folded(recording, "--no-inline", "--no-infer")
        assert agreement(ours, script_stacks(recording)) > 0.95
        assert share(ours, "[truncated];leaf") == share(ours, "[skipped]") == 0
    assert share(folded(recording, "--no-inline"), "[truncated];leaf") > 0


def test_a_program_without_frame_pointers_is_truncated_until_a_remedy_is_followed(record, built):
    program = built("nest.c", WITHOUT)
    done = run("folded", record("-g", program, "leaf"), "--fail-if", "truncated>50%", status=4)
    assert share(parse_folded(done.out), "nest;[truncated];leaf") > 0.8
    assert f"{program}: has functions without frame pointers; record with" in done.err
    for remedied in (record("--call-graph dwarf -F 1000", program, "leaf", name="dwarf.data"),
                     record("-g", built("nest.c", WITH), "leaf", name="rebuilt.data")):
        assert share(within(folded(remedied), ";leaf"), ";main;outer;middle;leaf") > 0.99


@pytest.mark.parametrize("has_symbols", [True, False])
def test_only_start_up_frames_may_be_missing(record, built, tmp_path, has_symbols):
    program = built("starts.cc", WITH, "g++")
    recording, options = record("-g --buildid-mmap -N", program), []
    if not has_symbols:
        libraries = subprocess.run(["ldd", program], capture_output=True, text=True).stdout.split()
        for path in (os.path.realpath(word) for word in (program, *libraries)):
            if os.path.isfile(path):
                os.makedirs(f"root{os.path.dirname(path)}", exist_ok=True)
                shutil.copy(path, f"root{path}")
        options = ["--symfs", "root"]
    stacks = folded(recording, *options)
    for whole in (";main;spin", ";in_pthread;spin", ";in_std_thread;spin"):
        assert share(within(stacks, whole), "[truncated]") == 0
        assert share(within(stacks, whole), "[unknown]") == 0
    # A libc with frame pointers leads back to main, or to exit.
    for stack in (*within(stacks, ";in_qsort;spin"), *within(stacks, ";in_exit;spin")):
        assert "[truncated]" in stack or ";main;" in stack or ";exit;" in stack
    assert within(stacks, ";in_qsort;spin") and within(stacks, ";in_exit;spin")


def written(built, arch, **event):
    program = built("frames.c", f"{WITH} -static", MACHINES[arch])
    recording = Recording([Event(**event)], arch=arch)
    return recording, recording.start(100, "app", program, with_id=True)


@pytest.mark.parametrize("arch", MACHINES)
def test_each_architecture(built, data, arch):
    recording, app = written(built, arch)
    leaf = app.instructions("leaf")[1][0] if arch == "aarch64" else app.start("leaf")
    to_direct = app.returns("has_buffer")[-1]
    recording.sample(100, [leaf, to_direct, app.inside("main")])
    recording.sample(100, [leaf, app.returns("by_pointer")[-1], app.inside("main")])
    recording.kernel()
    recording.sample(100, [leaf, to_direct, app.inside("main")], [TEXT + 8])
    recording.sample(100, [leaf])
    recording.sample(100, [leaf, 0x1234, to_direct])
    recording.sample(100, [leaf, app.start("direct") + 8 * (arch == "aarch64"), to_direct])
    assert counts(recording.write(data), "--no-inline") == {
        "app;main;has_buffer;direct;leaf": 1, "app;main;by_pointer;[skipped];leaf": 1,
        "app;main;has_buffer;direct;leaf;[kernel.kallsyms]": 1, "app;[truncated];leaf": 3}


def test_a_call_through_the_plt_is_indirect(built, data):
    recording = Recording(arch=platform.machine())
    app = recording.start(100, "app", built("frames.c", WITH), with_id=True)
    recording.sample(100, [app.start("leaf"), app.inside("raises"), app.inside("main")])
    assert counts(recording.write(data)) == {"app;main;raises;[skipped];leaf": 1}


def test_every_output_has_the_repaired_stacks(built, data, tmp_path, pprof):
    recording, app = written(built, "x86_64")
    recording.sample(100, [app.start("leaf"), app.returns("by_pointer")[-1], app.inside("main")])
    run("pprof", recording.write(data), "-o", "out.pb.gz")
    assert "[skipped]" in pprof("-traces", "out.pb.gz")
    for path in (data, "out.pb.gz"):
        assert counts(path) == {"app;main;by_pointer;[skipped];leaf": 1}
        assert gap_codes(path) == set()
    assert "[skipped]" in run("flamegraph", data, "--flamechart").out
    for granularity in ("address", "object"):
        assert ";[skipped];" in run("folded", data, "--granularity", granularity).out


@pytest.mark.parametrize("release", ["6.11.0", "6.12.0"])
def test_the_kernel_may_give_a_uprobe_its_caller(built, data, release):
    recording, app = written(built, "x86_64", name="probe_app:direct", type=2, config=7)
    recording.release = release
    recording.sample(100, [app.start("direct"), *app.stack("main", "by_pointer")])
    skipped = "[skipped];" if release == "6.11.0" else ""
    assert counts(recording.write(data)) == {f"app;main;by_pointer;{skipped}direct": 1}


def test_go_keeps_its_roots(record, tmp_path):
    subprocess.run([need("go"), "build", "-o", "app", TESTS / "programs/profiled.go"], check=True)
    stacks = within(folded(record("-g", "./app"), "--no-inline"), ";main.")
    assert share(stacks, "runtime.goexit", ";main.main") > 0.95
    assert share(stacks, "[truncated]") == 0


@pytest.mark.parametrize("mode, cause", [("buffer", "a page that was not in memory"),
                                         ("signal", "ran on an alternate stack (sigaltstack)")])
def test_where_dwarf_unwinding_stops_frame_pointers_go_on(record, frames, mode, cause):
    done = run("folded", record("--call-graph dwarf -F 1000", frames, mode))
    assert cause in done.err and "record with -g" in done.err
    done = run("folded", record("-g", frames, mode))
    assert cause not in done.err and share(parse_folded(done.out), ";main;", ";leaf") > 0.8


def test_a_depth_that_the_user_chose_is_not_blamed_on_the_kernel(record, nest):
    done = run("folded", record("--call-graph fp,2", nest, "leaf"))
    assert "--call-graph fp,DEPTH" in done.err and "sysctl" not in done.err
    assert "depth_limit" not in gap_codes(record("--call-graph fp", nest, "leaf"))


PPC64 = """
volatile int sink;
__attribute__((noinline)) void leaf(void) { sink = 1; }
__attribute__((noinline)) void middle(void) { leaf(); sink = 2; }
__attribute__((noinline)) void outer(void) { middle(); sink = 3; }
void _start(void) { outer(); sink = 4; }
"""


@pytest.mark.parametrize("options", [[], ["--no-infer"]])
def test_ppc64_chains_lose_their_zeros_and_stale_link_registers(tmp_path, data, options):
    subprocess.run([need("clang"), "--target=powerpc64le-linux-gnu", "-O1", "-nostdlib", "-static",
                    "-fuse-ld=lld", "-funwind-tables", "-xc", "-", "-o", "app"],
                   input=PPC64, text=True, check=True)
    recording = Recording(arch="ppc64le")
    app = recording.start(100, "app", tmp_path / "app", with_id=True)
    in_middle, in_outer, in_start = (app.inside(name) for name in ("middle", "outer", "_start"))
    # After the sampled address come the link register, and the slot where it may have been saved.
    recording.sample(100, [app.start("leaf"), in_middle, in_outer, in_start, 0])
    recording.sample(100, [in_middle, in_middle, in_outer, in_start, 0])
    recording.sample(100, [in_middle - 4, in_outer, in_outer, in_start, 0])
    recording.kernel()
    recording.sample(100, ip=TEXT + 0x10, mode=1, chain=[
        IN_KERNEL, TEXT + 0x10, TEXT + 0x110, 0, IN_USER, in_middle, in_middle, in_outer, in_start])
    recording.sample(100, ip=TEXT + 0x10, mode=1,
                     chain=[IN_KERNEL, TEXT + 0x10, TEXT + 8, TEXT + 0x110])
    (tmp_path / "kallsyms").write_text(
        f"{TEXT:x} T _text\n{TEXT:x} T inner\n{TEXT + 0x100:x} T entry\n")
    assert counts(recording.write(data), "--kallsyms", "kallsyms", *options) == {
        "app;_start;outer;middle;leaf": 1, "app;_start;outer;middle": 2,
        "app;_start;outer;middle;entry;inner": 1, "app;entry;inner": 1}
