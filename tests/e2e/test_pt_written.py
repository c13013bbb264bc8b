"""Intel PT traces that are written by hand, for what a single-stepped program cannot show."""
import os
import random
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.elf import Image
from support.jitdump import Jitdump
from support.product import PERFCONV, folded, gap_codes, info, run, stats
from support.programs import need
from support.pt_packets import Packets
from support.pt_product import addresses
from support.pt_writer import BRANCH, PT, TraceRecording
from support.writer import TEXT, Recording

PID = 4190001
JIT = 0x50000
LINKING = "-nostdlib -static"


@pytest.fixture
def program(built):
    return built("paths.S", LINKING, "x86_64-linux-gnu-gcc")


@pytest.fixture
def at(program):
    return Image(program).start


@pytest.fixture
def recorded(program):
    def write(packets, **form):
        recording = TraceRecording(**form)
        recording.start(PID, "app", program)
        recording.trace(packets, PID)
        return recording.write(Path("perf.data"))
    return write


def whole_run(at):
    """_start, outer, and twice round inner."""
    return Packets().sync().pge(at("_start")).tnt("TNTT").pgd()


WHOLE_RUN = {"app;_start": 2, "app;_start;outer": 4, "app;_start;outer;inner": 5}


def trace_gaps(path, *arguments, **more):
    return {gap["code"]: gap["count"] for gap in info(path, *arguments, **more)["trace_gaps"]}


def test_the_listings(recorded, at):
    path = recorded(whole_run(at))
    assert folded(path) == WHOLE_RUN
    assert run("trace", "--instructions", path).out.splitlines()[:2] == [
        f"{at('_start'):x}\t{PID}\t_start\tcall {at('outer'):#x}",
        f"{at('outer'):x}\t{PID}\touter\tnop"]
    assert run("trace", path).out == (f"0.000000000\t{PID}\t1\t  outer\n"
                                      f"0.000000000\t{PID}\t2\t    inner\n")


def test_a_caller_that_is_returned_to_is_named_by_its_call(recorded, at):
    path = recorded(Packets().sync(at("inner_end")).tip(at("labelled") + 5).pgd())
    assert folded(path) == {"app;[truncated];labelled;inner": 1, "app;[truncated];resumes": 1}


@pytest.mark.parametrize("event, each_time", [("instructions", 5), ("calls", 1)])
def test_a_sampled_flame_chart_keeps_its_total(recorded, at, event, each_time):
    times = 300_000
    once = Packets().tnt("T").tip(at("inner"), "full").tnt("NT")
    path = recorded(Packets().sync(at("dispatch_back")).raw(bytes(once) * times))
    done = run("flamegraph", "--flamechart", "--event", event, path)
    assert "timeline is sampled" in done.err and f"all ({times * each_time:,} " in done.out


def test_a_trampoline_that_is_returned_to_is_no_caller(recorded, at):
    """As when a trace begins in a signal handler."""
    path = recorded(Packets().sync(at("inner")).tnt("N").tip(at("outer")).tnt("NT").pgd())
    assert set(folded(path)) == {"app;[truncated];inner", "app;[truncated];outer",
                                 "app;[truncated];outer;inner"}
    assert folded(path)["app;[truncated];inner"] == folded(path)["app;[truncated];outer;inner"]


def test_a_trampoline_is_no_caller_of_what_the_kernel_resumes(recorded, at):
    """The signal came just as a function was entered, so this looks like another handler."""
    packets = Packets().sync(at("inner")).tnt("N").tip(at("outer")).fup(at("outer")).pgd()
    path = recorded(packets.pge(at("inner")).tnt("N").pgd())
    assert set(folded(path)) == {"app;[truncated];inner"}


def test_a_listing_stops_when_its_reader_does(recorded, at):
    path = recorded(Packets().sync(at("inner")).tnt("T" * 47 * 200000, long=True))
    with subprocess.Popen([PERFCONV, "trace", "--instructions", path],
                          stdout=subprocess.PIPE) as tool:
        assert tool.stdout.readline().startswith(b"%x\t" % at("inner"))
        tool.stdout.close()
        assert tool.wait() == 0


def test_a_segment_of_any_length(recorded, at):
    path = recorded(Packets().sync(at("_start")).tnt("T" * 47 * 10000, long=True).tnt("NTT").pgd())
    assert folded(path, "--srcline").total() == folded(path).total() == 9 + 2 * 470000
    assert {row["self"] for row in stats(path, "--by", "function,address")["rows"]
            if row["function"] == "inner"} == {1, 470001}
    assert info(path)["truncated_percent"] == 0


