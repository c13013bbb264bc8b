"""--call-graph dwarf, recorded by the real perf here and by programs under qemu for elsewhere."""
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support.elf import Image
from support.perf import agreement, script_stacks
from support.product import counts, folded, gap_codes, parse_folded, run, share
from support.programs import need
from support.writer import Event, Recording

DWARF = "--call-graph dwarf -F 1000"
NO_FRAME_POINTERS = "-fomit-frame-pointer"
ONLY_DEBUG_FRAME = "-g -fno-asynchronous-unwind-tables -fno-unwind-tables"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_whole_stacks_agree_with_perf(record, built, compiler):
    program = built("nest.c", NO_FRAME_POINTERS, compiler)
    recording = record(DWARF, program, "leaf", "thread", "leaf", "leaf")
    ours = folded(recording, "--no-inline")
    assert agreement(ours, script_stacks(recording)) > 0.95
    assert share(ours, "nest;_start;", ";main;outer;middle;leaf") > 0.4
    # The aliases of clone3 differ between releases of glibc.
    in_thread = r"odd_name;\w*clone3?;start_thread;second_thread;outer;middle;leaf"
    assert sum(weight for stack, weight in ours.items()
               if re.fullmatch(in_thread, stack)) > 0.05 * sum(ours.values())


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-static -Wl,--no-eh-frame-hdr"), ("gcc", ONLY_DEBUG_FRAME), ("gcc", "-no-pie"),
    ("gcc", f"{ONLY_DEBUG_FRAME} -gz"), ("clang", "-fuse-ld=lld"), ("gcc", "-mstackrealign"),
    ("gcc", "-fno-asynchronous-unwind-tables -fno-omit-frame-pointer"),
    ("i686-linux-gnu-gcc", "-static")])
def test_every_source_of_rules(record, built, compiler, flags):
    program = built("nest.c", f"{NO_FRAME_POINTERS} {flags}", compiler)
    stacks = folded(record(DWARF, program, "leaf"), "--no-inline")
    assert share(stacks, "nest;_start;", ";main;outer;middle;leaf") > 0.85


@pytest.mark.parametrize("mode, frames", [
    ("signal", ";interrupted;__restore_rt;on_alarm;leaf"), ("vdso", ";reads_clock;clock_gettime"),
    ("plt", ";calls_library"), ("kernel", ";calls_kernel")])
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_through_signals_the_vdso_stubs_and_the_kernel(record, built, mode, frames, linker):
    program = built("nest.c", f"{NO_FRAME_POINTERS} -fuse-ld={linker}")
    stacks = folded(record(DWARF, program, mode), "--no-inline")
    assert share(stacks, "nest;_start;", ";main;outer;middle" + frames) > 0.7
    assert share(stacks, "[truncated]") < 0.1


@pytest.mark.parametrize("mode, frames",
                         [("signal", ";on_alarm;leaf"), ("kernel", ";calls_kernel")])
def test_a_32_bit_program_whose_vdso_is_not_to_be_had(record, built, mode, frames):
    program = built("nest.c", f"{NO_FRAME_POINTERS} -static", "i686-linux-gnu-gcc")
    assert share(folded(record(f"{DWARF} -N", program, mode)), "nest;_start;", frames) > 0.8


@pytest.mark.parametrize("mode, caller", [("kernel", ";calls_kernel;"), ("vdso", ";reads_clock;")])
def test_every_instruction_of_the_32_bit_vdso_has_its_true_callers(record, built, mode, caller):
    """In a prologue, or after a system call, ebp is not the vdso's own frame pointer."""
    program = built("nest.c", f"{NO_FRAME_POINTERS} -static", "i686-linux-gnu-gcc")
    stacks = folded(record("--call-graph dwarf -F 4000 -N", program, mode), "--no-inline")
    in_vdso = {stack: weight for stack, weight in stacks.items() if stack.endswith("[vdso]")}
    assert share(in_vdso, "nest;_start;", ";main;outer;middle" + caller) > 0.99


def test_a_child_after_its_exec(record, built):
    stacks = folded(record(DWARF, built("nest.c", NO_FRAME_POINTERS), "family"))
    assert share(stacks, "nest;_start;", ";main;outer;middle;leaf") > 0.15


