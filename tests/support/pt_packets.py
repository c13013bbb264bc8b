"""Intel PT packets, one method for each, for traces that are written out in a test.

    packets = Packets().sync(app.start("main")).tnt("TTN").tip(app.start("leaf")).pgd()

pt_writer.py puts them into a recording.
"""
from typing import Self

# The forms of an address: the header's IPBytes field, and the size of the payload.
IP_FORMS = {"suppressed": (0, 0), "low16": (1, 2), "low32": (2, 4), "extended48": (3, 6),
            "low48": (4, 6), "full": (6, 8)}


class Packets:
    """Each method appends and returns the same object. `has_ip` says that a FUP follows."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.last_ip: int | None = None
        self.item_size = 8

    def __bytes__(self) -> bytes:
        return bytes(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def raw(self, data: bytes) -> Self:
        self.data += data
        return self

    def put(self, header: list[int], payload: int = 0, size: int = 0) -> Self:
        return self.raw(bytes(header) + (payload % 256**size).to_bytes(size, "little"))

    def pad(self, count: int = 1) -> Self:
        return self.raw(bytes(count))

    def psb(self) -> Self:
        self.last_ip = 0
        return self.put([0x02, 0x82] * 8)

    def psbend(self) -> Self:
        return self.put([0x02, 0x23])

    def sync(self, ip: int | None = None, tsc: int | None = None, bits: int = 64) -> Self:
        """A whole PSB+. Without `ip`, control flow is not being traced at that point."""
        self.psb()
        if tsc is not None:
            self.tsc(tsc)
        self.mode_exec(bits)
        if ip is not None:
            self.fup(ip)
        return self.psbend()

    def ovf(self) -> Self:
        self.last_ip = None
        return self.put([0x02, 0xf3])

    def stop(self) -> Self:
        return self.put([0x02, 0x83])

    def tnt(self, outcomes: str, long: bool = False) -> Self:
        """Outcomes such as "TTN", oldest first, in as many packets as they need."""
        room = 47 if long else 6
        for at in range(0, len(outcomes), room):
            bits = int("1" + outcomes[at:at + room].replace("T", "1").replace("N", "0"), 2)
            if long:
                self.put([0x02, 0xa3], bits, 6)
            else:
                self.put([bits << 1])
        return self

    def shortest_form(self, ip: int | None) -> str:
        if ip is None:
            return "suppressed"
        changed = 2**64 - 1 if self.last_ip is None else ip ^ self.last_ip
        fits = {"low16": changed < 2**16, "low32": changed < 2**32,
                "extended48": ip >> 47 in (0, 2**17 - 1), "low48": changed < 2**48, "full": True}
        return next(form for form, does_fit in fits.items() if does_fit)

    def address(self, opcode: int, ip: int | None, form: str | None) -> Self:
        field, size = IP_FORMS[form or self.shortest_form(ip)]
        if size:
            self.last_ip = ip
        return self.put([field << 5 | opcode], ip or 0, size)

    def tip(self, ip: int | None, form: str | None = None) -> Self:
        """`form` is a key of IP_FORMS; by default the shortest that will do."""
        return self.address(0x0d, ip, form)

    def pge(self, ip: int | None, form: str | None = None) -> Self:
        return self.address(0x11, ip, form)

    def pgd(self, ip: int | None = None, form: str | None = None) -> Self:
        return self.address(0x01, ip, form)

    def fup(self, ip: int | None, form: str | None = None) -> Self:
        return self.address(0x1d, ip, form)

    def mode_exec(self, bits: int = 64, interrupts: bool = False) -> Self:
        return self.put([0x99, {16: 0, 64: 1, 32: 2}[bits] | interrupts << 2])

    def mode_tsx(self, in_transaction: bool = False, aborted: bool = False) -> Self:
        return self.put([0x99, 0x20 | aborted << 1 | in_transaction])

    def pip(self, cr3: int, non_root: bool = False) -> Self:
        return self.put([0x02, 0x43], cr3 >> 5 << 1 | non_root, 6)

    def vmcs(self, address: int) -> Self:
        return self.put([0x02, 0xc8], address >> 12, 5)

    def tsc(self, value: int) -> Self:
        return self.put([0x19], value, 7)

    def tma(self, crystal: int, fast_counter: int = 0) -> Self:
        return self.put([0x02, 0x73], crystal & 0xffff | fast_counter << 24, 5)

    def mtc(self, value: int) -> Self:
        return self.put([0x59], value, 1)

    def cyc(self, cycles: int) -> Self:
        self.put([(cycles & 31) << 3 | (cycles > 31) << 2 | 3])
        cycles >>= 5
        while cycles:
            self.put([(cycles & 127) << 1 | (cycles > 127)])
            cycles >>= 7
        return self

    def cbr(self, ratio: int) -> Self:
        return self.put([0x02, 0x03, ratio, 0])

    def mnt(self, payload: int) -> Self:
        return self.put([0x02, 0xc3, 0x88], payload, 8)

    def ptw(self, payload: int, size: int = 8, has_ip: bool = False) -> Self:
        return self.put([0x02, has_ip << 7 | {4: 0, 8: 1}[size] << 5 | 0x12], payload, size)

    def exstop(self, has_ip: bool = False) -> Self:
        return self.put([0x02, has_ip << 7 | 0x62])

    def mwait(self, hints: int, extensions: int = 0) -> Self:
        return self.put([0x02, 0xc2], hints | extensions << 32, 8)

    def pwre(self, state: int, substate: int = 0, by_hardware: bool = False) -> Self:
        return self.put([0x02, 0x22, by_hardware << 7, state << 4 | substate])

    def pwrx(self, last_state: int, deepest_state: int, wake_reason: int = 1) -> Self:
        return self.put([0x02, 0xa2, last_state << 4 | deepest_state], wake_reason, 4)

    def bbp(self, block_type: int, item_size: int = 8) -> Self:
        self.item_size = item_size
        return self.put([0x02, 0x63, {4: 1, 8: 0}[item_size] << 7 | block_type])

    def bip(self, item: int, payload: int) -> Self:
        """Outside a block, its first byte would be a TNT."""
        return self.put([item << 3 | 4], payload, self.item_size)

    def bep(self, has_ip: bool = False) -> Self:
        return self.put([0x02, has_ip << 7 | 0x33])

    def cfe(self, event_type: int, vector: int = 0, has_ip: bool = False) -> Self:
        return self.put([0x02, 0x13, has_ip << 7 | event_type, vector])

    def evd(self, data_type: int, payload: int) -> Self:
        return self.put([0x02, 0x53, data_type], payload, 8)

    def trig(self, triggers: int, instructions: int | None = None, has_ip: bool = False,
             multiple: bool = False) -> Self:
        has_count = instructions is not None
        return self.put([0xd9, has_ip << 7 | has_count << 6 | multiple << 5, triggers],
                        instructions or 0, 2 * has_count)
