"""Times `perfconv batch` against a shell loop, on many small recordings of one program."""
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from workloads import build_service

COUNT = 200
LOOP = """out=$1 commands=$2; shift 2
for input; do for command in $commands; do
  "$0" $command -q "$input" -o "$out/${input##*/}.$command" || exit
done; done"""


def small_recordings(folder: Path) -> list[str]:
    """Records those that are not there yet. Each has about 200 samples."""
    program = build_service(folder, "service-fp", "-fno-omit-frame-pointer")
    paths = [folder / "many" / f"{number:03}.data" for number in range(COUNT)]
    (folder / "many").mkdir(exist_ok=True)
    for path in paths:
        if not path.exists():
            subprocess.run(["perf", "record", "-q", "--no-bpf-event", "-e", "cpu-clock", "-g", "-F",
                            "10000", "-o", folder / "partial", "--", program, "0.02"], check=True)
            (folder / "partial").rename(path)
    return list(map(str, paths))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds of wall time, and of CPU time."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - wall, cpu_seconds() - cpu


def compare_batch(perfconv: str, folder: Path, runs: int) -> None:
    inputs = small_recordings(folder)
    print(f"\nmany ({COUNT} recordings)".ljust(32) + "    loop s   batch s   × wall    × CPU")
    for commands in (["folded"], ["folded", "flamegraph", "pprof", "stats"]):
        formats, results = ",".join(commands), []
        for _ in range(runs):
            with tempfile.TemporaryDirectory(dir=folder) as out:
                loop = measure(["sh", "-c", LOOP, perfconv, out, " ".join(commands), *inputs])
                batch = measure([perfconv, "batch", "-q", "--to", formats, "-d", out, *inputs])
            results.append(loop + batch)
        loop_wall, loop_cpu, wall, cpu = (float(statistics.median(each)) for each in zip(*results))
        print(f"  {formats:29}{loop_wall:10.2f}{wall:10.2f}{loop_wall / wall:9.1f}"
              f"{loop_cpu / cpu:9.1f}", flush=True)
