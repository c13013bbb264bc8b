"""The tests' own Intel PT traces, checked by perf and libipt. perfconv has no part in these."""
import subprocess
import sys
from collections import Counter

import pytest

from support.product import TESTS
from support.programs import need
from support.pt import BUSY, described
from support.pt_log import CALLS
from support.pt_packets import Packets
from support.pt_peers import libipt_addresses, perf_addresses, perf_packets, perf_script
from support.pt_writer import TraceRecording

KINDS = ("threads recursion tail switch longjmp ambiguous signal fault siglongjmp vdso next "
         "rep").split()


@pytest.fixture(autouse=True)
def peers():
    need("perf")


@pytest.fixture
def program(built):
    return built("flows.c", "-static")


def stacks_of(recording, function):
    """The stacks on which a function ran, less main and whatever led to it."""
    return {";".join(recording.names(each)).split("main;")[-1] for each in recording
            if recording.name(each) == function}


def moves_every_thread(recording):
    return all(len({each.buffer for each in held}) > 1 for held in recording.threads.values())


@pytest.mark.parametrize("options", [
    {"timing": "none", "return_compression": False, "long_tnt": True},
    {"timing": "tsc", "cpus": 2, "build_id_mmaps": True, **BUSY},
    {"timing": "mtc", "cpus": 2, "cpu_wide": False, "pipe": True, **BUSY},
    {"timing": "cyc", "cpus": 3, "deferred_tips": True, **BUSY},
], ids=described)
def test_perf_finds_every_instruction(steps, data, options):
    # The run varies with the processor and libc, so any one seed may leave a thread on one CPU.
    for seed in range(1, 20):
        recording = steps.encode(data, seed=seed, **options)
        assert len(recording) == len(steps) and len(recording.threads) == 4
        assert perf_addresses(recording) == (recording.addresses(), [])
        if "cpus" not in options or moves_every_thread(recording):
            return
    pytest.fail("no schedule moves every thread to another CPU")


@pytest.mark.parametrize("options, fate, errors", [
    ({"overflow": 6, "cpus": 2, "timing": "cyc", **BUSY}, "overflow", ["Overflow packet"] * 6),
    ({"lost": 3, "cpus": 2}, "lost", ["Lost trace data"] * 3),
    ({"snapshots": 8, "snapshot_size": 900, "psb_period": 256}, "overwritten", []),
], ids=["overflow", "lost", "snapshots"])
def test_perf_misses_just_what_was_dropped(steps, data, options, fate, errors):
    recording = steps.encode(data, **options)
    assert {gap.fate for gap in recording.gaps()} == {fate}
    assert perf_addresses(recording) == (recording.addresses(), errors)


def test_an_address_filter(steps, program, data):
    recording = steps.encode(data, only=(program, "descend"), interrupt_period=50, psb_period=64)
    assert {recording.name(each) for each in recording} == {"descend"}
    assert perf_addresses(recording) == (recording.addresses(), [])


# A 64-bit perf takes a packet that spans two records for a bad one. And given only TSC packets and
# SWITCH records, it gives a thread's first instructions to the last thread: the TSC comes first.
# libipt, unlike the manual and perf, does not pop for an uncompressed return, which matters when
# threads share a CPU.
@pytest.mark.parametrize("options", [
    {"split_packets": True, "timing": "cyc", "deferred_tips": True, "long_tnt": True,
     "overflow": 4, **BUSY},
    {"timing": "tsc", "cpus": 2, "cpu_wide": False, "return_compression": False, **BUSY},
], ids=described)
def test_libipt_finds_what_perf_cannot(steps, data, options):
    recording = steps.encode(data, **options)
    buffers = {}
    for each in sorted(recording, key=lambda each: each.time):
        buffers.setdefault(each.buffer, []).append(each.address)
    assert libipt_addresses(recording) == (buffers, [])


def test_perf_agrees_on_calls_and_their_times(steps, data):
    recording = steps.encode(data, cpus=2, timing="cyc", switch_period=900)
    lines = perf_script(recording, "c", "tid,time,flags,ip,addr")
    # perf counts a call to the next instruction too.
    calls = [each for each in recording if each.kind in (*CALLS, "call to next")]
    found = sorted(((int(tid), int(source, 16), int(target, 16), int(time[:-1].replace(".", "")))
                    for tid, time, kind, source, _, target in (line[:6] for line in lines
                                                               if line[2] == "call")),
                   key=lambda call: call[0])
    calls.sort(key=lambda each: each.tid)
    assert [call[:3] for call in found] == [(each.tid, each.address, each.target.address)
                                            for each in calls]
    # Only an indirect call has a packet, and so a time, of its own.
    errors = [abs(call[3] - each.time) for call, each in zip(found, calls)
              if each.kind == "indirect call"]
    assert len(errors) > 90 and max(errors) <= 2