def test_packets_that_own_a_fup_interrupt_nothing(recorded, at):
    packets = (Packets().sync(at("writes")).ptw(1, has_ip=True).fup(at("write"))
               .bbp(1).bip(0, 7).bep(True).fup(at("inner"))
               .cfe(2, has_ip=True).fup(at("inner_test"))
               .tnt("T").exstop(True).fup(at("inner")).mode_exec(64, True).fup(at("inner_test"))
               .tnt("N").trig(1, has_ip=True).fup(at("inner_end")).tip(at("write") + 10).pgd())
    assert folded(recorded(packets)) == {"app;[truncated];writes": 4,
                                         "app;[truncated];writes;inner": 5}


def test_an_abort_brings_back_the_stack_of_its_transaction(recorded, at):
    packets = (Packets().sync(at("elides")).mode_tsx(True).fup(at("lock")).tnt("T")
               .mode_tsx(aborted=True).fup(at("elided")).tip(at("lock_failed")).tnt("N")
               .tip(at("lock_failed") + 5).tip(at("elides") + 5).pgd())
    assert folded(recorded(packets)) == {
        "app;[truncated];elides": 5, "app;[truncated];elides;lock": 4,
        "app;[truncated];elides;lock;inner": 3}


def test_an_abort_into_the_kernel_does_too(recorded, at):
    packets = (Packets().sync(at("_start")).fup(at("outer")).pgd().pge(at("elides"))
               .mode_tsx(True).fup(at("lock")).tnt("T").mode_tsx(aborted=True).fup(at("elided"))
               .pgd().pge(at("lock_failed")).tnt("N"))
    assert folded(recorded(packets))["app;_start;outer;elides;lock;inner"] == 2


def test_calls_that_only_fetch_an_address_and_returns_that_only_jump(recorded, at):
    packets = (Packets().sync(at("_start")).fup(at("outer")).pgd().pge(at("pushes"))
               .tnt("T" * 500 + "N").tip(at("pushed")).pgd())
    assert set(folded(recorded(packets))) == {
        "app;_start", "app;_start;outer;pushes", "app;_start;outer;pushes;pushes"}


def test_labels_in_assembly(recorded, at):
    rows = stats(recorded(Packets().sync(at("counts")).tnt("TTN" + "NNT" + "TTT").pgd()))["rows"]
    assert {row["function"]: row["calls"] for row in rows if row["calls"]} == {
        "counts": 1, "recurs": 3}


def test_the_width_is_the_files_until_a_packet_gives_one(tmp_path):
    (tmp_path / "narrow.s").write_text(".globl _start\n_start: inc %eax; inc %eax; jnz _start\n")
    subprocess.run([need("i686-linux-gnu-gcc"), *LINKING.split(), "narrow.s", "-o", "narrow"],
                   check=True)
    recording = TraceRecording()
    start = recording.start(PID, "app", tmp_path / "narrow").start("_start")
    recording.trace(Packets().psb().fup(start).psbend().tnt("N"), PID)
    assert addresses(recording.write(Path("perf.data"))) == {PID: [start, start + 1, start + 2]}


@pytest.mark.parametrize("how, warns", [("cycles", False), ("interrupt", False), ("PSB", True)])
def test_a_switch_that_the_packets_barely_show(program, at, how, warns):
    recording = TraceRecording(timing="cyc", per_cpu=True, mtc_period=9)
    for pid in (PID, 200):
        recording.start(pid, "app", program)
    recording.switch(PID)
    start = recording.tick(None)
    recording.switch(PID, out=True)
    recording.switch(200)
    later = recording.tick(None)
    packets = (Packets().psb().tsc(start).tma(0).cbr(recording.tsc_ratio).mode_exec()
               .fup(at("inner")).psbend().tnt("T"))
    if how == "cycles":
        packets.fup(at("inner")).pgd().cyc(later - start).pge(at("inner"))
    elif how == "interrupt":
        packets.fup(at("inner")).tsc(later).tip(at("inner"))
    else:
        packets.sync(at("inner"), later)
    recording.trace(packets.tnt("TT"))
    path = recording.write(Path("perf.data"))
    assert {tid: len(ran) for tid, ran in addresses(path).items()} == {PID: 2, 200: 4}
    assert ("too coarse to separate the threads" in run("folded", path).err) == warns


