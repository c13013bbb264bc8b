"""Times the reading of `perf script` text against stackcollapse-perf.pl, if that is on PATH."""
import shutil
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

PEER = "stackcollapse-perf.pl"
SIZE = 200 * 2**20  # The text of the whole recording would take gigabytes, and the script minutes.

Measure = Callable[[list[str]], tuple[float, float]]


def text_of(recording: Path) -> Path:
    """Prints the recording's first samples, unless that has been done before."""
    target, partial = recording.with_suffix(".txt"), recording.with_name("partial")
    if target.exists():
        return target
    command = ["perf", "script", "--no-inline", "-i", str(recording)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as perf, partial.open("wb") as out:
        assert perf.stdout
        size = 0
        for line in perf.stdout:
            size += out.write(line)
            if size >= SIZE and line == b"\n":
                perf.terminate()
                break
    return partial.rename(target)


def compare_text(perfconv: str, recording: Path, runs: int, measure: Measure) -> None:
    """`measure` gives a command's seconds and its megabytes at the peak."""
    text = text_of(recording)
    commands = {name: [perfconv, name, str(text)] for name in ("folded", "flamegraph", "pprof")}
    if shutil.which(PEER):
        commands = {PEER: [PEER, str(text)], **commands}
    measure(commands["folded"])  # brings the text into the page cache
    results: dict[str, list[tuple[float, float]]] = {label: [] for label in commands}
    for _ in range(runs):
        for label, command in commands.items():
            results[label].append(measure(command))

    medians = {label: [statistics.median(column) for column in zip(*measured)]
               for label, measured in results.items()}
    print(f"\ntext ({text.stat().st_size / 2**20:.0f} MB)".ljust(32)
          + "   seconds   peak MB   × the script's speed")
    for label, (seconds, megabytes) in medians.items():
        ratio = f"{medians[PEER][0] / seconds:10.1f}" if PEER in medians else ""
        print(f"  {label:29}{seconds:10.3f}{megabytes:10.0f}{ratio}", flush=True)