def test_the_same_seed_gives_the_same_file(steps, data):
    first, again, other = (steps.encode(data, seed=seed, cpus=2, **BUSY).path.read_bytes()
                           for seed in (1, 1, 2))
    assert first == again != other


def test_the_truth_has_the_shape_of_the_program(steps, data):
    recording = steps.encode(data)
    calls, edges = recording.calls(), recording.call_edges(tail_calls=True)
    assert calls["fibonacci"] == 177 + 3 * 109
    assert (calls["tail_second"], edges["tail_first", "tail_second"]) == (0, 7)
    assert stacks_of(recording, "tail_second") == {"tail;tail_second"}
    assert {stack for stack in stacks_of(recording, "leaf") if "worker" not in stack
            and "raises" not in stack} == {
        "recursion;" + "descend;" * 101 + "leaf", "tail;leaf", "long_jump;catches_leap;leaf",
        "ambiguous;nests;nests;leaf", "fault;steps_past_fault;leaf", "escape;leaf",
        "finds_itself;leaf"}
    assert stacks_of(recording, "leaves_handler") == {
        "escape;descend;descend;descend;crashes;leaves_handler"}
    assert stacks_of(recording, "raises") == {"signals;descend;descend;raises"}
    kinds = Counter((recording.name(each), each.kind) for each in recording)
    assert (kinds["repeats", "repeated"], kinds["choose", "indirect jump"]) == (3, 24)
    assert {each.comm for each in recording} == {"flows", "first", "second", "third"}
    assert any(each.path == "[vdso]" for each in recording)


def test_fork_and_exec(traced, program, data):
    recording = traced(program, "fork").encode(data, cpus=2, **BUSY)
    assert perf_addresses(recording) == (recording.addresses(), [])
    assert len(set(recording.steps.pids.values())) == 3
    assert "children;fibonacci" in stacks_of(recording, "fibonacci")
    assert "mutual;ping" in stacks_of(recording, "ping")


def test_dlopen_lazy_binding_and_retpolines(traced, built, data):
    program = built("flows.c", "-mindirect-branch=thunk -fcf-protection=none -Wl,-z,lazy")
    plugin = built("plugin.c", "-shared -fPIC")
    recording = traced(program, "plt", "indirect", "dlopen", plugin,
                       from_entry=True).encode(data, timing="tsc")
    assert perf_addresses(recording) == (recording.addresses(), [])
    assert recording.calls()["getppid@plt"] == 4
    assert stacks_of(recording, "getppid") == {"library;getppid"}
    assert stacks_of(recording, "leaf") == {"indirect;leaf", "plugin;plugin_run;leaf"}


def test_an_exception(traced, built, data):
    program = built("throws.cc", "-fno-reorder-blocks-and-partition -Wl,-z,now", "g++")
    recording = traced(program, from_entry=True, aslr=False).encode(data)
    assert perf_addresses(recording) == (recording.addresses(), [])
    assert stacks_of(recording, "cleans_up") == {"catcher;guarded;cleans_up"}
    assert stacks_of(recording, "recovers") == {"catcher;recovers"}


def test_32_bits(traced, built, data):
    steps = traced(built("flows.c", "-static", "i686-linux-gnu-gcc"), "signal", "fault", "next")
    steps.cache_vdso()
    recording = steps.encode(data, interrupt_period=300)
    assert perf_addresses(recording) == (recording.addresses(), [])
    assert {each.bits for each in recording} == {32}
    assert stacks_of(recording, "raises") == {"signals;descend;descend;raises"}
    assert "fault;steps_past_fault;leaf" in stacks_of(recording, "leaf")