def test_a_stack_copy_that_runs_out_is_marked_and_explained(record, built):
    recording = record(DWARF, built("nest.c", NO_FRAME_POINTERS), "deep")
    done = run("folded", recording, "--fail-if", "truncated>50%", status=4)
    assert share(parse_folded(done.out), "nest;[truncated];recurse;recurse") > 0.85
    assert "deeper than the part that perf copied" in done.err and "dwarf,65528" in done.err
    recording = record("--call-graph dwarf,65528 -F 500", built("nest.c", NO_FRAME_POINTERS),
                       "deep")
    assert share(folded(recording), ";main;outer;middle;deep;" + "recurse;" * 151 + "leaf") > 0.8


def test_a_missing_program_cuts_the_stack_instead_of_inventing_one(record, nest, tmp_path):
    recording = record(f"{DWARF} -N", shutil.copy(nest, tmp_path), "leaf")
    (tmp_path / "nest").unlink()
    assert share(folded(recording), "nest;[truncated];[nest]") > 0.85
    assert "not_found" in gap_codes(recording)


def test_the_system_call_in_clone_has_its_callers(record, nest):
    """glibc has no CFI there."""
    recording = record("--call-graph dwarf", nest, "thread", events="-e sched:sched_process_fork")
    assert share(folded(recording, "--no-inline"), "nest;_start;", ";main;", "pthread_create") == 1


def test_every_instruction_of_init_has_its_caller(plain):
    listing = subprocess.run([need("objdump"), "-d", "-j", ".init", plain], check=True,
                             capture_output=True, text=True).stdout
    instructions = re.findall(r"^ +(\w+):\t.*\t(\w+)", listing, re.MULTILINE)
    recording = Recording([Event(fields="ip tid time period regs stack", regs_mask=0x1ff)],
                          arch="x86_64")
    app = recording.start(100, "app", plain)
    bias, words = app.start("_init") - int(instructions[0][0], 16), [app.start("alpha") + 1]
    for address, operation in instructions:
        pc = bias + int(address, 16)
        recording.sample(100, ip=pc, regs=[0] * 7 + [0x7000, pc], abi=2,
                         stack=recording.words(words), stack_room=32)
        words = {"sub": [0, *words], "add": words[1:]}.get(operation, words)
    assert share(counts(input=recording.as_file()), ";alpha;_init") == 1


def test_samples_in_execve_are_no_reason_for_a_warning(record, nest):
    recording = record("--call-graph dwarf -c 1", nest, events="-e page-faults:k")
    assert "before_exec" in gap_codes(recording)
    assert "warning" not in run("folded", recording, "--focus", "execve").err


@pytest.mark.parametrize("flags, has_debug_advice", [("", True), ("-g", False)])
def test_debug_symbols_are_recommended_only_if_they_are_missing(built, flags, has_debug_advice):
    program = built("plain.c", f"-fno-asynchronous-unwind-tables {flags}")
    subprocess.run([need("objcopy"), "-R", ".debug_frame", program, "app"], check=True)
    recording = Recording([Event(fields="ip tid time period regs stack", regs_mask=0x1ff)],
                          arch="x86_64")
    pc = recording.start(100, "app", Path("app").resolve()).start("alpha")
    recording.sample(100, ip=pc, regs=[0] * 7 + [0x7000, pc], abi=2, stack=bytes(8), stack_room=16)
    said = run("folded", input=recording.as_file()).err
    assert "no unwind tables" in said and ("install its debug" in said) == has_debug_advice


MACHINES = {"aarch64": ("aarch64", 2**33 - 1, 33, 2), "i686": ("i386", 0x1ff, 9, 1)}


def snapshot(built, machine, flags, *arguments):
    program = built("snapshot.c", f"-static {flags}", f"{machine}-linux-gnu-gcc")
    dump = subprocess.run([need(f"qemu-{MACHINES[machine][0]}"), program, *arguments],
                          check=True, capture_output=True).stdout
    return program, list(struct.unpack("<33Q", dump[:264])), dump[264:]