def test_a_jump_to_another_stack_claims_no_callers(recorded, at):
    packets = (Packets().sync(at("dispatch")).tip(at("switches")).tip(at("inner_end"))
               .tip(at("outer_back")).fup(at("outer_back") + 1).pgd())
    path = recorded(packets)
    assert folded(path)["app;[truncated];outer;inner"] == 1
    assert "other_stack" in gap_codes(path)


def test_a_loop_that_needs_no_packets_ends(recorded, at):
    for ending in (Packets().tnt("T"), Packets().tip(1), Packets().fup(1).pgd(), Packets().pgd()):
        path = recorded(bytes(Packets().sync(at("spins"))) + bytes(ending) + bytes(whole_run(at)))
        assert (folded(path), trace_gaps(path)) == (WHOLE_RUN, {"code_mismatch": 1})
    path = recorded(Packets().sync(at("spins")).fup(at("spinning")).pgd())
    assert addresses(path) == {PID: [at("spins")]}


def test_what_was_walked_towards_a_mismatch_is_taken_back(recorded, at):
    path = recorded(bytes(Packets().sync(at("dispatch")).tip(at("outer")).tnt("TT").tip(at("lock"))
                          .tnt("T").pgd().pge(at("outer")).tnt("T")) + bytes(whole_run(at)))
    assert folded(path) == {"app;[truncated];dispatch": 1, **WHOLE_RUN}
    assert "does not match the trace" in run("folded", path).err


def test_a_bad_packet_costs_the_rest_of_its_segment(recorded, at):
    path = recorded(bytes(Packets().sync(at("outer")).tnt("T").raw(b"\2\xff").tnt("NT").pgd()
                          .pge(at("outer")).tnt("T")) + bytes(whole_run(at)))
    assert folded(path, status=3) == {"app;[truncated];outer": 2,
                                      "app;[truncated];outer;inner": 2, **WHOLE_RUN}


def test_an_overflow_that_was_written_over_a_cyc(recorded, at):
    path = recorded(Packets().sync(at("outer")).raw(b"\xf7").ovf().fup(at("inner")).tnt("N"))
    assert addresses(path) == {PID: [at("inner"), at("inner_test")]}
    assert trace_gaps(path) == {"overflow": 1}


def test_any_bytes_are_safe(recorded, at):
    chance = random.Random(1)
    places = [at(name) for name in ("_start", "lock", "dispatch", "entry")]
    packets = Packets()
    for _ in range(3000):
        packets.sync(chance.choice(places), chance.getrandbits(chance.choice((32, 56))))
        for _ in range(chance.randrange(12)):
            write = chance.choice((packets.tip, packets.pge, packets.pgd, packets.fup))
            write(chance.choice(places) + chance.randrange(4))
            packets.raw(chance.randbytes(chance.choice((0, 0, 1, 2))))
    path = recorded(packets, timing="cyc")
    total = folded(path, status=3).total()
    assert total == len(addresses(path, status=3)[PID]) > 1000
    run("flamegraph", "--flamechart", path, status=3)
    run("branches", path, status=3)


def test_a_file_that_is_cut_within_its_trace(program, at):
    recording = TraceRecording()
    recording.start(PID, "app", program)
    recording.trace(bytes(whole_run(at)) + bytes(whole_run(at).pad(200)), PID)
    cut = recording.as_pipe()[:-216]
    assert folded(input=cut, status=3) == WHOLE_RUN
    with open("cut.data", "wb") as file:
        file.write(cut)
    assert folded("cut.data", status=3) == WHOLE_RUN


def test_a_direct_branch_that_leaves_the_filter_with_no_target(recorded, program, at):
    image = Image(program)
    mapped_at, _, offset = next(image.code_mappings())
    start = at("outer") - mapped_at + offset
    path = recorded(Packets().sync(at("outer")).pgd().pge(at("outer_back")).pgd(at("started")),
                    filter=f"filter {start:#x}/{image.symbols['outer'][1]:#x}@{program}")
    assert folded(path) == {"app;[truncated];outer": 4}


@pytest.mark.parametrize("config, word", [(PT, "branch=0"), (PT | BRANCH | 1 << 55, "notnt")])
def test_a_trace_with_no_flow_is_refused(recorded, at, config, word):
    path = recorded(whole_run(at), config=config)
    assert word in run("folded", path, status=1).err
    assert "TIP.PGE" in run("trace", "--packets", path).out