def test_valgrind_sees_what_the_stepper_does(steps, program, data):
    """In the program's own code: the C library suits itself to the processor that it finds."""
    script = "import sys, pt_workload; pt_workload.write_trace(sys.argv[1], sys.argv[2:])"
    subprocess.run([sys.executable, "-c", script, data, program, "recursion", "switch", "rep"],
                   cwd=TESTS / "bench", check=True)
    threads, errors = perf_addresses(data)
    stepped = steps.encode(data)
    expected = [each.address for each in stepped
                if {"recursion", "jump_table", "repeats"} & set(stepped.names(each))]
    own = set(expected)
    assert [[address for address in found if address in own] for found in threads.values()] == [
        expected]
    assert not errors


def test_perf_reads_each_written_packet(data):
    """But for TRIG, which is newer than it. It prints addresses and CR3 as the packet has them."""
    packets, high = Packets(), 0xffffffff81000000
    expected = [description for _, description in [
        (packets.psb(), "PSB"),
        (packets.tsc(0x1234), "TSC 0x1234"),
        (packets.tma(0x56, 0x107), "TMA CTC 0x56 FC 0x107"),
        (packets.cbr(30), "CBR 0x1e"),
        (packets.pip(0x7000, True), "PIP 0x380 (NR=1)"),
        (packets.vmcs(0x9000), "VMCS 0x9"),
        (packets.mode_exec(32, True), "MODE.Exec IF:1 32"),
        (packets.mode_tsx(True), "MODE.TSX TXAbort:0 InTX:1"),
        (packets.psbend().pad(3), "PSBEND"),
        (packets.tnt("TNN"), "TNT TNN (3)"),
        (packets.tnt("NTTTTTNN", long=True), "TNT NTTTTTNN (8)"),
        (packets.pge(0x401000), "TIP.PGE 0x401000"),
        (packets.tip(0x401234), "TIP 0x1234"),
        (packets.tip(high), "TIP 0xffff81000000"),
        (packets.fup(high - 2**47), "FUP 0x7fff81000000"),
        (packets.tip(2**60), "TIP 0x1000000000000000"),
        (packets.pgd(), "TIP.PGD no ip"),
        (packets.mtc(9), "MTC 0x9"),
        (packets.cyc(0x12345), "CYC 0x12345"),
        (packets.ovf(), "OVF"),
        (packets.stop(), "TraceSTOP"),
        (packets.mnt(7), "MNT 0x7"),
        (packets.ptw(1, 4), "PTWRITE 0x1 IP:0"),
        (packets.ptw(2, 8, True), "PTWRITE 0x2 IP:1"),
        (packets.mwait(0x20, 1), "MWAIT 0x100000020 Hints 0x20 Extensions 0x1"),
        (packets.pwre(2, 1, True), "PWRE 0x2180 HW:1 CState:2 Sub-CState:1"),
        (packets.exstop(True), "EXSTOP IP:1"),
        (packets.pwrx(2, 3), "PWRX 0x123 Last CState:2 Deepest CState:3 Wake Reason 0x1"),
        (packets.bbp(4, 4), "BBP SZ 4-byte Type 0x4"),
        (packets.bip(1, 5), "BIP ID 0x01 Value 0x5"),
        (packets.bep(True), "BEP IP:1"),
        (packets.evd(1, 6), "EVD Type 0x01 Payload 0x6"),
        (packets.cfe(1, 14, True), "CFE IP:1 Type 0x01 Vector 0xe"),
    ]]
    recording = TraceRecording()
    recording.trace(packets, 100)
    assert perf_packets(recording.write(data)) == expected


@pytest.mark.parametrize("how", ["per thread", "per CPU", "in a sample"])
def test_perf_follows_a_written_trace(steps, program, data, how):
    ran = steps.encode(data)
    call = [each for each in ran if ran.names(each)[-2:] == ("finds_itself", "leaf")]
    outcomes = "".join("NT"[each.taken] for each in call if each.kind == "conditional")

    recording = TraceRecording(timing="tsc", per_cpu=how != "per thread", sampled="sample" in how)
    recording.start(100, "flows", program)
    if recording.per_cpu:
        recording.trace_start(100)
        recording.switch(100)
    packets = Packets().sync(tsc=recording.tick(None)).pge(call[0].address).tnt(outcomes).pgd()
    if how == "in a sample":
        recording.sample(100, [call[-1].address], event=1, aux=bytes(packets))
    else:
        recording.trace(packets, 100)
    recording.text_poke(0xffffffff81000000, b"\x90", b"\xcc", pid=100, tid=100)
    threads, errors = perf_addresses(recording.write(data))
    assert (threads[100][:len(call)], errors) == ([each.address for each in call], [])
