"""Checks that no command's CPU time grows much faster than its input."""
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple, Optional

from measure import PERFCONV, measure

FACTOR, LIMIT = 10, 12
TURNS_PER_RUN = 3


class Shape(NamedTuple):
    samples: int
    stacks: int
    threads: int = 4
    events: int = 1


# For each quantity, a small recording and a large one. More stacks, threads or events come with
# as many more samples, so that each has the same number.
SHAPES = {
    "samples": (Shape(50_000, 1000), Shape(500_000, 1000)),
    "stacks": (Shape(30_000, 30_000), Shape(300_000, 300_000)),
    "threads": (Shape(20_000, 1000, threads=2000), Shape(200_000, 1000, threads=20_000)),
    "events": (Shape(30_000, 1000, events=100), Shape(300_000, 1000, events=1000)),
}

# The commands, by the kind of recording that they need. {input} stands for that recording.
COMMANDS = {
    "stacks": ["folded", "folded --tid", "flamegraph", "flamegraph --flamechart",
               "flamegraph --base {input}", "pprof", "callgrind", "stats",
               "stats --format json", "stats --by line", "stats --by tid,function",
               "stats --across threads", "stats --base {input}",
               "stats --focus f7 --hide f3 --root thread", "annotate", "info", "heatmap", "chains",
               "report", "firefox", "perfetto", "batch --to folded,stats -d {scratch}"],
    "branches": ["branches", "chains", "pgo --for llvm", "pgo --for bolt", "stats", "report"],
    "switches": ["folded --event wall", "report", "firefox", "perfetto"],
}


def recording_of(folder: Path, kind: str, shape: Shape) -> Path:
    """Writes it, unless that has been done before."""
    target, partial = folder / "-".join(map(str, [kind, *shape])), folder / "partial"
    if not target.exists():
        subprocess.run([sys.executable, "-m", "support.growth_workload", str(partial), kind,
                        *map(str, shape)], check=True, cwd=Path(__file__).parents[1])
        partial.rename(target)
    return target


def cpu_seconds(command: str, recording: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        words = [word.format(input=recording, scratch=scratch) for word in command.split()]
        return measure([PERFCONV, *words, "-j1", str(recording)]).cpu_seconds


def growth_of(command: str, small: Path, large: Path, runs: int) -> tuple[float, float]:
    """
    The ratio, and the large recording's time. Other load only adds time, so the least of several
    runs counts. The large one is run again only while it is worse than linear, and in turns with
    the small one, so that both meet the same load. A ratio over the limit gets more turns.
    """
    before = min(cpu_seconds(command, small) for _ in range(runs))
    after = cpu_seconds(command, large)
    for turn in range(1, TURNS_PER_RUN * runs):
        if after <= (FACTOR if turn < runs else LIMIT) * before:
            break
        before = min(before, cpu_seconds(command, small))
        after = min(after, cpu_seconds(command, large))
    return after / before, after


def check_growth(folder: Path, runs: int, wanted: Optional[list[str]]) -> list[str]:
    """Prints a table, and returns a line for each command that grows too fast."""
    folder.mkdir(exist_ok=True)
    failures = []
    print(f"\ngrowth of CPU time for {FACTOR} times the".ljust(55)
          + "".join(f"{quantity:>16}" for quantity in SHAPES))
    for kind, commands in COMMANDS.items():
        for command in (each for each in commands if not wanted or each in wanted):
            label = command if kind == "stacks" else f"{command}, of {kind}"
            row = f"  {label:52}"
            for quantity, shapes in SHAPES.items():
                if kind == "switches" and quantity == "events":
                    continue
                small, large = (recording_of(folder, kind, shape) for shape in shapes)
                ratio, seconds = growth_of(command, small, large, runs)
                row += f"{ratio:6.1f}× ({seconds:4.2f} s)"
                if ratio > LIMIT:
                    failures.append(f"`{label}` takes {ratio:.1f} times as long for {FACTOR} times "
                                    f"the {quantity}; the limit is {LIMIT}.")
            print(row, flush=True)
    return failures
