"""What perfconv makes of a trace, in the forms that the truth about it has."""
import collections
from typing import Any

from .product import folded, run


def addresses(*arguments: Any, **more: Any) -> dict[int, list[int]]:
    threads: dict[int, list[int]] = {}
    for line in run("trace", "--instructions", *arguments, **more).out.splitlines():
        address, tid, _, _ = line.split("\t")
        threads.setdefault(int(tid), []).append(int(address, 16))
    return threads


def packets(*arguments: Any, **more: Any) -> list[tuple[int, str]]:
    lines = run("trace", "--packets", *arguments, **more).out.splitlines()
    return [(int(offset, 16), text) for offset, text in (line.split(" ", 1) for line in lines)]


def named_as(recording: Any, name: str, aliases: dict[str, str]) -> str:
    """binutils has no names for the stubs of a static program."""
    if name.endswith("@plt") and name not in aliases:
        return f"[{next(iter(recording)).comm}]"
    return aliases.get(name.split("@@")[0], name)


def stacks(recording: Any, *arguments: Any) -> collections.Counter[str]:
    aliases = recording.aliases()
    found: collections.Counter[str] = collections.Counter()
    for stack, weight in folded("--no-inline", recording, *arguments).items():
        found[";".join(named_as(recording, name, aliases) for name in stack.split(";"))] += weight
    return found
