"""Intel PT recordings of real programs, made without the hardware, and the truth about them.

    steps = trace(folder, program, "recursion")
    recording = steps.encode(path, cpus=2, timing="cyc", overflow=3)
    assert decode(recording.path) == recording.addresses()

The truth comes from single-stepping and from binutils, never from a decoder. pt_log.py gives the
rules for stacks.
"""
import itertools
import os
import random
import struct
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from . import pt_names
from .product import BUILD
from .pt_log import CALLS, JUMPS, Frame, Place, Step, read_log

CYCLES_PER_NANOSECOND = 3.6
FATES = ("held", "overflow", "lost", "filtered", "overwritten", "interrupt")
BUSY = {"interrupt_period": 300, "switch_period": 900, "psb_period": 256, "chunk": 300}


def described(options: dict[str, object]) -> str:
    """A test's id for the encoder's options."""
    return ",".join(f"{name}={value}" for name, value in options.items() if name not in BUSY)


class Instruction(NamedTuple):
    """One that ran. Its fate is "held" if the trace holds it, and otherwise says why not."""
    address: int
    path: str
    offset: int
    length: int
    bits: int
    kind: str             # one of pt_log.KINDS
    target: Place | None  # where control went; None if into the kernel
    comm: str
    stack: tuple[Frame, ...]
    tid: int
    position: int         # among all that its thread ran
    buffer: int           # the CPU, given buffers per CPU
    time: int             # at which it retired, on the clock of the records
    cycles: int
    fate: str

    @property
    def place(self) -> Place:
        return Place(self.address, self.path, self.offset)

    @property
    def taken(self) -> bool:
        if self.kind == "conditional":
            return self.target is not None and self.target.address != self.address + self.length
        return self.kind not in ("plain", "repeated")


class Gap(NamedTuple):
    tid: int
    position: int
    length: int
    fate: str


class Steps:
    """A program's run. `threads` has each thread's steps, and `pids` its process.

    `mappings` has each process's since its last exec.
    """

    def __init__(self, log: Path):
        self.log = log
        threads, vdsos = read_log(log)
        self.threads: dict[int, list[Step]] = {tid: each.steps for tid, each in threads.items()}
        self.pids = {tid: each.process.pid for tid, each in threads.items()}
        self.mappings = {each.process.pid: each.process.mappings for each in threads.values()}
        self.vdso = log.with_suffix(".vdso")
        self.vdso.write_bytes(vdsos[0] if vdsos else b"")

    def __len__(self) -> int:
        return sum(map(len, self.threads.values()))

    def cache_vdso(self, cache: Path | None = None) -> None:
        """Puts the vdso into a build-id cache, by default ~/.debug, as `perf record` does."""
        cache = cache or Path.home() / ".debug"
        build_id = pt_names.build_id(str(self.vdso))
        entry, link = cache / "[vdso]" / build_id, cache / ".build-id" / build_id[:2] / build_id[2:]
        if not link.exists():
            entry.mkdir(parents=True)
            (entry / "vdso").write_bytes(self.vdso.read_bytes())
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(entry, link.parent))

    def encode(self, path: Path, *, seed: int = 1, overflow: int = 0, lost: int = 0,
               snapshots: int = 0, only: tuple[Path, str] | None = None,
               **options: int | str) -> "Traced":
        """Writes a recording. The same steps, seed and options give the same file.

        cpus                buffers per CPU, on this many; 0 (the default) for a buffer per thread
        timing              "none", "tsc", "mtc" (the default) or "cyc"; each adds to the last
        mtc_period          an MTC every 2**N crystal ticks (3)
        psb_period          in bytes (2048)
        return_compression  (True)
        long_tnt, deferred_tips
        interrupt_period    an interrupt every so many instructions, on average
        switch_period       likewise a context switch, after which the thread is on any idle CPU
        cpu_wide            SWITCH_CPU_WIDE records (True), or else SWITCH
        chunk               about how many bytes an AUXTRACE record has (4096)
        split_packets       AUXTRACE records may end within a packet
        build_id_mmaps      build ids in MMAP2 records, instead of inodes and the feature
        pipe
        overflow, lost      how many overflows, and how many times that the AUX buffer fills
        snapshots           snapshot mode with this many, of which the last is at the end
        snapshot_size       the bytes that a buffer then keeps (4096)
        only                an address filter: an object, and a function in it
        """
        chance = random.Random(seed)
        if snapshots:
            options.setdefault("snapshot_size", 4096)
        incidents = ["overflow"] * overflow + ["lost"] * lost + ["snapshot"] * (snapshots - 1)
        chance.shuffle(incidents)
        spacing = len(self) // (len(incidents) + 1)
        arguments = [f"{name}={spacing * number - chance.randint(0, spacing // 4)}:"
                     f"{chance.randint(1, min(spacing // 4 + 1, 300))}"
                     for number, name in enumerate(incidents, 1)]
        if only:
            function = pt_names.function_named(*only)
            arguments.append(f"filter={function.offset}:{function.size}:{only[0].resolve()}")
        arguments += [f"{name}={value if isinstance(value, str) else int(value)}"
                      for name, value in options.items()]
        ledger = path.with_name(path.name + ".ledger")
        subprocess.run([BUILD / "pt-encode", self.log, path, f"ledger={ledger}", f"seed={seed}",
                        *arguments], check=True)
        rows = ledger.read_bytes()
        ledger.unlink()
        return Traced(path, self, rows)


