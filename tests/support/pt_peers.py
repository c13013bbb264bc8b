"""What other decoders make of an Intel PT recording."""
import os
import re
import struct
import subprocess
from pathlib import Path

from .product import BUILD
from .pt import Traced
from .writer import AUX

PIPE_HEADER_SIZE = 16


def is_pipe(data: bytes) -> bool:
    return data[8] == PIPE_HEADER_SIZE


def perf(recording: os.PathLike[str], *arguments: str) -> str:
    data = Path(recording).read_bytes()
    done = subprocess.run(["perf", *arguments, "-f", "-i", "-" if is_pipe(data) else recording],
                          input=data, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def perf_script(recording: os.PathLike[str], itrace: str, fields: str) -> list[list[str]]:
    """The words of each line."""
    text = perf(recording, "script", f"--itrace={itrace}", "--ns", "-F", fields)
    return [line.split() for line in text.splitlines()]


def perf_packets(recording: os.PathLike[str]) -> list[str]:
    """Each packet but PAD, as perf describes it."""
    dump = perf(recording, "report", "-D", "--itrace=e")
    lines = re.findall(r"^\.  \w{8}: (?: [0-9a-f]{2})+ +(.*)$", dump, re.M)
    return [line.strip() for line in lines if line != "PAD"]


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


def buffers(data: bytes) -> dict[int, bytes]:
    """The packets of each buffer in a recording that has no snapshots."""
    at, end = PIPE_HEADER_SIZE, len(data)
    if not is_pipe(data):
        at, size = struct.unpack_from("QQ", data, 40)
        end = at + size
    found: dict[int, bytes] = {}
    while at < end:
        kind, _, record_size = struct.unpack_from("IHH", data, at)
        at += record_size
        if kind == AUX:
            size, offset, _, index = struct.unpack_from("QQQI", data, at - record_size + 8)
            found[index] = found.get(index, b"")[:offset] + data[at:at + size]
            at += size
    return found


def libipt_addresses(recording: Traced) -> tuple[dict[int, list[int]], list[str]]:
    """Each buffer's instructions, and the errors. The recording must be of one process."""
    (mappings,) = recording.steps.mappings.values()
    image = [str(word) for start, end, offset, path in mappings for word in
             (start, end - start, offset, recording.steps.vdso if path == "[vdso]" else path)]
    addresses, errors = {}, []
    for index, packets in buffers(recording.path.read_bytes()).items():
        raw = recording.path.with_suffix(".raw")
        raw.write_bytes(packets)
        lines = subprocess.run([BUILD / "pt-libipt", raw, *image], check=True, capture_output=True,
                               text=True, timeout=60).stdout.splitlines()
        addresses[index] = [int(line, 16) for line in lines if not line.startswith("error")]
        errors += [line for line in lines if line.startswith("error")]
    return addresses, errors
