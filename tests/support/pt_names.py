"""Which function a file offset is in, according to binutils."""
import bisect
import functools
import os
import re
import subprocess
from typing import NamedTuple


class Function(NamedTuple):
    offset: int  # in the file
    size: int
    names: tuple[str, ...]  # the plainest first


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


@functools.lru_cache(maxsize=None)
def build_id(path: str) -> str:
    found = re.search(r"Build ID: (\w+)", output("readelf", "-n", path))
    return found[1] if found else ""


def symbols(path: str) -> list[tuple[int, int, str]]:
    """Address, size and name: from the file, its separate debug file and its PLT."""
    debug_file = f"/usr/lib/debug/.build-id/{build_id(path)[:2]}/{build_id(path)[2:]}.debug"
    listing = (output("nm", "-SC", "--synthetic", path) + output("nm", "-SCD", path)
               + output("nm", "-SC", debug_file))
    return [(int(address, 16), int(size or "0", 16), re.sub(r"@@?[A-Z].*", "", name))
            for address, size, name in re.findall(r"^(\w+) (?:(\w{8,}) )?[TtWwi] (.*)$", listing,
                                                  re.M)]


@functools.lru_cache(maxsize=None)
def functions(path: str) -> list[Function]:
    """In order. One without a size reaches to the next, or to the end of its section."""
    sections = [(int(address, 16), int(offset, 16), int(size, 16)) for address, offset, size in
                re.findall(r"PROGBITS +(\w+) (\w+) (\w+) \w+ +AX", output("readelf", "-SW", path))]
    sizes: dict[int, int] = {}
    rooms: dict[int, int] = {}
    names: dict[int, set[str]] = {}
    for address, size, name in symbols(path):
        for start, section_offset, section_size in sections:
            if start <= address < start + section_size:
                offset = address - start + section_offset
                sizes[offset] = max(sizes.get(offset, 0), size)
                rooms[offset] = start + section_size - address
                names.setdefault(offset, set()).add(name)
    found: list[Function] = []
    offsets = sorted(sizes)
    for offset, following in zip(offsets, [*offsets[1:], 2**64]):
        if found and not sizes[offset] and offset < found[-1].offset + found[-1].size:
            continue  # a label within a function
        plainest = sorted(names[offset], key=lambda name: (name.startswith("_"), len(name), name))
        size = sizes[offset] or min(following - offset, rooms[offset])
        found.append(Function(offset, size, tuple(plainest)))
    return found


@functools.lru_cache(maxsize=None)
def function_at(path: str, offset: int) -> Function | None:
    known = functions(path)
    position = bisect.bisect_right(known, offset, key=lambda function: function.offset) - 1
    is_within = position >= 0 and offset < known[position].offset + known[position].size
    return known[position] if is_within else None


def function_named(path: str | os.PathLike[str], name: str) -> Function:
    return next(function for function in functions(os.fspath(path)) if name in function.names)
