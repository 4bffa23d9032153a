"""What the benchmarks of reading share."""

import json
import resource
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from peers import ROOT

# In seconds: the least time on the clock, and the mean processor time.
Times = tuple[float, float]


def build_timer(name: str) -> Path:
    command = ["cargo", "bench", "--bench", name, "--no-run", "--message-format", "json"]
    lines = subprocess.check_output(command, cwd=ROOT).splitlines()
    built = [it for it in map(json.loads, lines) if it.get("target", {}).get("name") == name]
    return Path(built[-1]["executable"])


def run_timer(command: Sequence[str | Path]) -> tuple[str, float]:
    """What it prints, and its processor time."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    return subprocess.check_output(command, text=True), spent() - before


def times_of(work: Callable[[], object], repeat: int) -> Times:
    before, times = time.process_time(), []
    for _ in range(repeat):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times), (time.process_time() - before) / repeat


def ratios(ours: Times, theirs: Times) -> str:
    return " | ".join(f"{b / a:.1f}" for a, b in zip(ours, theirs, strict=True))
