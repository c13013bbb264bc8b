"""A random program, a random run of it, and the packets that a CPU would write for that run.

The run has habits: most decisions depend only on where it is, so its packets repeat as those of a
real program do. The others are random, so the same packets also occur with other stacks.
"""
import random
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from support.elf import Image
from support.programs import need_compiler
from support.pt_packets import Packets

FUNCTIONS = [f"f{number}" for number in range(12)]
RETURN_DEPTH = 64  # the CPU compresses a return only if its call is among this many
SEGMENT_SIZE = 9000

# Each kind of instruction, with its text and its length.
FORMS = {"if": ("{{disp32}} jz {}", 6), "call": ("call {}", 5), "jump": ("{{disp32}} jmp {}", 5),
         "indirect call": ("call *%rax", 2), "indirect jump": ("jmp *%rax", 2),
         "return": ("ret", 1), "nop": ("nop", 1), "retpoline": ("ret", 1)}
ACTIONS = ["call"] * 4 + ["indirect call", "thunk", "tail call", "loop", "indirect jump", "nop"]


class Instruction(NamedTuple):
    kind: str
    target: tuple[str, int] | None = None  # a function, and an instruction's index in it


def random_function(name: str, rng: random.Random) -> list[Instruction]:
    """Each action has a conditional branch before it, which can skip it."""
    code = [Instruction("nop")]
    for action in rng.choices(ACTIONS, k=rng.randint(1, 6)):
        callee = (rng.choice(FUNCTIONS), 0)
        special = {"call": Instruction("call", callee), "thunk": Instruction("call", ("thunk", 0)),
                   "tail call": Instruction("jump", callee), "loop": Instruction("jump", (name, 1))}
        code += [Instruction("if", (name, len(code) + 2)), special.get(action, Instruction(action))]
    return code + [Instruction("return")]


