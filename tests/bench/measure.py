"""Runs a command once, and says what it cost."""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple, Optional

BUILD = Path(os.environ.get("PERFCONV_BUILD", "build")).resolve()
PERFCONV = str(BUILD / "perfconv")
SIMULATED_THREADS = 64


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak


def measure(command: list[str], environment: Optional[dict[str, str]] = None) -> Cost:
    """The output is discarded. If the command fails, so does the benchmark."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                               env={**os.environ, **(environment or {})})
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def serial_seconds(command: list[str]) -> float:
    """How long perfconv would run with 64 threads and a core for each; see many_cores.c."""
    library = BUILD / "many-cores.so"
    if not library.exists():
        sys.exit(f"There is no {library}; `make bench` builds it.")
    with tempfile.NamedTemporaryFile("r") as result:
        cost = measure([*command, f"-j{SIMULATED_THREADS}"],
                       {"LD_PRELOAD": str(library), "MANY_CORES_RESULT": result.name})
        simulated, used_before_exit = map(float, result.read().split())
    return simulated + cost.cpu_seconds - used_before_exit  # one thread unmaps the memory


def serial_share(command: list[str]) -> float:
    """The share of perfconv's CPU time that more cores do not shorten."""
    return serial_seconds(command) / measure([*command, "-j1"]).cpu_seconds


def projected_gain(share: float, cores: int) -> float:
    """Amdahl's law: how many times as fast as one core so many would be."""
    return 1 / (share + (1 - share) / cores)
