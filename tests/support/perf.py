"""What the real perf makes of a recording, in the form of folded stacks."""
import collections
import os
import re
import subprocess


def frame_name(symbol, path):
    if symbol != "[unknown]" or path == "[unknown]":
        return symbol.replace(";", ":")
    return path if path.startswith("[") else f"[{os.path.basename(path)}]"


def script_stacks(recording, *options, event=None):
    """Maps "comm;root;leaf" to its sum of periods, by way of `perf script`."""
    command = ["perf", "script", "-f", "-i", recording, "--no-inline", "--max-stack", "10000",
               "-F", "comm,period,event,ip,sym,dso", *options]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    stacks, samples = collections.Counter(), []
    for line in text.splitlines():
        head = None if line.startswith("\t") else re.match(r" *(.*?) +(\d+) +(\S+): ", line + " ")
        if head:
            samples.append((head, []))
        frame = re.match(r"\s*[0-9a-f]+ (.*) \((.*?)\)$", line[head.end():] if head else line)
        if frame:
            samples[-1][1].append(frame_name(*frame.groups()))
    for head, frames in samples:
        if event in (None, head[3]):
            stacks[";".join([head[1].replace(" ", "_"), *reversed(frames)])] += int(head[2])
    return stacks


def agreement(ours, perfs):
    """The share of the weight that has the same whole stack. perf has no mark for a cut one."""
    unmarked = collections.Counter()
    for stack, weight in ours.items():
        unmarked[stack.replace(";[truncated]", "")] += weight
    return sum((unmarked & perfs).values()) / sum(perfs.values())
