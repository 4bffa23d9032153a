"""Time pleura beside its fastest peers, in one run, and print the ratios.

    python3 benches/peers.py --peers DIR [--snakemake PROGRAM] [extract] [segment] [rerun]

DIR was made by ../shared/peers/install-radiomics.sh. Each figure is the fastest of --repeat runs.
pleura is timed as a whole process; pictologics as a warm call, without imports or compilation.
"""

import argparse
import contextlib
import gzip
import os
import random
import shutil
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
# Another build can be timed by naming it in this variable.
PLEURA = Path(os.environ.get("PLEURA", ROOT / "target/release/pleura"))
WORK = ROOT / "target/bench"

LUNG = (SHARED / "data/ct/r01-001/ct.nii.gz", SHARED / "data/ct/r01-001/rough-lungs.nii.gz")
TUMOUR = (SHARED / "data/ibsi/ct_phantom/image.nii.gz", SHARED / "data/ibsi/ct_phantom/mask.nii.gz")
# The peer's name for a workload, then its images in a parameter file and in a study.
IMAGES = {
    "original": ("Original: {}", "original"),
    "wavelet": ("Original: {}, Wavelet: {}", "original, wavelet"),
    "all": (
        "Original: {}, LoG: {sigma: [1, 2, 3, 4, 5]}, Wavelet: {}",
        "original, {log: {sigma: [1, 2, 3, 4, 5]}}, wavelet",
    ),
}
JOBS = [
    ("tumour, 851", TUMOUR, "wavelet"),
    ("lung, 107", LUNG, "original"),
    ("lung, 1,316", LUNG, "all"),
]

STUDY = """\
convention: pyradiomics
cohort: {sheet: cohort.csv}
stages:
  region: {segment: {column: mask}}
  derived: {filter: {images: [%s]}}
  features: {extract: {from: derived, regions: region}}
"""
MODELLING = """\
  parts: {split: {outcome: outcome, fraction: 0.7}}
  selected: {select: {from: features, split: parts, steps: [impute, standardize, t_test, lasso]}}
  fitted: {cross-validate: {from: selected, model: svm}}
  tested: {test: {from: fitted}}
"""
SNAKEFILE = """\
rule all:
    input: expand("step4/{case}", case=range(%d))
""" + "".join(
    f"""
rule step{step}:
    input: "{source}"
    output: "step{step}/{{case}}"
    shell: "echo > {{output}}"
"""
    for step, source in enumerate(
        ["scans/{case}.nii.gz", "step1/{case}", "step2/{case}", "step3/{case}"], 1
    )
)


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gigabytes: float
    processor: float


def cost(*command: object, folder: Path = ROOT) -> Cost:
    words = list(map(str, command))
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    # `subprocess` would add its own time, which shows in a job of milliseconds.
    with contextlib.chdir(folder):
        environment, start = dict(os.environb), time.perf_counter()
        _, status, usage = os.wait4(
            os.posix_spawnp(words[0], words, environment, file_actions=quiet), 0
        )
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(words)}")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e9, usage.ru_utime + usage.ru_stime)


def least(measure: Callable[[], float], repeat: int) -> float:
    """Of at least `repeat` times, and as many as fill half a second, since short ones are rough."""
    times: list[float] = []
    while len(times) < repeat or sum(times) < 0.5:
        times.append(measure())
    return min(times)


def pictologics(
    options: argparse.Namespace, files: tuple[Path, Path], workload: str, width: float = 25.0
) -> float:
    python, script = options.peers / "pictologics/bin/python", ROOT / "benches/warm_call.py"
    command = [python, "-B", script, *files, workload, width, options.threads, options.repeat]
    return float(subprocess.check_output(list(map(str, command))))


def extraction(options: argparse.Namespace) -> None:
    print("| Job | pictologics, s | `extract`, s | Ratio | Peak GB | Cold `run`, s | `run` adds |")
    print("|---|---|---|---|---|---|---|")
    folder, threads = WORK / "extract", ("--threads", options.threads)
    folder.mkdir(parents=True, exist_ok=True)
    for name, files, workload in JOBS:
        (folder / "params.yaml").write_text(f"imageType: {{{IMAGES[workload][0]}}}\n")
        (folder / "study.yaml").write_text(STUDY % IMAGES[workload][1])
        (folder / "cohort.csv").write_text(f'id,image,mask\ncase,"{files[0]}","{files[1]}"\n')
        peer = pictologics(options, files, workload)
        extracts, runs = [], []
        for _ in range(options.repeat):
            extracts.append(
                cost(PLEURA, "extract", *files, "--params", folder / "params.yaml", *threads)
            )
            for made in ("cache", "results"):
                shutil.rmtree(folder / made, ignore_errors=True)
            runs.append(cost(PLEURA, "run", folder / "study.yaml", *threads))
        alone, in_study = min(extracts).seconds, min(runs).seconds
        peak = max(each.gigabytes for each in extracts + runs)
        print(
            f"| {name} | {peer:.3f} | {alone:.3f} | {peer / alone:.1f}x | {peak:.2f} "
            f"| {in_study:.3f} | {in_study / alone - 1:+.0%} |",
            flush=True,
        )


