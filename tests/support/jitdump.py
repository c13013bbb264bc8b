"""Writes jitdump files, as a JIT compiler for x86-64 would.

    bytes(Jitdump(pid).load(time, address, "name", code).move(later, 0, other_address))
"""
import struct

MAGIC, VERSION, HEADER_SIZE, X86_64 = 0x4a695444, 1, 40, 62
LOAD, MOVE, DEBUG_INFO, CLOSE, UNWINDING_INFO = range(5)
V8_PADDING = 0xdeadbeef


def eh_frame(code_size, frame_size):
    """The unwind table of x86-64 code that keeps its return address so far above its stack pointer.

    It is meant to follow the code, at the next multiple of 8.
    """
    # The return address is register 16, at CFA - 8. Addresses are 4 bytes, and relative.
    cie = struct.pack("<II", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b" + b"\x0c\7\x08\x90\1\0\0"
    to_code = -(code_size + -code_size % 8) - len(cie) - 8
    fde = struct.pack("<IIiIB", 20, len(cie) + 4, to_code, code_size, 0)
    return cie + (fde + bytes([0x0e, frame_size + 8])).ljust(24, b"\0")


class Jitdump:
    """Times are CLOCK_MONOTONIC's, or with `cpu_time` the TSC's."""

    def __init__(self, pid, endian="<", cpu_time=False, machine=X86_64, padding=0):
        self.pid, self.endian, self.loads = pid, endian, []
        self.data = struct.pack(endian + "6I2Q", MAGIC, VERSION, HEADER_SIZE, machine, padding, pid,
                                0, cpu_time)

    def __bytes__(self):
        return self.data

    def add(self, kind, time, body):
        self.data += struct.pack(self.endian + "2IQ", kind, 16 + len(body), time) + body
        return self

    def record(self, kind, time, *words, rest=b""):
        body = struct.pack(f"{self.endian}2I{len(words)}Q", self.pid, self.pid, *words)
        return self.add(kind, time, body + rest)

    def lines(self, time, address, entries):
        """For the next load at that address. An entry is an offset, a file in bytes, and a line."""
        body = struct.pack(self.endian + "2Q", address, len(entries)) + b"".join(
            struct.pack(self.endian + "Q2I", address + offset, line, 0) + file + b"\0"
            for offset, file, line in entries)
        return self.add(DEBUG_INFO, time, body + bytes(-len(body) % 8))

    def unwinding(self, time, table):
        """For the next load. The table is followed by an .eh_frame_hdr that lists nothing."""
        header = b"\1\x1b\3\x3b" + struct.pack(self.endian + "i3I", -len(table) - 4, 0, 0, 0)
        size = len(table + header)
        body = struct.pack(self.endian + "3Q", size, len(header), size) + table + header
        return self.add(UNWINDING_INFO, time, body + bytes(-len(body) % 8))

    def load(self, time, address, name, code=bytes(64)):
        self.loads.append((address, len(code)))
        return self.record(LOAD, time, address, address, len(code), len(self.loads) - 1,
                           rest=name.encode() + b"\0" + code)

    def move(self, time, index, address):
        """`index` counts the loads from 0."""
        old_address, size = self.loads[index]
        return self.record(MOVE, time, address, old_address, address, size, index)