def test_samples_beside_a_trace(program, at):
    recording = TraceRecording(sampled=True)
    recording.start(PID, "app", program)
    recording.sample(PID, [at("lock")], event=1)
    recording.trace(Packets().sync(1).tnt("T"), PID)
    path = recording.write(Path("perf.data"))
    assert "--event cpu-clock" in run("folded", path, status=1).err
    assert list(folded(path, "--event", "cpu-clock")) == ["app;lock"]
    recording.trace(whole_run(at), PID)
    assert folded(recording.write(path)) == WHOLE_RUN


def test_a_thread_is_followed_in_order_of_time_from_cpu_to_cpu(program, at):
    recording = TraceRecording(timing="tsc", per_cpu=True)
    recording.start(PID, "app", program)
    early = recording.tick(None)
    recording.switch(PID, cpu=0)
    first = Packets().sync(at("_start"), recording.tick(None)).fup(at("inner")).pgd()
    recording.switch(PID, out=True, cpu=0)
    recording.switch(PID, cpu=1)
    recording.trace(Packets().sync(tsc=early).tsc(recording.tick(None)).pge(at("inner")).tnt("TN")
                    .tip(at("outer_back")).tip(at("started")).pgd(), cpu=1)
    recording.trace(first, cpu=0)
    assert folded(recording.write(Path("perf.data"))) == WHOLE_RUN


@pytest.mark.parametrize("has_left, callers", [(True, "_start;outer"), (False, "[truncated]")])
def test_a_gap_spares_a_thread_that_has_left_the_cpu(program, at, has_left, callers):
    recording = TraceRecording(timing="tsc", per_cpu=True)
    recording.start(PID, "app", program)
    recording.start(200, "other", program)
    recording.switch(PID, cpu=0)
    first = Packets().sync(at("_start"), recording.tick(None)).fup(at("inner")).pgd()
    recording.switch(PID, out=True, cpu=0)
    recording.switch(200, cpu=0)
    if has_left:
        first.tsc(recording.tick(None))
    recording.trace(first.ovf(), cpu=0)
    recording.switch(PID, cpu=1)
    recording.trace(Packets().sync(tsc=recording.tick(None)).pge(at("inner")).tnt("TT"), cpu=1)
    assert folded(recording.write(Path("perf.data")))[f"app;{callers};inner"] == 4


def test_a_buffer_that_goes_to_another_thread(program, at):
    recording = TraceRecording()
    for pid in (PID, 200):
        recording.start(pid, "app", program)
        recording.threads.clear()
        recording.trace(whole_run(at), pid)
    found = addresses(recording.write(Path("perf.data")))
    assert found[PID] == found[200] and len(found[PID]) == sum(WHOLE_RUN.values())


def test_a_guest_is_not_decoded_with_the_hosts_code(recorded, at):
    path = recorded(bytes(Packets().sync(at("dispatch")).pip(0x7000, True).tip(at("inner"))
                          .tnt("TT").pip(0x8000)) + bytes(whole_run(at)))
    assert (folded(path), trace_gaps(path)) == (WHOLE_RUN, {"guest": 1})


def test_code_that_replaces_other_code_is_found_without_a_clock(program, built, at):
    other = built("paths.S", LINKING + " -Douter=second -DSHIFTED",
                  "x86_64-linux-gnu-gcc")
    recording = TraceRecording()
    recording.start(PID, "app", program)
    recording.start(PID, "other", other)
    recording.trace(whole_run(at).pge(at("_start")).tnt("NTNTT").pgd(), PID)
    path = recording.write(Path("perf.data"))
    assert folded(path) == {**WHOLE_RUN, "other;_start": 3, "other;_start;second": 4,
                            "other;_start;second;inner": 5}
    assert "too coarse" in run("folded", path).err


def test_generated_code_is_that_of_its_time(program, at, tmp_path):
    recording = TraceRecording(timing="tsc")
    recording.start(PID, "app", program)
    recording.mmap(PID, JIT, 0x1000, "//anon")
    recording.mmap(PID, 0x1000, 0x1000, tmp_path / f"jit-{PID}.dump")
    times = [recording.tick(None) for _ in range(4)]
    recording.trace(Packets().sync(at("dispatch"), times[1]).tip(JIT).tnt("TT")
                    .sync(at("dispatch"), times[3]).tip(JIT).tnt("TN").pgd(), PID)
    path = recording.write(Path("perf.data"))
    assert trace_gaps(path) == {"no_jit_code": 2}
    (tmp_path / f"jit-{PID}.dump").write_bytes(bytes(
        Jitdump(PID, cpu_time=True).load(times[0], JIT, "old", b"\x90\xc3")
        .load(times[2], JIT, "new", b"\x90\x90\x90\xc3")))
    assert folded(path) == {"app;[truncated];dispatch": 5, "app;[truncated];dispatch;old": 2,
                            "app;[truncated];dispatch;new": 4}


