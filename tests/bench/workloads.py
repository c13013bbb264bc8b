"""The benchmark's inputs. Only software events are used, so any machine can record them.

  fp      frame-pointer stacks, 10-60 deep, of a 4-thread C++ program with
          3,000 functions and inlined templates; about 1M samples
  fp-z    the same program, recorded with zstd compression; about 500k samples
  dwarf   --call-graph dwarf of the same program built without frame pointers
  python  --call-graph dwarf,16384 of CPython compiling its standard library
  procs   frame-pointer stacks of a shell loop that starts ~4,000 processes
  switches  a million context switches of the fp program, made to sleep often
  branches  call/return branch stacks of the fp program; written, since few
          machines can record them
  pt      an Intel PT trace of 500M instructions of cc1 -O2; likewise written
  pt-script  as many instructions of an ordinary Python script: JSON, sorting
          and regular expressions
  pt-python  as many of CPython compiling its standard library, which recurses
  pt-gzip  as many of gzip
  many    200 small recordings of the fp program, for `batch`
  report  the HTML report of fp, in Chromium
  text    the first 200 MB of the text that `perf script` prints for fp
  growth  pairs of written recordings, one ten times the other; see growth.py
"""
import random
import re
import subprocess
import sys
from pathlib import Path

from pt_workload import compiler_command, gzip_command, write_typical_trace

TRACES = ["pt", "pt-script", "pt-python", "pt-gzip"]
NAMES = ["fp", "fp-z", "dwarf", "python", "procs", "switches", "branches", *TRACES, "many",
         "report", "text", "growth"]
SAMPLES = {"fp": 1_000_000, "fp-z": 500_000, "switches": 1_170_000}
SECONDS_UNDER_VALGRIND = 30
LAYERS, WIDTH = 60, 50

PRELUDE = """
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>
#include <time.h>
#include <unistd.h>
struct Request { uint64_t state; std::map<int, std::string> *headers; };
static inline uint64_t next(Request &r) {
  r.state ^= r.state << 13; r.state ^= r.state >> 7; r.state ^= r.state << 17;
  return r.state;
}
template <int Rounds> static inline uint64_t churn(Request &r) {
  uint64_t sum = 0;
  for (int i = 0; i < Rounds; i++) sum += next(r) % 1009;
  return sum;
}
__attribute__((noinline)) static uint64_t touch_headers(Request &r) {
  auto &slot = (*r.headers)[next(r) % 512];
  slot = std::to_string(r.state) + std::string(r.state % 64, 'x');
#ifdef SLEEPS
  usleep(1);
#endif
  return slot.size();
}
"""

MAIN = """
static void worker(int id, double seconds) {
  std::map<int, std::string> headers;
  Request r{0x9e3779b97f4a7c15ull * (id + 1), &headers};
  volatile uint64_t sink = 0;
  for (timespec used{}; used.tv_sec + used.tv_nsec / 1e9 < seconds;
       clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
    for (int i = 0; i < 20; i++) sink = sink + layer0::handler0(r);
}
int main(int, char **argv) {
  std::vector<std::thread> pool;
  for (int id = 0; id < 4; id++) pool.emplace_back(worker, id, atof(argv[1]) / 4);
  for (auto &thread : pool) thread.join();
}
"""

COMPILE_STDLIB = """
import pathlib, sys, sysconfig, time, warnings
warnings.simplefilter("ignore")
files = sorted(pathlib.Path(sysconfig.get_path("stdlib")).glob("*.py"))
while time.process_time() < float(sys.argv[1]):
    for path in files[::4]:
        compile(path.read_bytes(), str(path), "exec")
"""

ORDINARY_SCRIPT = """
import collections, json, random, re, sys, time
rng = random.Random(7)
address = re.compile(r"(\\w+)\\.(\\w+)@(\\w+)\\.(?:com|org)")
def word():
    return "".join(rng.choices("abcdefghijklmnop", k=rng.randint(3, 9)))
while time.process_time() < float(sys.argv[1]):
    users = [{"id": n, "score": rng.random(), "mail": f"{word()}.{word()}@{word()}.org",
              "tags": [word() for _ in range(3)]} for n in range(500)]
    for _ in range(4):
        text = json.dumps(users)
        users = sorted(json.loads(text), key=lambda user: (user["tags"], -user["score"]))
        domains = collections.Counter(match[3] for match in address.finditer(text))
        re.sub(r"\\d+", "0", text)
"""


