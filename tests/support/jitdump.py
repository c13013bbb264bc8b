"""Writes jitdump files, as a JIT compiler for x86-64 would.

    bytes(Jitdump(pid).load(time, address, "name", code).move(later, 0, other_address))
"""
import struct

MAGIC, VERSION, HEADER_SIZE, X86_64 = 0x4a695444, 1, 40, 62
LOAD, MOVE, DEBUG_INFO = range(3)


class Jitdump:
    """Times are CLOCK_MONOTONIC's, or with `cpu_time` the TSC's."""

    def __init__(self, pid, endian="<", cpu_time=False):
        self.pid, self.endian, self.loads = pid, endian, []
        self.data = struct.pack(endian + "6I2Q", MAGIC, VERSION, HEADER_SIZE, X86_64, 0, pid, 0,
                                cpu_time)

    def __bytes__(self):
        return self.data

    def record(self, kind, time, *words, rest=b""):
        body = struct.pack(f"{self.endian}2I{len(words)}Q", self.pid, self.pid, *words) + rest
        self.data += struct.pack(self.endian + "2IQ", kind, 16 + len(body), time) + body
        return self

    def load(self, time, address, name, code=bytes(64)):
        self.loads.append((address, len(code)))
        return self.record(LOAD, time, address, address, len(code), len(self.loads) - 1,
                           rest=name.encode() + b"\0" + code)

    def move(self, time, index, address):
        """`index` counts the loads from 0."""
        old_address, size = self.loads[index]
        return self.record(MOVE, time, address, old_address, address, size, index)
