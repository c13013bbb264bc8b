"""Where a program's functions are, according to binutils."""
import bisect
import functools
import re

from .programs import output

PAGE = 4096


@functools.lru_cache(maxsize=None)
def describe(path, _modified):
    headers = output("readelf", "--wide", "--file-header", "--segments", "--notes", path)
    segments = [(int(offset, 16), int(address, 16), int(size, 16)) for offset, address, size in
                re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", headers)]
    build_id = re.search(r"Build ID: (\w+)", headers)
    # Without a target, nm first loads every compiler's LTO plugin, which takes ten times as long.
    target = "elf{}-{}".format(*re.search(r"ELF(32|64)\n.*(little|big) endian", headers).groups())
    symbols = {name: (int(address, 16), int(size or "0", 16)) for address, size, name in
               re.findall(r"^(\w+) (\w+)? ?[TtWwi] (.*)$",
                          output("nm", "-S", f"--target={target}", path), re.M)}
    return "DYN (" in headers, segments, build_id and bytes.fromhex(build_id[1]), symbols


@functools.lru_cache(maxsize=None)
def instructions(path, _modified):
    """The address and mnemonic of each instruction, in order."""
    is_x86 = re.search("Machine:.*(X86|386)", output("readelf", "--file-header", path))
    listing = output("objdump" if is_x86 else "llvm-objdump", "--disassemble",
                     "--no-show-raw-insn", path)
    return [(int(address, 16), mnemonic)
            for address, mnemonic in re.findall(r"^ *(\w+): *\t(\S+)", listing, re.M)]


class Image:
    """A program as loaded at `base`, or where it must be if it cannot move."""

    def __init__(self, path, base=0):
        self.path = path
        movable, self.segments, self.build_id, self.symbols = describe(
            str(path), path.stat().st_mtime_ns)
        self.base = base if movable else 0
        self.inside = functools.lru_cache(maxsize=None)(self.inside)

    def code_mappings(self):
        for offset, address, size in self.segments:
            start = address - address % PAGE
            end = address + size + -(address + size) % PAGE
            yield self.base + start, end - start, offset - offset % PAGE

    def start(self, name):
        return self.base + self.symbols[name][0]

    def end(self, name):
        return self.start(name) + self.symbols[name][1]

    def instructions(self, name):
        """Where each instruction of a function starts, and its mnemonic."""
        listing = instructions(str(self.path), self.path.stat().st_mtime_ns)
        first, end = (bisect.bisect_left(listing, (address - self.base,))
                      for address in (self.start(name), self.end(name)))
        return [(self.base + address, mnemonic) for address, mnemonic in listing[first:end]]

    def returns(self, name):
        """The address after each of a function's calls."""
        listing = self.instructions(name)
        return [after for (_, mnemonic), (after, _) in zip(listing, listing[1:])
                if re.fullmatch("call.?|blr?", mnemonic)]

    def inside(self, name):
        """Just after the first call of a function, or halfway through it if it makes none."""
        listing = self.instructions(name) or [(self.start(name), "")]
        return [*self.returns(name), listing[len(listing) // 2][0]][0]

    def stack(self, *names):
        """Addresses within these functions, which are given root first, as a chain has them."""
        return [self.inside(name) for name in reversed(names)]
