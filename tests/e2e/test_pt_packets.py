"""Intel PT's packets, against libipt and perf."""
import ctypes
import random
import struct
from collections import Counter

import pytest

from support.product import run
from support.programs import need
from support.pt_packets import IP_FORMS, Packets
from support.pt_peers import perf_packets
from support.pt_product import packets
from support.pt_writer import TraceRecording

NAMES = ("(bad) (bad) PAD PSB PSBEND FUP TIP TIP.PGE TIP.PGD TNT TNT MODE PIP VMCS CBR TSC TMA MTC "
         "CYC TraceStop OVF MNT EXSTOP MWAIT PWRE PWRX PTW").split()
LAYOUTS = {"PIP": ("QB", "{:#x} nr={}"), "VMCS": ("Q", "{:#x}"), "CBR": ("B", "{:#x}"),
           "TSC": ("Q", "{:#x}"), "TMA": ("HH", "ctc={:#x} fc={:#x}"), "MTC": ("B", "{:#x}"),
           "CYC": ("Q", "{:#x}"), "MNT": ("Q", "{:#x}"), "PTW": ("Q", "{:#x}"),
           "MWAIT": ("II", "hints={:#x} ext={:#x}"), "PWRE": ("BB", "state={:#x} substate={:#x}"),
           "PWRX": ("BB", "last={:#x} deepest={:#x}")}


def libipt_packets(data):
    """Each packet's offset, and how perfconv's line for it must begin."""
    library = ctypes.CDLL("libipt.so")
    library.pt_pkt_alloc_decoder.restype = ctypes.c_void_p
    buffer = ctypes.create_string_buffer(data, len(data))
    start = ctypes.addressof(buffer)
    decoder = ctypes.c_void_p(library.pt_pkt_alloc_decoder(
        struct.pack("5Q", 40, start, start + len(data), 0, 0)))
    found, last_ip, offset = [], 0, ctypes.c_uint64()
    while library.pt_pkt_sync_forward(decoder) >= 0:
        while True:
            packet = ctypes.create_string_buffer(64)
            library.pt_pkt_get_offset(decoder, ctypes.byref(offset))
            if library.pt_pkt_next(decoder, packet, ctypes.c_size_t(24)) < 0:
                break
            name, fields = NAMES[packet.raw[0]], packet.raw[8:]
            form, value = struct.unpack_from("IxxxxQ", fields)
            if name == "TNT":
                name += " " + f"{value:064b}"[64 - form:].replace("1", "T").replace("0", "N")
            elif name == "MODE":
                labels = ("Exec cs.l={} cs.d={}", "TSX intx={} abort={}")[form != 0]
                name += "." + labels.format(fields[4] & 1, fields[4] >> 1 & 1)
            elif name.startswith(("TIP", "FUP")) and form:
                bits = {1: 16, 2: 32, 3: 48, 4: 48, 6: 64}[form]
                high = -(value >> 47) % 2**64 if form == 3 else last_ip
                last_ip = high >> bits << bits | value
                name += f" {last_ip:#x}"
            elif name in LAYOUTS:
                name += " " + LAYOUTS[name][1].format(*struct.unpack_from(LAYOUTS[name][0], fields))
            last_ip *= name != "PSB"
            found.append((offset.value, name))
    library.pt_pkt_free_decoder(decoder)
    return found


def random_stream(seed, count):
    chance, stream = random.Random(seed), Packets().psb()
    bits, flag = chance.getrandbits, lambda: chance.random() < 0.5

    def address(write):
        return lambda: write(bits(64), chance.choice(list(IP_FORMS)))
    writers = [
        stream.psb, stream.psbend, stream.ovf, stream.stop, stream.pad,
        *map(address, (stream.tip, stream.pge, stream.pgd, stream.fup)),
        lambda: stream.tnt("".join(chance.choices("TN", k=chance.randint(1, 60))), flag()),
        lambda: stream.mode_exec(chance.choice((16, 32, 64))), lambda: stream.mode_tsx(flag()),
        lambda: stream.pip(bits(52), flag()), lambda: stream.vmcs(bits(52)),
        lambda: stream.tsc(bits(56)), lambda: stream.tma(bits(16), bits(9)),
        lambda: stream.mtc(bits(8)), lambda: stream.cyc(bits(chance.randint(1, 54))),
        lambda: stream.cbr(bits(8)), lambda: stream.mnt(bits(64)), lambda: stream.exstop(flag()),
        lambda: stream.ptw(bits(32), chance.choice((4, 8)), flag()),
        lambda: stream.mwait(bits(8), bits(2)), lambda: stream.pwre(bits(4), bits(4)),
        lambda: stream.pwrx(bits(4), bits(4)),
        lambda: chance.random() < 0.1 and stream.raw(chance.choice((b"\2\xff", b"\xad", b"\5"))),
    ]
    for _ in range(count):
        chance.choice(writers)()
    return bytes(stream.pad(16 - len(stream) % 8))


