"""Small sound inputs that between them use most of each format, for tests that then spoil them.

`program` is fixtures/demo/wordcount and `paths` is programs/paths.S, each recorded as `as_path`.
"""

from . import hpctoolkit, writer
from .elf import Image
from .jitdump import DEBUG_INFO, V8_PADDING, Jitdump, eh_frame
from .pt_packets import Packets
from .pt_writer import TraceRecording
from .writer import TEXT, USUAL_FIELDS, Event, Recording, branch

PID, JIT, MODULE = 7, 0x50000, 0xffffffffc0000000
CALLS_AND_RETURNS, CALL_STACK = 1 << 4 | 1 << 5, 1 << 11

FOLDED = (b"app;main;work;malloc 30\napp;main;work;work;memcpy_[i] 12\napp;main;do_exit_[k] 7\n"
          b"vm-12/13;java/lang/String.<init>_[j];[unknown] 1\n"
          b"app;[truncated];std::map<a, b>::at 2\n")
PERF_MAP = b"50000 100 LazyCompile:*f (a; b)\n0x50080 0x100 _ZN1a1bEv\n50100 20 Lx/Y;::z\n"
KALLSYMS = (f"{TEXT:x} T _text\n{TEXT + 0x100:x} t schedule\n{TEXT + 0x100:x} W alias\n"
            f"{TEXT + 0x200:x} D data\n{TEXT + 0x100000:x} T _etext\n"
            f"{MODULE:x} t mount\t[some_fs]\n{MODULE + 0x100:x} T read\t[some_fs]\n").encode()

TRACE_FORMS = [{}, {"timing": "cyc", "per_cpu": True, "cpu_wide": True, "with_kernel": True},
               {"timing": "mtc", "per_cpu": True, "return_compression": False},
               {"timing": "tsc", "snapshot": True}, {"timing": "tsc", "sampled": True}]


def sampled(program, as_path=None, **form):
    """Two events, with call chains through a program and the kernel, and much that is side-band."""
    recording = Recording([Event(flags="sample_id_all defer_callchain"),
                           Event("faults", config=2, fields=USUAL_FIELDS + " addr raw")], **form)
    recording.kernel()
    recording.mmap(-1, MODULE, 0x4000, "/lib/modules/some-fs.ko", mode=writer.KERNEL)
    recording.kernel_code(TEXT - 0x1000, 64, "bpf_prog")
    app = recording.start(PID, "app", program, as_path=as_path)
    recording.build_ids = [(as_path or program, app.build_id, writer.USER)]
    recording.mmap(PID, JIT, 0x1000, "//anon")
    recording.fork(PID + 1, PID)
    recording.round()
    recording.sample(PID, app.stack("_start", "main", "merge"), [TEXT + 0x110, MODULE + 8], cpu=1)
    recording.sample(PID + 1, [JIT, *app.stack("main", "allocate")], [TEXT - 0x1000], event=1)
    recording.sample(PID, kernel=[TEXT], chain=[writer.IN_KERNEL, TEXT, writer.USER_DEFERRED, 9])
    recording.deferred(PID, 9, app.stack("main", "find_slot"))
    recording.sample(PID, [0x1234], mode=writer.GUEST_USER)
    recording.side_band(writer.LOST, recording.words([500, 3]))
    recording.side_band(writer.THROTTLE, recording.words([recording.now, 500, 500]))
    recording.exit(PID + 1)
    recording.round()
    return recording


def with_stack_copies(program, as_path=None, with_id=True, **form):
    recording = Recording([Event(fields=USUAL_FIELDS + " regs stack", regs_mask=0x1c0)], **form)
    app = recording.start(PID, "app", program, as_path=as_path, with_id=with_id)
    stack = recording.words([0, 0x9018, app.start("main") + 40, 0, app.start("_start") + 20, 0])
    for leaf in ("merge", "find_slot"):
        ip = app.start(leaf) + 4
        recording.sample(PID, ip=ip, regs=[0x9008, 0x9008, ip], stack=stack, stack_room=64)
    return recording


def with_branches(program, as_path=None, **form):
    fields = USUAL_FIELDS + " branches"
    recording = Recording([Event("cycles", 0, fields=fields, branch_type=CALLS_AND_RETURNS),
                           Event("lbr", 0, 1, fields=fields, branch_type=CALL_STACK)], **form)
    app = recording.start(PID, "app", program, as_path=as_path)
    entries = [branch(app.end("merge") - 1, app.start("main") + 45, 9, missed=True),
               branch(app.start("main") + 40, app.start("merge"), 5, missed=False, kind=4)]
    for event in (0, 0, 1):
        recording.sample(PID, app.stack("main"), branches=entries, event=event)
    return recording


