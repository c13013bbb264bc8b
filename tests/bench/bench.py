"""Times perfconv and its peers on the same recordings, in turns, with their output discarded."""
import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from many import compare_batch
from script_text import text_of
from workloads import NAMES, TRACES, recording_of

PERFCONV = str(Path(os.environ.get("PERFCONV_BUILD", "build")) / "perfconv")
PEER = "perf report"
TEXT_PEER = "stackcollapse-perf.pl"
FOLDED_REPORT = ["--stdio", "--no-children", "--no-inline", "-g", "folded,0,caller,count", "-s",
                 "comm"]


def contenders(name: str, recording: Path) -> dict[str, list[str]]:
    """The commands by their labels. The first is the peer, unless that is not installed."""
    path = str(recording)
    if name == "text":
        return {**({TEXT_PEER: [TEXT_PEER, path]} if shutil.which(TEXT_PEER) else {}),
                **{command: [PERFCONV, command, path] for command in ("folded", "flamegraph",
                                                                      "pprof")}}
    if name == "switches":
        return {"perf script": ["perf", "script", "-i", path, "--no-inline"],
                "folded --event wall": [PERFCONV, "folded", "--event", "wall", path],
                "with --wakers": [PERFCONV, "folded", "--event", "wall", "--wakers", path]}
    if name == "branches":
        return {PEER: ["perf", "report", "-i", path, "-b", "--stdio"],
                **{command: [PERFCONV, command, path] for command in ("branches", "chains",
                                                                      "folded")}}
    if name in TRACES:  # perf takes a sample every 10,000 instructions; perfconv counts them all
        return {PEER: ["perf", "report", "-i", path, "--itrace=i10000ige", *FOLDED_REPORT],
                "stats --no-inline": [PERFCONV, "stats", "--no-inline", path],
                "stats": [PERFCONV, "stats", path]}
    commands = {
        PEER: ["perf", "report", "-i", path, *FOLDED_REPORT],
        "folded --no-inline": [PERFCONV, "folded", "--no-inline", path],
        "folded": [PERFCONV, "folded", path],
        **{f"{command} --no-inline": [PERFCONV, command, "--no-inline", path]
           for command in ("flamegraph", "pprof", "stats")},
        "firefox": [PERFCONV, "firefox", path],
    }
    if shutil.which("samply") and name != "fp-z":  # which it takes for an empty recording
        commands["samply import"] = ["samply", "import", "--save-only", "-o", os.devnull, path]
    if shutil.which("stackcollapse-perf.pl"):
        commands["perf script | stackcollapse"] = [
            "sh", "-c", 'perf script --no-inline -i "$0" | stackcollapse-perf.pl', path]
    return commands


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds of wall time, and megabytes at the peak."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return seconds, usage.ru_maxrss / 1024


def compare(name: str, recording: Path, runs: int) -> None:
    commands = contenders(name, recording)
    peer = next(iter(commands))
    ours = next(label for label, command in commands.items() if command[0] == PERFCONV)
    measure(commands[ours])  # brings the recording and its binaries into the page cache
    results: dict[str, list[tuple[float, float]]] = {label: [] for label in commands}
    for _ in range(runs):
        for label, command in commands.items():
            results[label].append(measure(command))

    medians = {label: [statistics.median(column) for column in zip(*measured)]
               for label, measured in results.items()}
    print(f"\n{name} ({recording.stat().st_size / 2**20:.0f} MB)".ljust(32)
          + "   seconds   peak MB   × the peer's speed")
    for label, (seconds, megabytes) in medians.items():
        ratio = f"{medians[peer][0] / seconds:10.1f}" if peer != ours else ""
        print(f"  {label:29}{seconds:10.3f}{megabytes:10.0f}{ratio}", flush=True)


def time_page(recording: Path, runs: int) -> None:
    page = recording.with_suffix(".html")
    seconds, megabytes = measure([PERFCONV, "report", "--source", str(recording), "-o", str(page)])
    print(f"\nreport of fp: {page.stat().st_size / 1e6:.1f} MB, written in {seconds:.2f} s with "
          f"{megabytes:.0f} MB at the peak", flush=True)
    subprocess.run(["node", Path(__file__).with_name("page.cjs"), page, str(runs)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings are kept")
    parser.add_argument("names", nargs="*", help=", ".join(NAMES))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1.0, help="how long to record")
    arguments = parser.parse_intermixed_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or NAMES:
        if name == "many":
            compare_batch(PERFCONV, folder, arguments.runs)
        elif name == "text":
            compare(name, text_of(recording_of("fp", folder, arguments.scale)), arguments.runs)
        elif name == "report":
            time_page(recording_of("fp", folder, arguments.scale), arguments.runs)
        else:
            compare(name, recording_of(name, folder, arguments.scale), arguments.runs)


if __name__ == "__main__":
    main()
