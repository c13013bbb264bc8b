"""Lays out a folder for each fuzz target: its seeds, and the sound files that go with them.

    PYTHONPATH=tests python3 tests/fuzz/seeds.py FOLDER
"""
import gzip
import lzma
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from support import specimens
from support.elf import Image
from support.product import TESTS
from support.protobuf import message
from support.pt_packets import Packets
from support.pt_writer import TraceRecording
from support.tracepoints import FORMATS, Traced
from support.writer import (COMPRESSED, COMPRESSED2, EXIT, FORK, KERNEL, READ, TEXT, THROTTLE,
                            UNTHROTTLE, Event, Recording, branch)

# files.c knows these too.
NEXT_FILE = b"--next file--"
TRACE_HOLE = b"--the trace goes here--".ljust(1024, b"\0")
PID = specimens.PID

Seeds = Iterator[bytes]


def of_a_tracepoint() -> Recording:
    recording = Recording([Event("", type=2, config=42)])
    form = b"name: sched_switch\nID: 42\n"
    recording.more_features[1] = (
        b"\x17\x08\x44tracing0.6\0" + struct.pack("<BBI", 0, 8, 4096) + b"header_page\0" + bytes(8)
        + b"header_event\0" + bytes(8) + struct.pack("<II6sIQ", 0, 1, b"sched", 1, len(form))
        + form)
    recording.sample(PID, [1])
    return recording


def without_whole_chains(program: Path) -> Recording:
    """Callers come from calls and returns for one event, and a link register for the other."""
    recording = Recording([
        Event(fields="identifier ip tid branches", branch_type=specimens.CALLS_AND_RETURNS),
        Event(fields="identifier ip tid callchain regs", regs_mask=1 << 30)], arch="aarch64")
    app = recording.start(PID, "app", program, as_path="/wordcount")
    recording.mmap(PID, 2**40, 0x2000, "[vdso]")
    recording.sample(PID, app.stack("merge"),
                     branches=[branch(app.start("main") + 40, app.start("merge"), kind=4)])
    recording.sample(PID, [2**40 + 9, *app.stack("main")], regs=app.stack("merge"), event=1)
    return recording


def multiplexed() -> Recording:
    """A thread's counters on two CPUs, which are throttled and have a final read."""
    recording = Recording([
        Event("cycles", 0, fields="identifier ip tid time read", read_format=15, more_ids=(600,)),
        Event("instructions", 0, 1, read_format=7)])
    recording.id_index((500, 0, PID), (600, 1, PID))
    for step in range(1, 5):
        recording.sample(PID, [1],
                         read=[1, 40 * step, 10 * step, 1000 * step, 500 + step % 2 * 100])
    recording.sample(PID, [1], event=1)
    for kind in (THROTTLE, UNTHROTTLE):
        recording.side_band(kind, recording.words([recording.now, 500, 500]))
    recording.side_band(READ, recording.pack("ii4Q", PID, PID, 1, 100, 50, 501), event=1)
    return recording


def with_a_corrupt_part(program: Path) -> Recording:
    """Mappings that ASLR has placed, an exec and a fork, on both sides of it."""
    recording = Recording()
    for _ in range(2):
        app = recording.start(PID, "app", program, as_path="/wordcount", base=0x5612a4c00000)
        recording.mmap(PID, 0x7f3c81200000, 0x2000, "[vdso]")
        recording.fork(PID + 1, PID)
        recording.records.append(bytes(100))
        for pid in (PID, PID + 1, PID):
            recording.sample(pid, app.stack("main", "merge"), [TEXT])
        recording.round()
    return recording


def through_the_kernel(home: Path) -> Packets:
    """From one thread to another, and back."""
    at, entry = Image(home / "root/paths").start, Image(home / "vmlinux").start("entry")
    return (Packets().sync(at("_start"), 10**9 + 10_000).fup(at("inner")).tip(entry).tnt("TT")
            .tip(at("dispatch_back")).tnt("N").tip(entry).fup(entry + 5).pgd().pge(entry + 5)
            .tnt("TT").tip(at("inner")).tnt("N").fup(at("inner_end")).pgd())