def recorded(tmp_path, stream, pieces=1):
    recording = TraceRecording()
    size = len(stream) // pieces + 1
    for at in range(0, len(stream), size):
        recording.trace(stream[at:at + size], 100)
    return recording.write(tmp_path / "perf.data")


@pytest.mark.parametrize("seed", range(3))
def test_random_streams_agree_with_libipt(tmp_path, seed):
    stream = random_stream(seed, 9000)
    found = packets(recorded(tmp_path, stream, pieces=1 + 20 * seed), status=3)
    sound = [(offset, text) for offset, text in found
             if not text.startswith("(bad)") and offset < len(stream)]
    expected = libipt_packets(stream)
    assert len(sound) == len(expected) > 5000
    for (offset, text), (true_offset, start) in zip(sound, expected):
        assert (offset, (text + " ")[:len(start) + 1]) == (true_offset, start + " ")


def test_packets_that_are_newer_than_libipt(tmp_path):
    need("perf")
    stream = (Packets().psb().bbp(4, 4).bip(1, 5).mtc(1).bip(2, 6).bbp(1).bip(31, 2**63).bep(True)
              .raw(b"\x0c").evd(1, 6).cfe(1, 14, True).bbp(2).ovf().raw(b"\x0c").cfe(2))
    path = recorded(tmp_path, bytes(stream))
    found = [text for _, text in packets(path) if text != "PAD"]
    assert found[1:] == [
        "BBP type=0x4 sz=1", "BIP 0x5 id=0x1", "MTC 0x1", "BIP 0x6 id=0x2", "BBP type=0x1 sz=0",
        "BIP 0x8000000000000000 id=0x1f", "BEP ip=1", "TNT TN", "EVD 0x6 type=0x1",
        "CFE type=0x1 vector=0xe ip=1", "BBP type=0x2 sz=0", "OVF", "TNT TN",
        "CFE type=0x2 vector=0x0"]
    assert [text.split()[0] for text in found] == [text.split()[0] for text in perf_packets(path)]

    path = recorded(tmp_path, bytes(Packets().psb().trig(3).trig(1, 500, True).ovf()))
    assert [text for _, text in packets(path)][1:4] == [
        "TRIG trbv=0x3 mult=0 icntv=0 icnt=0x0", "TRIG trbv=0x1 mult=0 icntv=1 icnt=0x1f4 ip=1",
        "OVF"]


def test_a_psb_after_bytes_that_look_like_its_start(tmp_path):
    stream = b"\x19\x02\x82\x02\x82" + bytes(Packets().psb().psbend())
    assert packets(recorded(tmp_path, stream), status=3)[:2] == [(5, "PSB thread 100"),
                                                                 (21, "PSBEND")]


def test_a_bad_packet_is_damage(tmp_path):
    path = recorded(tmp_path, bytes(Packets().psb().raw(b"\2\xff\6\6").psb().ovf()))
    done = run("trace", "--packets", path, status=3)
    assert "00000010 (bad) 4 bytes\n00000014 PSB" in done.out
    assert "corrupt packet in the buffer of thread 100; skipped 4 bytes at offset 16" in done.err


def test_counts_agree_with_perf(traced, built, tmp_path):
    need("perf")
    recording = traced(built("flows.c", "-static"), "recursion").encode(
        tmp_path / "perf.data", cpus=2, timing="cyc", switch_period=500, overflow=2)
    found = Counter(text.split()[0] for _, text in packets(recording) if text != "PAD")
    assert found == Counter(text.split()[0] for text in perf_packets(recording))