class Kernel:
    """The program, linked where a kernel is, in a recording of user and kernel code."""

    def __init__(self, built, program, **form):
        self.path = built("paths.S", f"{LINKING} -Wl,-Ttext={TEXT:#x}", "x86_64-linux-gnu-gcc")
        self.image = Image(self.path)
        self.at = self.image.start
        self.recording = TraceRecording(with_kernel=True, timing="tsc", **form)
        self.recording.kernel(self.at("_text"))
        self.recording.start(PID, "app", program)

    def with_kcore(self):
        os.makedirs("perf.data/kcore_dir")
        shutil.copy(self.path, "perf.data/kcore_dir/kcore")
        with open("perf.data/kcore_dir/kallsyms", "w") as file:
            for name in ("_text", "entry", "__schedule", "__switch_to"):
                print(f"{self.at(name):x} T {name}", file=file)
            print(f"{self.image.end('__switch_to'):x} T _etext", file=file)
        self.recording.write(Path("perf.data/data"))
        return "perf.data"


def in_entry(found):
    return {stack.replace("_text", "entry"): weight for stack, weight in found.items()}


def test_kernel_code_from_kcore_or_vmlinux_as_it_was_patched(built, program, at):
    kernel = Kernel(built, program)
    recording, entry = kernel.recording, kernel.at("entry")
    before = recording.tick(None)
    recording.text_poke(entry, b"\x0f\x1f\x44\0\0", b"\x90" * 5, pid=PID, tid=PID)
    recording.trace(whole_run(at).sync(at("started"), before).tip(entry).tnt("TT")
                    .tip(at("started") + 2).fup(at("started") + 2).pgd()
                    .sync(at("_start"), recording.tick(None)).fup(at("outer_call")).tip(entry)
                    .tnt("TT").tip(at("outer_call")).tnt("NTT").pgd(), PID)
    path = recording.write(Path("plain.data"))
    assert "no_kernel_code" in trace_gaps(path) and "--kcore" in run("folded", path).err

    found = in_entry(folded(kernel.with_kcore()))
    assert found == in_entry(folded(path, "--vmlinux", kernel.path))
    assert found["app;_start;entry"] == 3 and found["app;_start;outer;entry"] == 7
    assert found["app;_start;outer;entry;__schedule;__switch_to"] == 2


def test_threads_change_where_the_kernel_switches_stacks(built, program, at):
    kernel = Kernel(built, program, per_cpu=True, cpu_wide=True)
    recording, entry = kernel.recording, kernel.at("entry")
    recording.start(200, "other", program)
    recording.switch(PID)
    start = recording.tick(None)
    for leaving, coming in ((PID, 200), (200, PID)):
        recording.switch(leaving, out=True, other=(coming, coming))
        recording.switch(coming)
    recording.trace(Packets().sync(at("_start"), start).fup(at("inner")).tip(entry).tnt("TT")
                    .tip(at("dispatch_back")).tnt("N").tip(entry).tnt("TT")
                    .tip(at("inner")).tnt("N").fup(at("inner_end")).pgd())
    assert in_entry(folded(kernel.with_kcore())) == {
        "app;_start": 1, "app;_start;outer": 2, "app;_start;outer;inner": 2,
        "app;_start;outer;inner;entry": 3, "app;_start;outer;inner;entry;__schedule": 2,
        "app;_start;outer;inner;entry;__schedule;__switch_to": 2,
        "other;[truncated];dispatch": 2, "other;[truncated];dispatch;entry": 3,
        "other;[truncated];dispatch;entry;__schedule": 2,
        "other;[truncated];dispatch;entry;__schedule;__switch_to": 2}