def of_several_buffers(home: Path) -> Recording:
    """With a fork, an exec, and a kernel that is patched."""
    recording = TraceRecording(timing="tsc", with_kernel=True)
    kernel, packets = Image(home / "vmlinux"), through_the_kernel(home)
    recording.kernel(kernel.start("_text"))
    recording.start(PID, "app", home / "root/paths", as_path="/paths")
    for old, new in ((b"\x0f\x1f\x44\0\0", b"\x90" * 5), (b"\x90", b"\xcc")):
        recording.text_poke(kernel.start("entry"), old, new, pid=PID, tid=PID)
    recording.trace(packets, PID)
    recording.fork(PID + 1, PID, time=10**9 + 10_001)
    recording.start(PID + 1, "other", home / "root/wordcount", as_path="/wordcount")
    recording.trace(packets, PID + 1)
    return recording


def perfdata(home: Path) -> Seeds:
    program = home / "root/wordcount"
    for make in (specimens.sampled, specimens.with_stack_copies, specimens.with_branches,
                 specimens.of_a_group):
        yield make(program, "/wordcount").as_file()
        yield make(program, "/wordcount", endian=">").as_pipe()
    for form in specimens.TRACE_FORMS:
        yield specimens.traced(home / "root/paths", "/paths", **form).as_file()
    yield specimens.traced(home / "root/paths", "/paths").as_pipe()
    for recording in (of_a_tracepoint(), without_whole_chains(program), of_several_buffers(home)):
        yield recording.as_file()

    yield multiplexed().as_file()
    yield multiplexed().as_pipe(events_last=True)
    yield with_a_corrupt_part(program).as_file()
    yield with_a_corrupt_part(program).as_pipe(compress=COMPRESSED, piece=100, checksum=False)

    recording = specimens.sampled(program, "/wordcount")
    yield recording.as_file(compress=COMPRESSED)
    yield recording.as_pipe(compress=COMPRESSED2, piece=100)
    yield recording.as_file(finished=False)
    yield gzip.compress(recording.as_file(), 0, mtime=0)
    yield lzma.compress(recording.as_pipe(), check=lzma.CHECK_NONE, preset=0)
    yield subprocess.run(["zstd", "--no-check"], input=recording.as_pipe(), capture_output=True,
                         check=True).stdout
    records, recording.records = recording.records, []
    recording.more_features[24] = recording.words([1])  # it is a directory
    yield NEXT_FILE.join([recording.as_file(), b"".join(records[::2]), b"".join(records[1::2])])


def pt_packets(home: Path) -> Seeds:
    yield from map(bytes, specimens.traces(home / "root/paths", 10**9))
    yield bytes(Packets().sync(1, 2, 32).stop().tnt("TN" * 30, long=True).vmcs(1 << 20).mnt(3)
                .ptw(4, 4).mwait(5).pwre(6).pwrx(1, 2).bbp(1, 4).bip(2, 3).bep().evd(1, 2)
                .trig(1, 2).cyc(2**40).tip(2**63).tip(2**63 + 2**40).tip(TEXT).pad(3))


def pt_flow(home: Path) -> Seeds:
    for number, form in enumerate(specimens.TRACE_FORMS):
        recording = specimens.traced(home / "root/paths", "/paths", TRACE_HOLE, **form)
        recording.write(home / f"form{number}.data")
    traces = [bytes(each) for each in specimens.traces(home / "root/paths", 10**9 + 10_000)]
    traces.append(bytes(through_the_kernel(home)))
    for trace in [*traces, b"".join(traces)]:
        yield from (trace + bytes(size) for size in range(len(specimens.TRACE_FORMS)))


def unwind(_: Path) -> Seeds:
    def expression(*operations: tuple[int, int]) -> bytes:
        return bytes([len(operations)]) + b"".join(
            struct.pack("<BQB", code, operand, 0) for code, operand in operations)

    base, breg0, deref = 0x7000, 0x70, 0x06
    for arch, (count, word, sp, pc) in enumerate([(24, "Q", 7, 16), (16, "I", 4, 8),
                                                  (33, "Q", 31, 30)]):
        head = struct.pack(f"<BBQ{count}Q", arch, 1, 2**count - 1, *[base] * count)
        rules = b""
        for kind, cfa, saved in [(0, [], []), (1, [], []), (2, [], []),
                                 (0, [(breg0 + sp, 16)], [(breg0 + sp, 0), (deref, 0)])]:
            rules += struct.pack("<5Bq", kind, 8, 0, pc, sp, 16) + expression(*cfa)
            rules += struct.pack("<BBi", 1, pc, -8) + expression(*saved)
        yield head + rules + struct.pack(f"<64{word}", *(base + 16 + 9 * n for n in range(64)))


