"""Reads a step log (tests/tracer/log_format.h), and works out the true stack at each step.

A call makes a frame, except a call to the next instruction. A frame dies once the stack pointer has
passed its return address, as of the next transfer of control: the last few instructions of longjmp
still have the frames that they are leaving. A jump makes no frame, so a tail call replaces its
caller. A signal makes a frame at the interrupted instruction, which lasts until sigreturn; handlers
on an alternate stack are not followed.
"""
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

STEP, CODE, THREAD, TASK, NAME, VDSO, MAP, SIGNAL, EXIT = range(9)
KINDS = ("plain", "repeated", "conditional", "jump", "indirect jump", "call", "indirect call",
         "call to next", "return", "system call", "software interrupt")
CALLS = ("call", "indirect call")
JUMPS = ("conditional", "jump", "indirect jump")
INTO_KERNEL = ("system call", "software interrupt")


class Place(NamedTuple):
    address: int
    path: str
    offset: int  # in the file


class Frame(NamedTuple):
    site: Place          # of the call, or of the instruction that a signal came before
    return_address: int
    is_signal: bool
    slot: int            # it lives while the stack pointer is at most this
    made_at: int         # the index of that instruction in its thread; -1 if before a fork


class Step(NamedTuple):
    place: Place
    length: int
    bits: int
    kind: str
    target: Place | None      # where control went; None if into the kernel
    comm: str
    stack: tuple[Frame, ...]  # outermost first


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: str


@dataclass
class Process:
    pid: int
    mappings: list[Mapping]
    places: dict[int, Place] = field(default_factory=dict)

    def place(self, address: int) -> Place:
        if address not in self.places:
            self.places[address] = next(
                (Place(address, each.path, address - each.start + each.offset)
                 for each in reversed(self.mappings) if each.start <= address < each.end),
                Place(address, "", address))
        return self.places[address]


@dataclass
class Thread:
    process: Process
    comm: str
    stack: tuple[Frame, ...] = ()
    steps: list[Step] = field(default_factory=list)
    unfinished: tuple[Place, int, int, str, int] | None = None  # a step that lacks its target
    interrupted: Place | None = None
    has_jumped: bool = False

    def arrive(self, address: int) -> None:
        if not self.unfinished:
            return
        place, length, bits, kind, stack_pointer = self.unfinished
        self.unfinished = None
        target = None if kind in INTO_KERNEL else self.process.place(address)
        self.steps.append(Step(place, length, bits, kind, target, self.comm, self.stack))
        self.has_jumped = address != place.address + length
        if kind in CALLS:
            self.unwind(stack_pointer)
            self.stack += (Frame(place, place.address + length, False, stack_pointer - bits // 8,
                                 len(self.steps) - 1),)

    def unwind(self, stack_pointer: int) -> None:
        while self.stack and self.stack[-1].slot < stack_pointer:
            self.stack = self.stack[:-1]

    def step(self, address: int, length: int, bits: int, kind: str, stack_pointer: int) -> None:
        self.arrive(address)
        if self.interrupted:  # the code that calls sigreturn runs one or two words further up
            self.stack += (Frame(self.interrupted, self.interrupted.address, True,
                                 stack_pointer + 8, len(self.steps)),)
            self.interrupted = None
        elif self.has_jumped or (self.stack and self.stack[-1].is_signal):
            self.unwind(stack_pointer)
        self.unfinished = (self.process.place(address), length, bits, kind, stack_pointer)
        if kind in INTO_KERNEL:
            self.arrive(address + length)

    def interrupt(self, address: int, stack_pointer: int) -> None:
        self.arrive(address)
        self.unwind(stack_pointer)
        self.interrupted = self.process.place(address)


def records(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    at = 0
    while at < len(data):
        kind, words, value = struct.unpack_from("HHI", data, at)
        yield kind, value, data[at + 8:at + 8 + 8 * words]
        at += 8 + 8 * words


def text(data: bytes) -> str:
    return data.split(b"\0")[0].decode()


def offspring(maker: Thread, pid: int) -> Thread:
    if pid == maker.process.pid:
        return Thread(maker.process, maker.comm)
    return Thread(Process(pid, list(maker.process.mappings)), maker.comm,
                  tuple(frame._replace(made_at=-1) for frame in maker.stack))


def read_log(path: Path) -> tuple[dict[int, Thread], list[bytes]]:
    """The threads by id, in order of birth, and the image of each vdso."""
    threads: dict[int, Thread] = {}
    codes: list[tuple[int, int, int, str]] = []
    vdsos: list[bytes] = []
    thread = Thread(Process(0, []), "")
    for kind, value, body in records(path.read_bytes()):
        word = int.from_bytes(body[:8], "little")
        if kind == STEP:
            thread.step(*codes[value], word)
        elif kind == CODE:
            codes.append((word, body[24], body[25], KINDS[body[26]]))
        elif kind == THREAD:
            thread = threads[value]
        elif kind == TASK:
            pid, tid = struct.unpack("II", body)
            threads[tid] = offspring(thread, pid)
        elif kind == NAME:
            thread.comm = text(body)
            if value:
                thread.process, thread.stack = Process(thread.process.pid, []), ()
        elif kind == VDSO:
            vdsos.append(body)
        elif kind == MAP:
            start, end, offset = struct.unpack_from("3Q", body)
            thread.process.mappings.append(Mapping(start, end, offset, text(body[40:])))
            thread.process.places.clear()
        elif kind == SIGNAL:
            thread.interrupt(*struct.unpack("QQ", body))
        elif kind == EXIT:
            thread.arrive(word)
    return threads, vdsos