def unwound(machine, program, registers, stack, tmp_path, **form):
    _, mask, count, abi = MACHINES[machine]
    event = Event(fields="ip tid time period regs stack", regs_mask=mask)
    recording = Recording([event], arch=machine, **form)
    recording.start(100, "app", program)
    # Where qemu keeps the signal trampoline that a kernel has in its vdso.
    recording.mmap(100, 0x1000000, 2**39 - 2**24, "[vdso]")
    recording.load(100, program)
    recording.sample(100, ip=registers[count - 1], regs=registers[:count], abi=abi, stack=stack,
                     stack_room=len(stack) + 8 - len(stack) % 8)
    (stack,) = counts(recording.write(tmp_path / "perf.data"), "--no-inline")
    return stack


@pytest.mark.parametrize("machine, flags", [
    ("i686", NO_FRAME_POINTERS), ("i686", ONLY_DEBUG_FRAME), ("aarch64", NO_FRAME_POINTERS),
    ("aarch64", ONLY_DEBUG_FRAME), ("aarch64", "-mbranch-protection=pac-ret+leaf")])
def test_other_architectures(built, tmp_path, machine, flags):
    stack = unwound(machine, *snapshot(built, machine, flags), tmp_path)
    assert stack.startswith("app;_start;") and stack.endswith(";main;outer;middle;leaf")


@pytest.mark.parametrize("machine", MACHINES)
def test_signal_frames_on_other_architectures(built, tmp_path, machine):
    stack = unwound(machine, *snapshot(built, machine, "", "signal"), tmp_path)
    assert stack.startswith("app;_start;") and stack.endswith(";on_signal;leaf")
    assert ";main;outer;middle;" in stack and "kill;" in stack


@pytest.mark.parametrize("address_bits", [48, 39])
def test_arm64_signatures_of_any_width(built, tmp_path, address_bits):
    program, registers, stack = snapshot(built, "aarch64", "")
    registers[30] |= 0x55 << address_bits
    assert unwound("aarch64", program, registers, stack, tmp_path).endswith(";outer;middle;leaf")


def test_an_arm64_leaf_gets_its_caller_from_the_link_register_only_if_it_is_there(
        built, tmp_path):
    program, registers, _ = snapshot(built, "aarch64", "")
    recording = Recording([Event(fields="ip tid time callchain regs", regs_mask=1 << 30)],
                          arch="aarch64")
    app = recording.start(100, "app", program)
    recording.sample(100, [registers[32], *app.stack("main", "outer")], regs=[registers[30]])
    recording.sample(100, [registers[30], *app.stack("main", "outer")],
                     regs=[app.start("leaf") + 4])
    assert counts(recording.write(tmp_path / "perf.data")) == {
        "app;main;outer;middle;leaf": 1, "app;main;outer;middle": 1}


def x86_recording(program, **event):
    recording = Recording([Event(fields="ip tid time regs stack", regs_mask=0x1c0, **event)])
    recording.start(100, "app", program)
    return recording, Image(program, 0x7f0000000000)


def test_generated_code_is_unwound_by_frame_pointer(plain, tmp_path):
    recording, app = x86_recording(plain)
    recording.mmap(100, 0x5000, 0x1000, "//anon")
    (tmp_path / "perf-100.map").write_text("5000 100 inner\n5100 100 outer\n")
    stack = [0, 0x9020, 0x5110, 0, 0, app.end("_start") - 1]
    recording.sample(100, ip=0x5010, regs=[0x9008, 0x9000, 0x5010], abi=2 | 4,
                     simd=[1, 2, 0, 0, 7, 7],
                     stack=recording.words(stack), stack_room=64)
    assert counts(recording.write(tmp_path / "perf.data")) == {"app;_start;outer;inner": 1}


def test_a_frame_pointer_that_points_at_itself_ends(plain, tmp_path):
    recording, _ = x86_recording(plain)
    recording.mmap(100, 0x5000, 0x1000, "//anon")
    recording.sample(100, ip=0x5010, regs=[0x9000, 0x9000, 0x5010],
                     stack=recording.words([0x9000, 0x5010] * 8))
    assert counts(recording.write(tmp_path / "perf.data")) == {"app;[truncated];[anon];[anon]": 1}


def test_an_architecture_that_cannot_be_unwound_says_so(plain, tmp_path):
    recording, app = x86_recording(plain)
    recording.arch = "riscv64"
    recording.sample(100, ip=app.start("alpha"), regs=[1, 2, 3], stack=bytes(64))
    done = run("folded", recording.write(tmp_path / "perf.data"))
    assert done.out == "app;[truncated];alpha 1000\n" and "can unwind only x86-64" in done.err
