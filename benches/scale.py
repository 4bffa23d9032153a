"""Measure how pleura scales on one machine.

    python3 benches/scale.py [--snakemake PROGRAM] [cohort] [lobes]

cohort: 1,000 and 10,000 small synthetic cases with 851 features each, and a model on them.
Snakemake checks four steps a case. Its outputs are written for it, since its own first run would
take an hour. It then has no provenance records to check, which only makes it quicker.

lobes: twenty full-size scans, five lobes and 1,781 features a lobe, under `--memory 4G`. They are
copies of one public scan that differ in one voxel each, so that no two share a task.

Needs Linux, for the memory of a running process.
"""

import argparse
import gzip
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from peers import (
    IMAGES,
    LUNG,
    MODELLING,
    PLEURA,
    SNAKEFILE,
    STUDY,
    WORK,
    cost,
    run_parts,
    write_cube,
)

SIDE = 12
# A mask and nine images.
TASKS_A_CASE = 10
LOBES = """\
convention: pyradiomics
cohort: {sheet: cohort.csv}
stages:
  lobes: {segment: {structure: lobes}}
  derived:
    filter:
      images: [original, wavelet, {log: {sigma: [1, 2, 3, 4, 5]}},
               square, square_root, logarithm, exponential, gradient]
  features: {extract: {from: derived, regions: lobes}}
"""


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    # The peak by the time that the cases were nine tenths done.
    imaging_mib: float
    computed: dict[str, int]


def run(folder: Path, cases: int, *arguments: object) -> Run:
    command = [str(word) for word in (PLEURA, "run", "study.yaml", "--json", *arguments)]
    start, imaging = time.perf_counter(), 0.0
    with (folder / "out").open("w") as out, (folder / "log").open("w") as log:
        pid = subprocess.Popen(command, cwd=folder, stdout=out, stderr=log).pid
    while not (ended := os.wait4(pid, os.WNOHANG))[0]:
        try:
            text = "".join(Path(f"/proc/{pid}/{name}").read_text() for name in ("io", "status"))
        except OSError:
            # It has just ended.
            continue
        # A case writes two files a task, and one for each of its two inputs.
        found = re.search(r"syscw: (\d+).*VmHWM:\s*(\d+)", text, re.DOTALL)
        if found and int(found[1]) < 0.9 * cases * (2 * TASKS_A_CASE + 2):
            imaging = int(found[2]) / 1024
        time.sleep(0.01)
    seconds, (_, status, usage) = time.perf_counter() - start, ended
    if status != 0:
        sys.exit((folder / "log").read_text())
    stages = json.loads((folder / "out").read_text())["stages"]
    computed = {stage["name"]: stage["computed"] for stage in stages}
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, imaging, computed)


def cold_run(folder: Path, cases: int, *arguments: object) -> Run:
    for made in ("cache", "results"):
        shutil.rmtree(folder / made, ignore_errors=True)
    return run(folder, cases, *arguments)


def cache_size(folder: Path) -> str:
    total = json.loads(subprocess.check_output([PLEURA, "cache", "--json"], cwd=folder))["total"]
    return f"{total['files']:,} files, {total['bytes'] / 2**20:,.0f} MiB"


def write_cohort(folder: Path, cases: int) -> None:
    """Writes the cases that the folder lacks, and what Snakemake would make of them."""
    for case in range(cases):
        if (folder / f"step4/{case}").exists():
            continue
        noise = random.Random(case).randbytes(2 * SIDE**3)
        write_cube(folder / f"scans/{case}.nii.gz", SIDE, list(noise[::2]))
        write_cube(folder / f"masks/{case}.nii.gz", SIDE, [byte < 205 for byte in noise[1::2]])
        for step in range(1, 5):
            (folder / f"step{step}").mkdir(exist_ok=True)
            (folder / f"step{step}/{case}").touch()
    rows = [f"{case},scans/{case}.nii.gz,masks/{case}.nii.gz,{case % 2}\n" for case in range(cases)]
    (folder / "cohort.csv").write_text("id,image,mask,outcome\n" + "".join(rows))
    (folder / "Snakefile").write_text(SNAKEFILE % cases)
    # The time that an SVM takes grows with the square of the cases, whoever runs it.
    modelling = MODELLING.replace("svm", "logistic")
    (folder / "study.yaml").write_text(STUDY % IMAGES["wavelet"][1] + modelling)