class Traced:
    """A recording. By thread, `ran` has every instruction and `threads` those that it holds."""

    def __init__(self, path: Path, steps: Steps, ledger: bytes):
        self.path, self.steps = path, steps
        self.ran: dict[int, list[Instruction]] = {tid: [] for tid in steps.threads}
        for time, _, tid, buffer, cycles, fate in struct.iter_unpack("QQIHBB", ledger):
            position = len(self.ran[tid])
            place, length, bits, kind, target, comm, stack = steps.threads[tid][position]
            self.ran[tid].append(Instruction(*place, length, bits, kind, target, comm, stack, tid,
                                             position, buffer, time, cycles, FATES[fate]))
        self.threads = {tid: held for tid, ran in self.ran.items()
                        if (held := [each for each in ran if each.fate == "held"])}

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    def __iter__(self) -> Iterator[Instruction]:
        return itertools.chain.from_iterable(self.threads.values())

    def __len__(self) -> int:
        return sum(map(len, self.threads.values()))

    @property
    def cycles(self) -> int:
        """Of the instructions that are held. The trace's clocks also run in the kernel."""
        return sum(each.cycles for each in self)

    @property
    def nanoseconds(self) -> float:
        return self.cycles / CYCLES_PER_NANOSECOND

    def addresses(self) -> dict[int, list[int]]:
        return {tid: [each.address for each in held] for tid, held in self.threads.items()}

    def gaps(self) -> list[Gap]:
        """Each thread's runs of instructions that are not held."""
        runs = (list(run) for ran in self.ran.values()
                for fate, run in itertools.groupby(ran, lambda each: each.fate) if fate != "held")
        return [Gap(run[0].tid, run[0].position, len(run), run[0].fate) for run in runs]

    def function(self, place: Place | Instruction) -> pt_names.Function | None:
        path = str(self.steps.vdso) if place.path == "[vdso]" else place.path
        return pt_names.function_at(path, place.offset)

    def name(self, place: Place | Instruction) -> str:
        """The function's name, or else its object's in brackets."""
        function = self.function(place)
        return function.names[0] if function else f"[{os.path.basename(place.path).strip('[]')}]"

    def aliases(self) -> dict[str, str]:
        """From every name of each function that ran, to the one that is used here."""
        functions = filter(None, {self.function(each) for each in self})
        return {name: function.names[0] for function in functions for name in function.names}

    def names(self, instruction: Instruction) -> tuple[str, ...]:
        """The functions on its stack, root first, and then its own."""
        return (*(self.name(frame.site) for frame in instruction.stack), self.name(instruction))

    def folded(self, weight: str = "instructions", comm: bool = True,
               instructions: Iterable[Instruction] | None = None) -> Counter[str]:
        """Maps "comm;root;leaf" to its "instructions", taken "branches" or "cycles"."""
        stacks: Counter[str] = Counter()
        for each in self if instructions is None else instructions:
            amount = {"instructions": 1, "branches": each.taken, "cycles": each.cycles}[weight]
            stacks[";".join((each.comm,) * comm + self.names(each))] += amount
        return +stacks

    def is_tail_call(self, instruction: Instruction) -> bool:
        """A jump to the start of another function, as from a PLT stub too."""
        target = instruction.target
        if instruction.kind not in JUMPS or not instruction.taken or not target:
            return False
        callee = self.function(target)
        return bool(callee and callee.offset == target.offset
                    and callee != self.function(instruction))

    def call_edges(self, tail_calls: bool = False) -> Counter[tuple[str, str]]:
        """Counts (caller, callee). The caller of a tail call is the function that jumps."""
        return Counter((self.name(each), self.name(each.target)) for each in self if each.target
                       and (each.kind in CALLS or tail_calls and self.is_tail_call(each)))

    def calls(self, tail_calls: bool = False) -> Counter[str]:
        counts: Counter[str] = Counter()
        for (_, callee), count in self.call_edges(tail_calls).items():
            counts[callee] += count
        return counts


def trace(folder: Path, *command: str | Path, from_entry: bool = False, aslr: bool = True,
          status: int = 0) -> Steps:
    """Steps through a command. `from_entry` skips the long start of the dynamic loader."""
    log = folder / "steps.log"
    flags = ["--from-entry"] * from_entry + ["--no-aslr"] * (not aslr)
    done = subprocess.run([BUILD / "pt-step", *flags, log, *command], env={"LC_ALL": "C"},
                          cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=300)
    assert done.returncode == status, done.stderr
    return Steps(log)
