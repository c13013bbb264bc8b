"""Prints line coverage by folder from gcovr's JSON summary, and fails if the total is too low.

    sum_coverage.py SUMMARY LEAST_PERCENT
"""
import collections
import json
import sys
from pathlib import Path


def main() -> int:
    summary, least = json.loads(Path(sys.argv[1]).read_text()), float(sys.argv[2])
    lines: collections.Counter[str] = collections.Counter()
    covered: collections.Counter[str] = collections.Counter()
    for file in summary["files"]:
        for row in (file["filename"].split("/")[0] + "/", "total"):
            lines[row] += file["line_total"]
            covered[row] += file["line_covered"]
    if not lines["total"]:
        sys.exit(f"{sys.argv[1]}: no lines were measured")

    print(f"{'':12}{'lines':>8}{'missed':>8}{'covered':>9}")
    for row in sorted(lines, key=lambda row: (row == "total", row)):
        share = covered[row] / max(lines[row], 1)
        print(f"{row:12}{lines[row]:8,}{lines[row] - covered[row]:8,}{share:9.1%}")
    if 100 * covered["total"] < least * lines["total"]:
        sys.exit(f"The tests reach less than {least:g}% of the lines.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
