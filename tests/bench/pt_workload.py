"""Intel PT traces of real programs at work, made by Valgrind and the tests' encoder."""
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

BUILD = Path(os.environ.get("PERFCONV_BUILD", "build")).resolve()
INSTRUCTIONS = 500_000_000
INSTRUCTIONS_PER_FUNCTION = 30_000_000  # gcc 12 takes about 40 million
INSTRUCTIONS_PER_PACKED_FUNCTION = 40_000  # gzip -9 takes about 60,000


def function_source(number: int, rng: random.Random) -> str:
    def expression(depth: int) -> str:
        if not depth:
            return rng.choice(["a", "b", "i", "sum", "items[i]", str(rng.randint(2, 99))])
        return f"({expression(depth - 1)} {rng.choice('+-*^&|')} {expression(depth - 1)})"

    cases = "".join(f"case {case}: sum += {expression(2)}; break; " for case in range(5))
    return (f"unsigned work{number}(unsigned *items, unsigned a, unsigned b) {{\n"
            f"  unsigned sum = 0;\n"
            f"  for (unsigned i = 0; i < a; i++) {{\n"
            f"    if ({expression(2)} > b) items[i] = visit({expression(2)});\n"
            f"    switch (items[i] % 7) {{ {cases}}}\n"
            f"  }}\n"
            f"  return sum;\n"
            f"}}\n")


def write_trace(target: Path, command: list[str], *options: str) -> None:
    """The options are the encoder's. With limit=N the command is cut short."""
    launcher = shutil.which("valgrind") or sys.exit("This needs Valgrind: run `make deps bench`.")
    with subprocess.Popen([BUILD / "pt-encode", "-", target, *options],
                          stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        steps = encoder.stdin.fileno()
        subprocess.run([BUILD / "pt-valgrind", "--tool=none", "-q", "--vgdb=no",
                        f"--steps-fd={steps}", *command], pass_fds=[steps], check=True,
                       env={"VALGRIND_LAUNCHER": launcher})
    if encoder.returncode:
        sys.exit("The trace could not be encoded.")


def write_typical_trace(target: Path, command: list[str], scale: float) -> None:
    """With what `perf record -e intel_pt//u` has by default: MTC timing and a buffer per CPU."""
    write_trace(target, command, f"limit={round(INSTRUCTIONS * scale)}", "cpus=2",
                "psb_period=16384", f"chunk={1 << 20}", "interrupt_period=1000000",
                "switch_period=20000000")


def write_source(source: Path, functions: float) -> str:
    rng = random.Random(7)
    source.write_text("unsigned visit(unsigned);\n" + "".join(
        function_source(number, rng) for number in range(1 + int(functions))))
    return str(source)


def compiler_command(folder: Path, scale: float) -> list[str]:
    source = write_source(folder / "compiled.c", INSTRUCTIONS * scale / INSTRUCTIONS_PER_FUNCTION)
    compiler = subprocess.run(["gcc", "-print-prog-name=cc1"], check=True, capture_output=True,
                              text=True).stdout.strip()
    return [compiler, "-quiet", "-nostdinc", "-O2", source, "-o", os.devnull]


def gzip_command(folder: Path, scale: float) -> list[str]:
    source = write_source(folder / "packed.c",
                          INSTRUCTIONS * scale / INSTRUCTIONS_PER_PACKED_FUNCTION)
    return [shutil.which("gzip") or sys.exit("This needs gzip."), "-9", "-f", source]