def cohort(options: argparse.Namespace) -> None:
    folder, threads = WORK / "scale", ("--threads", options.threads)
    print(
        "| Cases | Cold, s | Imaging peak, MiB | Peak, MiB | Cache "
        "| Nothing changed, s | Snakemake, s | Ratio |\n|---|---|---|---|---|---|---|---|"
    )
    colds = []
    for cases in options.cases:
        write_cohort(folder, cases)
        cold = min((cold_run(folder, cases, *threads) for _ in range(3)), key=lambda it: it.seconds)
        colds.append(cold)
        ours = min(cost(PLEURA, "run", "study.yaml", *threads, folder=folder) for _ in range(5))
        snakemake = (options.snakemake, "--cores", options.threads)
        peer = cost(*snakemake, folder=folder)
        print(
            f"| {cases:,} | {cold.seconds:.1f} | {cold.imaging_mib:.0f} | {cold.peak_mib:.0f} "
            f"| {cache_size(folder)} | {ours.seconds:.3f} | {peer.seconds:.2f} "
            f"| {peer.seconds / ours.seconds:.0f}x |",
            flush=True,
        )
    if len(colds) > 1:
        (few, many), (short, long) = options.cases[-2:], colds[-2:]
        print(
            f"\nFrom {few:,} to {many:,} cases, time grows {long.seconds / short.seconds:.1f}-fold, "
            f"and processor time {long.cpu_seconds / short.cpu_seconds:.1f}-fold."
        )
    write_cohort(folder, options.cases[-1] + 1)
    added = run(folder, 1, *threads, "--until", "features")
    print(
        f"One more case: {sum(added.computed.values())} imaging tasks (a case has {TASKS_A_CASE}) "
        f"and the new table take {added.seconds:.2f} s. Cache: {cache_size(folder)}."
    )


def lobes(options: argparse.Namespace) -> None:
    folder = WORK / "lobes"
    folder.mkdir(parents=True, exist_ok=True)
    for case in range(options.scans):
        if not (path := folder / f"{case}.nii").exists():
            with gzip.open(LUNG[0]) as scan, path.open("wb") as copy:
                shutil.copyfileobj(scan, copy)
                copy.seek(-2, os.SEEK_END)
                copy.write((case - 1000).to_bytes(2, "little", signed=True))
    rows = [f"{case},{case}.nii\n" for case in range(options.scans)]
    (folder / "cohort.csv").write_text("id,image\n" + "".join(rows))
    (folder / "study.yaml").write_text(LOBES)
    done = cold_run(folder, 0, "--threads", options.threads, "--memory", options.memory)
    table = subprocess.check_output(
        [PLEURA, "show", "study.yaml", "features"], cwd=folder, stderr=subprocess.DEVNULL
    )
    features = table.splitlines()[0].count(b",") // 5
    print("| Scans | Features a lobe | Time, s | Limit | Peak, MiB | Cores busy | Cache |")
    print(
        f"|---|---|---|---|---|---|---|\n| {options.scans} | {features:,} | {done.seconds:.1f} "
        f"| {options.memory} | {done.peak_mib:.0f} "
        f"| {done.cpu_seconds / done.seconds / options.threads:.0%} | {cache_size(folder)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--scans", type=int, default=20)
    parser.add_argument("--memory", default="4G")
    run_parts(parser, {"cohort": cohort, "lobes": lobes})


if __name__ == "__main__":
    main()