def elf_files(home: Path) -> Seeds:
    """They all have the same build ID."""
    program = home / "root/wordcount"
    yield program.read_bytes()
    yield subprocess.run(["llvm-objcopy", "--compress-debug-sections=zlib", program, "-"],
                         capture_output=True, check=True).stdout
    for compiler, source, flags in [("gcc", "nest.c", "-gdwarf-4"), ("clang", "plain.c", "-g"),
                                    ("clang", "local_names.cc", "-g")]:
        subprocess.run([compiler, "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", flags, "-w",
                        f"-Wl,--build-id=0x{Image(program).build_id.hex()}",
                        TESTS / "programs" / source, "-o", home / "root/program"], check=True)
        yield (home / "root/program").read_bytes()


def elf(home: Path) -> Seeds:
    """The samples start no instructions, so without its build ID a file is checked and rejected."""
    program = home / "root/wordcount"
    for name, with_id in ("program.data", True), ("without_id.data", False):
        recording = specimens.with_stack_copies(program, "/program", with_id=with_id)
        for offset in range(0x1000, 0x1400, 0x28):
            ip = 0x400000 + offset
            recording.sample(PID, ip=ip, regs=[0x9000, 0x9000, ip], stack=recording.words([ip] * 4))
        recording.write(home / name)
    choices = 7 * 3  # The size chooses the command and the recording. The first has source lines.
    for file in elf_files(home):
        (home / "root/program").write_bytes(file)
        stacks = subprocess.run([home.parent.parent / "perfconv", "folded", "--srcline", "--symfs",
                                 "root", "program.data"], cwd=home, capture_output=True,
                                check=True).stdout
        assert re.search(rb"\.cc?:\d", stacks), "this seed does not lead to its DWARF"
        yield file + bytes(-len(file) % choices)
    yield program.read_bytes() + bytes((2 - program.stat().st_size) % choices)
    yield subprocess.run(["llvm-objcopy", "--strip-debug", program, "-"], capture_output=True,
                         check=True).stdout


def with_generated_code(recording: Recording, dump: bool) -> Recording:
    recording.comm(PID, "vm")
    recording.mmap(PID, specimens.JIT, 0x10000, "//anon")
    if dump:
        recording.mmap(PID, 0x1000, 0x1000, f"/jit-{PID}.dump")
    if isinstance(recording, TraceRecording):
        for _ in range(2):
            recording.trace(Packets().sync(specimens.JIT, recording.tick(None)).tnt("TTN").pgd(),
                            PID)
    else:
        for offset in (1, 0x81, 0x101, 0xffff):
            ip, caller = specimens.JIT + offset, specimens.JIT + 9
            recording.sample(PID, [ip, caller], regs=[0, 0x7000, ip],
                             stack=recording.words([caller] * 4))
    return recording


def jitdump(home: Path) -> Seeds:
    timed = Recording([Event(flags="sample_id_all use_clockid", clock=1)])
    with_generated_code(timed, True).write(home / "timed.data")
    unwound = Recording([Event(fields="ip tid time regs stack", regs_mask=0x1c0)])
    with_generated_code(unwound, True).write(home / "untimed.data")
    with_generated_code(TraceRecording(timing="tsc"), True).write(home / "traced.data")
    for endian in "<>":
        for cpu_time in (False, True):
            yield from (specimens.jitdump(endian, cpu_time) + bytes(size) for size in range(3))


def perf_map(home: Path) -> Seeds:
    with_generated_code(Recording(), False).write(home / "mapped.data")
    yield specimens.PERF_MAP
    yield b"\xef\xbb\xbf" + specimens.PERF_MAP.replace(b"\n", b"\r\n")
    yield specimens.PERF_MAP.decode().encode("utf-16")