def segmentation(options: argparse.Namespace) -> None:
    """No peer finds these structures, so each is set against reading the scan."""
    reading = ["cargo", "bench", "--quiet", "--bench", "reading", "--", str(LUNG[0])]
    printed = subprocess.check_output(reading, cwd=ROOT, text=True)
    read = float(printed)
    print(
        f"| Structure | `segment`, s | Times the {read:.2f} s of reading | Peak GB |\n|---|---|---|---|"
    )
    WORK.mkdir(parents=True, exist_ok=True)
    for structure in ("lungs", "lobes", "airways", "lesions"):
        command = (
            PLEURA,
            "segment",
            LUNG[0],
            "--structure",
            structure,
            "--threads",
            options.threads,
        )
        own = min(
            cost(*command, "--force", "-o", WORK / "mask.nii.gz") for _ in range(options.repeat)
        )
        print(
            f"| {structure} | {own.seconds:.2f} | {own.seconds / read:.1f} | {own.gigabytes:.2f} |"
        )


def write_cube(path: Path, side: int, values: list[int]) -> None:
    """A NIfTI-1 file of 16-bit values, 1 mm apart."""
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, 3, side, side, side, 1, 1, 1, 1)
    struct.pack_into("<2h", header, 70, 4, 16)
    struct.pack_into("<9f", header, 76, *[1.0] * 8, 352.0)
    struct.pack_into("<h", header, 252, 1)
    header[344:348] = b"n+1\0"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(header + struct.pack(f"<{len(values)}h", *values), mtime=0))


def rerun(options: argparse.Namespace) -> None:
    side, cases = 12, options.cases
    folder = WORK / f"rerun-{cases}"
    if not (folder / "cohort.csv").exists():
        rng = random.Random(1)
        for case in range(cases):
            voxels = range(side**3)
            write_cube(
                folder / f"scans/{case}.nii.gz", side, [rng.randrange(-200, 200) for _ in voxels]
            )
            write_cube(
                folder / f"masks/{case}.nii.gz", side, [int(rng.random() < 0.8) for _ in voxels]
            )
        rows = [
            f"{case},scans/{case}.nii.gz,masks/{case}.nii.gz,{case % 2}\n" for case in range(cases)
        ]
        (folder / "Snakefile").write_text(SNAKEFILE % cases)
        (folder / "cohort.csv").write_text("id,image,mask,outcome\n" + "".join(rows))
    (folder / "study.yaml").write_text(STUDY % IMAGES["wavelet"][1] + MODELLING)
    commands = [
        (options.snakemake, "--cores", options.threads),
        (PLEURA, "run", "study.yaml", "--threads", options.threads),
    ]
    # The first run of each does the work.
    peer, ours = (
        min([cost(*command, folder=folder) for _ in range(options.repeat + 1)][1:]).seconds
        for command in commands
    )
    print("| Nothing changed | Snakemake, s | `run`, s | Ratio |\n|---|---|---|---|")
    print(f"| {cases} cases | {peer:.3f} | {ours:.4f} | {peer / ours:.0f}x |")


def run_parts(
    parser: argparse.ArgumentParser, parts: dict[str, Callable[[argparse.Namespace], None]]
) -> None:
    """Builds pleura, and runs the parts that the command line names."""
    parser.formatter_class = argparse.RawTextHelpFormatter
    parser.add_argument("parts", nargs="*", default=list(parts), help=" or ".join(parts))
    parser.add_argument("--snakemake", default="snakemake", metavar="PROGRAM")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if "PLEURA" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    for part in options.parts:
        parts[part](options)
        print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, metavar="DIR")
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--cases", type=int, default=500)
    run_parts(parser, {"extract": extraction, "segment": segmentation, "rerun": rerun})


if __name__ == "__main__":
    main()