def service_source() -> str:
    """A layered call graph in which a few paths are hot and many are rare."""
    rng = random.Random(7)
    parts = [PRELUDE]
    for layer in reversed(range(LAYERS)):
        parts.append(f"namespace layer{layer} {{")
        for index in range(WIDTH):
            body = f"uint64_t sum = churn<{rng.randint(5, 60)}>(r);"
            if rng.random() < 0.1:
                body += " sum += touch_headers(r);"
            if layer + 1 < LAYERS:
                hot, warm, cold = (
                    f"layer{layer + 1}::handler{rng.randrange(WIDTH)}(r)" for _ in range(3)
                )
                stop = 40 if layer > 10 else 0
                body += (
                    f" unsigned pick = next(r) % 1000; if (pick < {stop}) return sum;"
                    f" sum += pick < 970 ? {hot} : pick < 995 ? {warm} : {cold};"
                )
            parts.append(
                f"__attribute__((noinline)) uint64_t handler{index}(Request &r)"
                f" {{ {body} return sum ^ {layer * WIDTH + index}; }}"
            )
        parts.append("}")
    return "\n".join(parts) + MAIN


def build_service(folder: Path, name: str, *flags: str) -> str:
    program, source = folder / name, folder / "service.cc"
    if not program.exists():
        source.write_text(service_source())
        subprocess.run(["g++", "-O2", "-g", *flags, "-pthread", source, "-o", program], check=True)
    return str(program)


def first_python() -> str:
    """The python3 on PATH, past any script that stands in for it."""
    return subprocess.run(["python3", "-c", "import sys; print(sys.executable)"], check=True,
                          capture_output=True, text=True).stdout.strip()


def record_arguments(name: str, folder: Path, scale: float) -> list[str]:
    if name in ("fp", "fp-z"):
        program = build_service(folder, "service-fp", "-fno-omit-frame-pointer")
        options, seconds = (["-z"], 10) if name == "fp-z" else ([], 20)
        return [*options, "-g", "-F", "50000", "--", program, str(seconds * scale)]
    if name == "dwarf":
        program = build_service(folder, "service", "-fomit-frame-pointer")
        return ["--call-graph", "dwarf", "-F", "5000", "--", program, str(6 * scale)]
    if name == "python":
        command = [first_python(), "-c", COMPILE_STDLIB, str(4 * scale)]
        return ["--call-graph", "dwarf,16384", "-F", "4000", "--", *command]
    if name == "switches":
        program = build_service(folder, "service-sleeps", "-fno-omit-frame-pointer", "-DSLEEPS")
        return ["-g", "-e", "sched:sched_switch", "-e", "sched:sched_waking", "--switch-events",
                "--", program, str(10 * scale)]
    if name == "procs":
        loop = f"for i in $(seq {int(1000 * scale)}); do ls -l /usr/lib | sort | gzip | wc; done"
        return ["-g", "-F", "20000", "--", "sh", "-c", loop]
    sys.exit(f"There is no workload {name}; there are {', '.join(NAMES)}.")


def traced_command(name: str, folder: Path, scale: float) -> list[str]:
    if script := {"pt-script": ORDINARY_SCRIPT, "pt-python": COMPILE_STDLIB}.get(name):
        return [first_python(), "-c", script, str(SECONDS_UNDER_VALGRIND * scale)]
    return (gzip_command if name == "pt-gzip" else compiler_command)(folder, scale)


def record(name: str, target: Path, scale: float) -> int:
    """Returns the number of samples."""
    target.unlink(missing_ok=True)
    subprocess.run(["perf", "record", "-q", "-e", "cpu-clock", "-m", "4096", "-o", str(target),
                    *record_arguments(name, target.parent, scale)], check=True,
                   stdout=subprocess.DEVNULL)
    census = subprocess.run(["perf", "report", "--stats", "-i", str(target)], check=True,
                            capture_output=True, text=True).stdout
    return int(re.findall(r" SAMPLE events: +(\d+)", census)[0])


def recording_of(name: str, folder: Path, scale: float) -> Path:
    """Records a workload, unless that has been done before."""
    target, partial = folder / f"{name}-x{scale:g}.data", folder / "partial"
    if target.exists():
        return target
    if name == "branches":
        program = build_service(folder, "service-fp", "-fno-omit-frame-pointer")
        subprocess.run([sys.executable, "-m", "support.branch_workload", program, str(partial),
                        str(scale)], check=True, cwd=Path(__file__).parents[1])
    elif name in TRACES:
        write_typical_trace(partial, traced_command(name, folder, scale), scale)
    else:
        # Not every machine's timer fires 50,000 times a second, and there the program runs longer.
        wanted, length = SAMPLES.get(name, 0) * scale, scale
        while (samples := record(name, partial, length)) < 0.95 * wanted:
            length *= wanted / samples
    return partial.rename(target)