def of_a_group(program, as_path=None, **form):
    events = [Event(name, config=config, fields=USUAL_FIELDS + " read", read_format=0b1100)
              for name, config in (("cpu-clock", 0), ("faults", 2))]
    recording = Recording(events, **form)
    app = recording.start(PID, "app", program, as_path=as_path)
    for total, leaf in enumerate(("merge", "release", "merge"), 1):
        recording.sample(PID, app.stack("main", leaf), read=[2, 100 * total, 500, total, 501])
    return recording


def traces(paths, time):
    at = Image(paths).start
    return [
        Packets().sync(tsc=time).pge(at("_start")).tnt("TNTT").pgd(),
        Packets().psb().tsc(time).tma(0).cbr(10).mode_exec().fup(at("counts")).psbend().cyc(40)
        .tnt("TTNNN").mtc(1).tnt("TTTT").pgd().cyc(3000).mtc(9).pge(at("dispatch"))
        .tip(at("outer")),
        Packets().sync(at("elides"), time).mode_tsx(True).fup(at("lock")).tnt("T")
        .mode_tsx(aborted=True).fup(at("elided")).tip(at("lock_failed")).tnt("N").ovf()
        .fup(at("pushes")).tnt("TN").tip(at("pushed")).pgd(),
        Packets().sync(at("writes"), time).ptw(1, has_ip=True).fup(at("write")).cfe(2, has_ip=True)
        .fup(at("inner_test")).tip(TEXT).pip(0x7000, True).tip(at("inner")).pip(0x8000)
        .sync(at("dispatch"), time + 5000).tip(at("switches")).tip(at("inner_end"))
        .tip(at("outer_back")).exstop(True).fup(at("outer_back") + 1).pgd()]


def traced(paths, as_path=None, packets=None, **form):
    """The trace should begin 10 microseconds before `now`."""
    recording = TraceRecording(**form)
    recording.now += 10_000
    start = recording.now
    if recording.with_kernel:
        recording.kernel()
        recording.text_poke(TEXT, b"\x90", b"\xc3", pid=PID, tid=PID)
    for pid in (PID, PID + 1):
        recording.start(pid, "app", paths, as_path=as_path, time=start - 1)
    recording.trace_start(PID, time=start - 1)
    if recording.per_cpu:
        recording.switch(PID, time=start - 1)
        recording.switch(PID, out=True, other=(PID + 1, PID + 1), time=start + 2000)
        recording.switch(PID + 1, time=start + 2001)
    recording.now = start + 9000
    data = packets or b"".join(map(bytes, traces(paths, start)))
    if recording.sampled:
        recording.sample(PID, [Image(paths).start("inner")], event=1, aux=data)
    else:
        recording.trace(data, PID)
    return recording


def jitdump(endian, cpu_time):
    """Code is loaded with lines and an unwind table, moved, and loaded over."""
    code = b"\x90\x75\xfd\x0f\x05".ljust(16, b"\xc3")
    dump = Jitdump(PID, endian, cpu_time, padding=V8_PADDING * cpu_time)
    dump.lines(1, JIT, [(0x40 * cpu_time, b"a.js", 1), (0x40 * cpu_time + 8, b"\xff\0\1\2", 2)])
    dump.unwinding(1, eh_frame(len(code), 8)).load(1, JIT, "first a.js:1:1", code)
    return bytes(dump.record(DEBUG_INFO, 2, 0).move(10**9 + 5500, 0, JIT + 0x100)
                 .load(10**9 + 5600, JIT, "second", code))


def experiments():
    experiment, main, scope = hpctoolkit.experiment, hpctoolkit.main, hpctoolkit.scope
    by_thread = [f"cycles{who} ({kind})" for who in (":Sum", ".[0,1]", ".[12]") for kind in "IE"]
    values = [7, 7, 2.5, 2.5, "4.5e0", 4.5]
    derived = [("T (sec):Sum (I)", '<MetricFormula t="combine" frm="sum($0, $0)"/>'
                '<MetricFormula t="finalize" frm="$0"/>'), "T (sec):Mean (I)",
               ("ticks", '<Info><NV n="units" v="samples"/><NV n="period" v="100"/></Info>')]
    unnamed = scope("PF", scope("S", v=[7, 1, 2]), n="<unknown procedure> 0x4a0 [libm.so]", lm=2)
    return [experiment(hpctoolkit.TIME, hpctoolkit.program()),
            experiment(by_thread, main(scope("S", v=values), v=values)),
            experiment(derived, scope("PF", scope("C", unnamed), n="<partial call paths>"),
                       prolog="<!DOCTYPE x [<!ELEMENT a ANY>]>")]
