"""What other decoders make of an Intel PT recording."""
import os
import subprocess


def perf_script(recording: os.PathLike[str], itrace: str, fields: str) -> list[list[str]]:
    """The words of each line. The file comes on standard input if it is in pipe mode."""
    with open(recording, "rb") as file:
        is_pipe = file.read(16)[8] == 16
        file.seek(0)
        data = file.read() if is_pipe else b""
    done = subprocess.run(["perf", "script", "-f", "-i", "-" if is_pipe else os.fspath(recording),
                           f"--itrace={itrace}", "--ns", "-F", fields], input=data,
                          capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return [line.split() for line in done.stdout.decode().splitlines()]


def perf_addresses(recording: os.PathLike[str]) -> tuple[dict[int, list[int]], list[str]]:
    """Each thread's instructions, and the errors."""
    threads: dict[int, list[int]] = {}
    errors = []
    for words in perf_script(recording, "i1ie", "tid,ip"):
        if words[0] == "instruction":
            errors.append(" ".join(words).split(": ", 1)[1])
        else:
            threads.setdefault(int(words[0]), []).append(int(words[1], 16))
    return threads, errors