class RandomRun:
    """It begins and ends at the entry point, so its packets can be repeated for a longer trace.

    `cyc_share` is the share of its conditional and indirect branches that have a CYC packet.
    """

    def __init__(self, seed: int, length: int, folder: Path, cyc_share: float = 0):
        self.cyc_share, self.clock_rng = cyc_share, random.Random(seed)
        self.rng = random.Random(seed)
        self.code = {
            "_start": [Instruction("indirect call"), Instruction("indirect jump")],
            "thunk": [Instruction("call", ("thunk", 2)), Instruction("nop"),
                      Instruction("retpoline")],
            **{name: random_function(name, self.rng) for name in FUNCTIONS}}
        self.program = self.build(folder)

        self.instructions: Counter[str] = Counter()  # these four are the truth
        self.calls: Counter[str] = Counter()
        self.cycles: Counter[str] = Counter()
        self.edges: Counter[tuple[int, int]] = Counter()

        self.segments: list[tuple[int, Packets]] = []  # each PSB's address, and what follows it
        self.bits = ""
        self.untimed: list[str] = []  # the stack of each instruction since the last CYC
        self.ring: list[tuple[str, int]] = []
        self.stack: list[tuple[str, int]] = []  # where each caller goes on
        self.habits: dict[object, float] = {}
        self.left = length
        self.run()

    def build(self, folder: Path) -> Path:
        lines = []
        for name, code in self.code.items():
            lines.append(f".globl {name}; .type {name}, @function; {name}:")
            for index, (kind, target) in enumerate(code):
                label = ".L{}_{}".format(*target) if target else ""
                lines.append(f".L{name}_{index}: {FORMS[kind][0].format(label)}")
            lines.append(f".size {name}, . - {name}")
        source, program = folder / "random.s", folder / "random"
        source.write_text("\n".join(lines) + "\n")
        subprocess.run([*need_compiler("x86_64-linux-gnu-gcc -nostdlib -static -Wl,--build-id"),
                        source, "-o", program], check=True)
        start = Image(program).start
        self.address = {(name, index): start(name) + sum(FORMS[one.kind][1] for one in code[:index])
                        for name, code in self.code.items() for index in range(len(code))}
        return program

    def chance(self, here: tuple[str, int]) -> float:
        if self.rng.random() < 0.1:
            return self.rng.random()
        return self.habits.setdefault((here, len(self.stack) % 3), self.rng.random())

    def flush(self) -> Packets:
        packets = self.segments[-1][1].tnt(self.bits)
        self.bits = ""
        return packets

    def begin_segment(self, here: tuple[str, int]) -> None:
        self.segments.append((self.address[here], Packets()))
        self.segments[-1][1].last_ip = self.address[here]
        self.ring.clear()
        self.untimed.clear()

    def maybe_add_cyc(self) -> None:
        """It times the branch that comes next, and its cycles are divided evenly."""
        if self.clock_rng.random() >= self.cyc_share:
            return
        cycles, count = self.clock_rng.randrange(1, 4000), len(self.untimed)
        self.flush().cyc(cycles)
        so_far = [int(passed * (1 / count) * cycles) for passed in range(count)] + [cycles]
        for stack, before, after in zip(self.untimed, so_far, so_far[1:]):
            self.cycles[stack] += after - before
        self.untimed.clear()

    def indirect_jump(self, here: tuple[str, int]) -> tuple[str, int]:
        """A switch, a tail call, or a longjmp to the innermost frame of another function."""
        function, chance = here[0], self.chance(here)
        if function == "_start":
            return function, 0
        outer = self.stack[-min(3, len(self.stack))][0]
        if chance < 0.05 and outer not in (function, "_start"):
            while self.stack[-1][0] != outer:
                self.stack.pop()
            return self.stack.pop()
        if chance < 0.3:
            return FUNCTIONS[int(chance * 1000) % len(FUNCTIONS)], 0
        return function, len(self.code[function]) - 1

    def branch(self, here: tuple[str, int]) -> tuple[str, int] | None:
        """Runs an instruction. Returns its target, or None if it falls through."""
        (kind, target), after = self.code[here[0]][here[1]], (here[0], here[1] + 1)
        if kind == "if":
            # Now and then the stack grows deeper than the CPU's ring of return addresses.
            dives = self.left // 1500 % 4 == 1
            is_call = self.code[here[0]][here[1] + 1].kind.endswith("call")
            skips = (self.left < 0 or len(self.stack) > (2 * RETURN_DEPTH if dives else 7)
                     or (not (dives and is_call) and self.chance(here) < 0.4))
            self.maybe_add_cyc()
            self.bits += "NT"[skips]
            return target if skips else None
        if kind in ("call", "indirect call"):
            self.stack.append(after)
            self.ring[:] = [*self.ring, after][-RETURN_DEPTH:]
        if kind in ("return", "retpoline"):
            target, expected = self.stack.pop(), self.ring.pop() if self.ring else None
            if kind == "return" and target == expected:
                self.bits += "T"
                return target
        if kind in ("indirect call", "retpoline"):
            target = FUNCTIONS[int(self.chance(here) * len(FUNCTIONS))], 0
        elif kind == "indirect jump":
            target = self.indirect_jump(here)
        if target and kind not in ("call", "jump"):
            self.maybe_add_cyc()
            self.flush().tip(self.address[target])
        return target

    def run(self) -> None:
        here = ("_start", 0)
        self.begin_segment(here)
        while self.left > 0 or here != ("_start", 0):
            self.left -= 1
            depth, kind = len(self.stack), self.code[here[0]][here[1]].kind
            self.untimed.append(";".join(name for name, _ in [*self.stack, here]))
            self.instructions[self.untimed[-1]] += 1
            target = self.branch(here)
            if target:
                self.edges[self.address[here], self.address[target]] += 1
                if not target[1] and (len(self.stack) > depth or target[0] != here[0]):
                    self.calls[";".join(name for name, _ in [*self.stack, target])] += 1
            here = target or (here[0], here[1] + 1)
            if kind == "if" and len(self.segments[-1][1]) > SEGMENT_SIZE:
                self.flush()
                self.begin_segment(here)
        self.flush()

    def packets(self, times: int = 1, start_time: int | None = None) -> Packets:
        """With `start_time`, each segment takes a microsecond."""
        packets = Packets()
        ending = (self.address["_start", 0], Packets())
        for number, (address, body) in enumerate([*self.segments * times, ending]):
            packets.sync(address, start_time and start_time + 1000 * number).raw(bytes(body))
        return packets