def kallsyms(home: Path) -> Seeds:
    recording = Recording()
    recording.kernel()
    recording.mmap(-1, specimens.MODULE, 0x4000, "/lib/modules/some-fs.ko", mode=KERNEL)
    for offset in (0x10, 0x110, 0x210, 0x1000):
        recording.sample(0, kernel=[specimens.MODULE + offset, TEXT + offset])
    recording.write(home / "kernel.data")
    yield specimens.KALLSYMS
    yield specimens.KALLSYMS.decode().encode("utf-16")
    yield (TESTS / "fixtures/demo/kallsyms").read_bytes()


def folded(_: Path) -> Seeds:
    yield specimens.FOLDED
    yield specimens.FOLDED.decode().encode("utf-16")
    yield gzip.compress(specimens.FOLDED, 0, mtime=0)
    yield b"\xef\xbb\xbf# a comment\r\n\r\na;b 1.5 2e3\r\na;c 0 9223372036854775807\r\n"
    names = (b"JS:* /1/a.js:1:2;JS:^ /2/a.js:3:2;py::f:/a/b.py;A$$Lambda$1/0x7f0000.f;f@@V_1;"
             b"f.isra.0;[skipped];[perf-1.map];f()[Tier1];f::h0123456789abcdef 40\n")
    for padding in range(16):  # The size chooses the command, and only one compares names.
        yield names + b"\n" * padding
    yield b" 12\na;[skipped];b 0.5\n"
    yield b"heap profile: 1: 64 [ 1: 64] @ heapprofile\n1: 64 [ 1: 64] @ 0x1100 0x1200\n"


def pprof(home: Path) -> Seeds:
    for make in (specimens.sampled, specimens.of_a_group):
        recording = make(home / "root/wordcount", "/wordcount").as_file()
        for options in (["--symfs", "root", "--cpu-label"], ["--symfs", "directory"]):
            packed = subprocess.run([home.parent.parent / "perfconv", "pprof", "--kallsyms",
                                     "kallsyms", *options], input=recording, cwd=home,
                                    capture_output=True, check=True).stdout
            yield gzip.decompress(packed)
    yield packed
    names = [b"", b"main", b"malloc", rb"(?i)[a-z]{2,6}|tc_\w+", b"main"]
    yield message((1, message((1, 1))), (2, message((1, 2), (1, 1), (2, 5))),
                  *((4, message((1, each), (4, message((1, each))))) for each in (1, 2)),
                  *((5, message((1, each), (2, each))) for each in (1, 2)),
                  *((6, name) for name in names), (7, 3), (8, 4))
    yield struct.pack("<8Q", 0, 3, 0, 10000, 0, 0, 1, 0)  # gperftools' CPU format


def hpctoolkit(_: Path) -> Seeds:
    yield from specimens.experiments()


def perf_script(_: Path) -> Seeds:
    def frame(address: int, text: str) -> str:
        return f"\t{address:16x} {text}\n"

    stack = (frame(TEXT, "schedule+0x5c ([kernel.kallsyms])")
             + frame(TEXT + 9, "[unknown] (/lib/modules/some-fs.ko.xz)")
             + frame(0x11d4, "inner+0x24 (inlined)") + frame(0x11d4, "_ZN1a4workEv (/a (deleted))")
             + frame(0x7f10, "JS:* f (/tmp/perf-7.map)") + frame(0x10a1, "main(int) (/a)") + "\n")
    usual = ("# ========\n# captured on : now\n# nrcpus online : 2\n# cmdline : perf\nrecord\n#\n"
             f"pool 1 w     7/8     [001]    10.000001:     250000 cpu-clock:u: \n{stack}"
             f"app     7 [000]    10.500000: sched:sched_switch: prev_pid=7 ==> 0\n{stack}"
             "app     7 [000]    10.600000: PERF_RECORD_LOST lost 3\n"
             f"app     7/7     U     2000-01-01 00:00:00.000000    11.000000001: \n{stack}"
             f"app     7 18446744069.414584:       5000 offcpu-time: \n{stack}")
    commands = 29  # The size chooses the command.
    yield from ((usual + "\n" * padding).encode() for padding in range(commands))
    yield usual.replace("\n", "\r\n").encode("utf-16")
    yield gzip.compress(usual.encode(), 0, mtime=0)[:-40]
    yield ("tmux: a 1 \n" + frame(0x11d4, "inner") + "  a.c:4 (inlined)\n" + frame(0x11d4, "work")
           + "  a[11d4]\n ABI:2    AX:0x1 \n|4        x++;\n").encode() * 2
    yield (f"{'dd':>16}     7          1 page-faults: {0x7ff0:16x} [unknown] ([stack]) {0x11d4:16x}"
           f" work+0x1 (/a){0x1000:16x} 4K\n  a.c:4 insn: 90\n").encode() * 2


