"""Where a program's functions are, according to LLVM's tools."""
import functools
import re
import subprocess

PAGE = 4096


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.lru_cache(maxsize=None)
def describe(path, _modified):
    headers = output("llvm-readelf", "--file-header", "--segments", "--notes", path)
    segments = [(int(offset, 16), int(address, 16), int(size, 16)) for offset, address, size in
                re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", headers)]
    build_id = re.search(r"Build ID: (\w+)", headers)
    symbols = {name: (int(address, 16), int(size or "0", 16)) for address, size, name in
               re.findall(r"^(\w+) (\w+)? ?[TtWwi] (.*)$", output("llvm-nm", "-S", path), re.M)}
    return "DYN (" in headers, segments, build_id and bytes.fromhex(build_id[1]), symbols


class Image:
    """A program as loaded at `base`, or where it must be if it cannot move."""

    def __init__(self, path, base=0):
        self.path = path
        movable, self.segments, self.build_id, self.symbols = describe(
            str(path), path.stat().st_mtime_ns)
        self.base = base if movable else 0

    def code_mappings(self):
        for offset, address, size in self.segments:
            start = address - address % PAGE
            end = address + size + -(address + size) % PAGE
            yield self.base + start, end - start, offset - offset % PAGE

    def start(self, name):
        return self.base + self.symbols[name][0]

    def end(self, name):
        return self.start(name) + self.symbols[name][1]

    def stack(self, *names):
        """Addresses within these functions, which are given root first, as a chain has them."""
        return [self.start(name) + 1 for name in reversed(names)]
