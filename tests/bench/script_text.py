"""Makes the `perf script` text of the workload `text`."""
import subprocess
from pathlib import Path

SIZE = 200 * 2**20  # The text of the whole recording would take gigabytes, and the script minutes.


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