def test_frames_that_the_kernel_entered_untraced_are_unknown(built, program, at):
    kernel = Kernel(built, program)
    kernel.recording.trace(
        Packets().sync(at("_start"), kernel.recording.tick(None)).fup(at("outer"))
        .tip(kernel.at("entry")).fup(kernel.at("switching")).pgd().pge(kernel.at("switching"))
        .tip(kernel.at("scheduled")).tip(kernel.at("entry_back")).tip(at("outer")).tnt("N"), PID)
    found = in_entry(folded(kernel.with_kcore()))
    assert found["app;_start;outer;entry;__schedule;[unknown];__switch_to"] == 1
    assert found["app;_start;outer;inner"] == 2


def test_the_picture_of_samples_says_what_they_are(program, at, tmp_path):
    recording = Recording()
    recording.start(PID, "app", shutil.copy(program, tmp_path / "a<b&c"))
    for address in [at("inner")] * 999 + [at("entry")]:
        recording.sample(PID, [address])
    path = recording.write(Path("perf.data"))
    picture = run("heatmap", path, "--cell", "16").out
    cells = {cell[0].text: cell.get("fill") for cell in ElementTree.fromstring(picture).iter()
             if cell.tag.endswith("rect") and len(cell)}
    start = at("inner") // 16 * 16
    assert len(set(cells.values())) == 2
    assert f"{start:#x}–{start + 15:#x}\n999 samples\ninner" in cells
    assert "was never sampled" in picture and "at least 6 bytes" in picture
    assert "no addresses" in run("heatmap", input=b"a;b 1\n", status=1).err
    assert "no Intel PT trace" in run("trace", path, status=1).err


def test_the_heat_maps_lists_and_a_picture_too_large_for_its_usual_cells():
    recording = Recording()
    recording.mmap(PID, 0x100000, 0x1000000, "/gone/app")
    for cell in range(13000):
        recording.sample(PID, [0x100000 + 64 * cell])
    path = recording.write(Path("perf.data"))
    table = run("heatmap", path, "--format", "table").out
    assert "at least 13,000 bytes in 13,000 instructions, 13,000 cache lines and 204 pages" in table
    assert table.splitlines()[-1].split() == ["[app]", "app", *["13,000"] * 4, "204"]
    assert run("heatmap", path, "--format", "csv", "--by", "object").out == (
        "object,hits,instructions,bytes,cache_lines,pages\n/gone/app,13000,13000,13000,13000,204\n")
    assert "A cell is 128 bytes" in run("heatmap", path).out


def test_bytes_that_are_missing_between_two_pieces_are_a_gap(program, at):
    recording = TraceRecording()
    recording.start(PID, "app", program)
    recording.trace(whole_run(at), PID)
    recording.trace(whole_run(at), PID, offset=4096)
    path = recording.write(Path("perf.data"))
    assert folded(path) == {stack: 2 * count for stack, count in WHOLE_RUN.items()}
    assert trace_gaps(path) == {"trace_lost": 1}


def test_a_first_psb_that_is_corrupt_is_damage(recorded, program, at):
    whole = bytes(whole_run(at))
    path = recorded(b"\xff" + whole[1:] + whole)
    assert folded(path, status=3) == WHOLE_RUN
    assert (f"corrupt at the start of the buffer of thread {PID}; skipped {len(whole)} bytes"
            in run("trace", "--packets", path, status=3).err)

    assert folded(recorded(bytes(100) + whole)) == WHOLE_RUN
    assert folded(recorded(whole[1:] + whole, snapshot=True)) == WHOLE_RUN
    later_file = TraceRecording()
    later_file.start(PID, "app", program)
    later_file.trace(whole[1:] + whole, PID, offset=4097)
    assert folded(later_file.write(path)) == WHOLE_RUN


def test_a_patch_that_is_undone_holds_only_for_its_time(built, program, at):
    kernel = Kernel(built, program)
    recording, entry = kernel.recording, kernel.at("entry")
    one_nop, five_nops = b"\x0f\x1f\x44\0\0", b"\x90" * 5
    times = []
    for old, new in ((one_nop, five_nops), (five_nops, one_nop)):
        recording.text_poke(entry, old, new, pid=PID, tid=PID)
        times.append(recording.tick(None))
    recording.text_poke(kernel.at("__switch_to"), b"\x90", b"\x90", pid=PID, tid=PID)
    packets = Packets()
    for time in times:
        packets.sync(entry, time).fup(kernel.at("__schedule")).pgd()
    recording.trace(packets, PID)
    assert [address - entry for address in addresses(kernel.with_kcore())[PID]] == [
        0, 1, 2, 3, 4, 5, 0, 5]