def with_waits_and_calls(program: Path, switch_events: bool) -> Recording:
    traced = Traced(program, "cpu-clock", "context-switches", *FORMATS,
                    switch_events=switch_events)
    traced.thread(PID, "app")
    traced.task(FORK, 0, PID + 1, PID)
    for start in (0, 20):
        traced.sample("cpu-clock", start + 1, PID)
        traced.sample("raw_syscalls:sys_enter", start + 2, PID, "main", 0, bytes(range(16)))
        traced.sample("lock:contention_begin", start + 3, PID, "main", TEXT)
        traced.sched_switch(start + 4, PID, "main;merge", 1, PID + 1)
        traced.switch(start + 4, PID, 1 << 13)
        traced.waking(start + 5, PID + 1, "main", PID)
        traced.sched_switch(start + 6, PID + 1, "main", 0, PID)
        traced.switch(start + 6, PID)
        traced.sample("lock:contention_end", start + 7, PID, "main", TEXT, 0)
        traced.sample("raw_syscalls:sys_exit", start + 8, PID, "main", 0, -4)
        traced.sample("probe_app:f", start + 9, PID, "main", 1)
        traced.sample("demo:request", start + 10, PID, "main", 9, -3, b"read", TEXT,
                      3 << 16 | 43, 7, b"abc", tail=b"/a\0")
        traced.sample("probe_app:f__return", start + 11, PID, "main", 1)
        traced.recording.round()
        traced.lost(start + 12)
    traced.task(EXIT, 40, PID + 1, PID)
    return traced.recording


def tracepoints(home: Path) -> Seeds:
    commands = 11  # The size chooses the command.
    for switch_events in (False, True):
        recording = with_waits_and_calls(home / "root/wordcount", switch_events)
        yield from (recording.as_file() + bytes(size) for size in range(commands))
        yield recording.as_pipe()


def categories(_: Path) -> Seeds:
    built_in = (TESTS.parent / "parser/categories.txt").read_bytes()
    yield from (built_in + b"\n" * size for size in range(2))
    yield from (b"[memory]\n^main$ # why\n@kernel\n[b]\nwork\n" + b"\n" * size for size in range(4))
    yield "[memory]\r\nalloc\r\n".encode("utf-16")


TARGETS: list[Callable[[Path], Seeds]] = [
    perfdata, pt_packets, pt_flow, unwind, elf, jitdump, perf_map, kallsyms, folded, pprof,
    hpctoolkit, perf_script, tracepoints, categories]


def lay_out(home: Path, target: Callable[[Path], Seeds]) -> None:
    """What earlier runs found, in `corpus` and `findings`, is kept."""
    shutil.rmtree(home / "seeds", ignore_errors=True)
    for folder in ("seeds", "corpus", "findings", "directory", "root/tmp"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(TESTS / "fixtures/demo/wordcount", home / "root")
    shutil.copy(home.parent / "paths", home / "root")
    shutil.copy(home.parent / "vmlinux", home)
    (home / "kallsyms").write_bytes(specimens.KALLSYMS)
    (home / "other.folded").write_bytes(specimens.FOLDED)
    for number, seed in enumerate(target(home)):
        (home / "seeds" / str(number)).write_bytes(seed)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, flags in (("paths", []), ("vmlinux", [f"-Wl,-Ttext={TEXT:#x}"])):
        subprocess.run(["clang", "--target=x86_64-linux-gnu", "-fuse-ld=lld", "-nostdlib",
                        "-static", *flags, TESTS / "programs/paths.S", "-o", folder / name],
                       check=True)
    for target in TARGETS:
        lay_out(folder / target.__name__, target)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
