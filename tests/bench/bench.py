"""Times perfconv and its peers on the same recordings, in turns, with their output discarded."""
import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from growth import check_growth
from many import compare_batch
from measure import PERFCONV, Cost, measure, projected_gain, serial_share
from script_text import text_of
from workloads import NAMES, TRACES, recording_of

PEER = "perf report"
TEXT_PEER = "stackcollapse-perf.pl"
PROJECTED_CORES = 16
FOLDED_REPORT = ["--stdio", "--no-children", "--no-inline", "-g", "folded,0,caller,count", "-s",
                 "comm"]


def our_commands(name: str) -> list[str]:
    if name == "text":
        return ["folded", "flamegraph", "pprof"]
    if name == "switches":
        return ["folded --event wall", "folded --event wall --wakers"]
    if name == "branches":
        return ["branches", "chains", "folded"]
    if name in TRACES:
        return ["stats", "folded", "flamegraph", "pprof", "stats --by line", "stats --event time",
                "report"]
    return ["folded", "flamegraph", "pprof", "stats", "report", "firefox", "folded --no-inline"]


def peers(name: str, path: str) -> dict[str, list[str]]:
    """Other programs' commands by their labels. Speeds are multiples of the first one's."""
    if name == "text":
        return {TEXT_PEER: [TEXT_PEER, path]} if shutil.which(TEXT_PEER) else {}
    if name == "switches":
        return {"perf script": ["perf", "script", "-i", path, "--no-inline"]}
    if name == "branches":
        return {PEER: ["perf", "report", "-i", path, "-b", "--stdio"]}
    if name in TRACES:  # perf takes a sample every 10,000 instructions; perfconv counts them all
        return {PEER: ["perf", "report", "-i", path, "--itrace=i10000ige", *FOLDED_REPORT]}
    commands = {PEER: ["perf", "report", "-i", path, *FOLDED_REPORT]}
    if shutil.which("samply") and name != "fp-z":  # which it takes for an empty recording
        commands["samply import"] = ["samply", "import", "--save-only", "-o", os.devnull, path]
    if shutil.which(TEXT_PEER):
        commands["perf script | stackcollapse"] = [
            "sh", "-c", f'perf script --no-inline -i "$0" | {TEXT_PEER}', path]
    return commands


def median_costs(commands: dict[str, list[str]], runs: int) -> dict[str, Cost]:
    """
    Each round has another order. A virtual machine may give its free pages back during a peer's
    long run, and the command after it then waits for them.
    """
    costs: dict[str, list[Cost]] = {label: [] for label in commands}
    rng = random.Random(1)
    for _ in range(runs):
        for label in rng.sample(list(commands), len(commands)):
            costs[label].append(measure(commands[label]))
    return {label: Cost._make(statistics.median(column) for column in zip(*measured))
            for label, measured in costs.items()}


def compare(name: str, recording: Path, arguments: argparse.Namespace) -> None:
    theirs = {} if arguments.no_peers else peers(name, str(recording))
    ours = {label: [PERFCONV, *label.split(), str(recording)]
            for label in arguments.commands or our_commands(name)}
    measure(next(iter(ours.values())))  # brings the recording and its binaries into the page cache
    costs = median_costs({**theirs, **ours}, arguments.runs)

    print(f"\n{name} ({recording.stat().st_size / 2**20:.0f} MB)".ljust(32)
          + "  seconds    CPU s  peak MB  × peer's  × folded's   serial  gain on"
          + f"\n{'speed':>68}{'time':>12}{'share':>9}{PROJECTED_CORES:>3} cores")
    for label, cost in costs.items():
        row = f"  {label:29}{cost.seconds:9.3f}{cost.cpu_seconds:9.3f}{cost.megabytes:9.0f}"
        row += f"{costs[next(iter(theirs))].seconds / cost.seconds:10.1f}" if theirs else " " * 10
        if label in ours:
            has_folded = "folded" in costs
            row += f"{cost.seconds / costs['folded'].seconds:12.2f}" if has_folded else " " * 12
            if not arguments.no_serial:
                runs = 1 if name in TRACES else arguments.runs  # a trace takes long to simulate
                share = statistics.median(serial_share(ours[label]) for _ in range(runs))
                row += f"{share:9.0%}{projected_gain(share, PROJECTED_CORES):9.1f}"
        print(row.rstrip(), flush=True)
    if "report" in ours:
        page = subprocess.run(ours["report"], check=True, capture_output=True).stdout
        print(f"  The report's page has {len(page) / 1e6:.1f} MB.", flush=True)


def time_page(recording: Path, runs: int) -> None:
    page = recording.with_suffix(".html")
    cost = measure([PERFCONV, "report", "--source", str(recording), "-o", str(page)])
    print(f"\nreport of fp: {page.stat().st_size / 1e6:.1f} MB, written in {cost.seconds:.2f} s "
          f"with {cost.megabytes:.0f} MB at the peak", flush=True)
    subprocess.run(["node", Path(__file__).with_name("page.cjs"), page, str(runs)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings are kept")
    parser.add_argument("names", nargs="*", help=", ".join(NAMES))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1.0, help="how long to record")
    parser.add_argument("-c", "--command", action="append", dest="commands", metavar="COMMAND",
                        help="time only this, such as 'stats --by line'; it can be repeated")
    parser.add_argument("--no-peers", action="store_true", help="time only perfconv")
    parser.add_argument("--no-serial", action="store_true",
                        help="leave out the serial share, which takes two more runs for each")
    arguments = parser.parse_intermixed_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    failures = []
    for name in arguments.names or NAMES:
        if name == "growth":
            failures += check_growth(folder / "growth", arguments.runs, arguments.commands)
        elif name == "many":
            compare_batch(PERFCONV, folder, arguments.runs)
        elif name == "text":
            compare(name, text_of(recording_of("fp", folder, arguments.scale)), arguments)
        elif name == "report":
            time_page(recording_of("fp", folder, arguments.scale), arguments.runs)
        else:
            compare(name, recording_of(name, folder, arguments.scale), arguments)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
