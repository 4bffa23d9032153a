"""Time extraction on inputs that pleura was not tuned on, and a frozen model.

    python3 benches/wide.py --peers DIR [inputs] [sharing] [predict]

DIR was made by ../shared/peers/install-radiomics.sh. Each figure is the fastest of --repeat runs.
pleura is timed as a whole process; pictologics as a warm call, without imports or compilation.
"""

import argparse
import random
import shutil
import subprocess
from pathlib import Path

from peers import (
    IMAGES,
    LUNG,
    PLEURA,
    SHARED,
    TUMOUR,
    WORK,
    cost,
    least,
    pictologics,
    run_parts,
    write_cube,
)

FOLDER = WORK / "wide"
SERIES = FOLDER / "series"
JOBS = [
    (
        "200-voxel nodule in a crop, 851",
        (FOLDER / "crop.nii.gz", FOLDER / "crop-nodule.nii.gz"),
        "wavelet",
        25,
    ),
    ("200-voxel nodule in a whole scan, 1,316", (LUNG[0], FOLDER / "nodule.nii.gz"), "all", 25),
    ("tumour at bin width 1, 851", TUMOUR, "wavelet", 1),
    ("lung at bin width 1, 107", LUNG, "original", 1),
    ("lung at 0.5 mm, 107", (FOLDER / "fine.nii", FOLDER / "fine-lungs.nii"), "original", 25),
    ("right lung from DICOM, 851", (SERIES, FOLDER / "series-lungs.nii.gz"), "wavelet", 25),
]
STUDY = f"""\
convention: pyradiomics
cohort: {{sheet: cohort.csv}}
stages:
  region: {{segment: %s}}
  derived: {{filter: {{images: [{IMAGES["all"][1]}]}}}}
  features: {{extract: {{from: derived, regions: %s}}}}
"""
FEATURES = [
    "firstorder_Mean",
    "glcm_Contrast",
    "glrlm_RunEntropy",
    "glszm_ZoneEntropy",
    "gldm_DependenceEntropy",
]
MODEL = """\
  parts: {split: {outcome: outcome}}
  selected: {select: {from: features, split: parts, columns: [%s], steps: standardize}}
  fitted: {cross-validate: {from: selected, model: logistic, folds: 2}}
"""


def fastest(options: argparse.Namespace, *arguments: object, folder: Path = FOLDER) -> float:
    """Of pleura, with nothing cached."""

    def seconds() -> float:
        for made in ("cache", "results"):
            shutil.rmtree(folder / made, ignore_errors=True)
        return cost(PLEURA, *arguments, "--threads", options.threads, folder=folder).seconds

    return least(seconds, options.repeat)


def inputs(options: argparse.Namespace) -> None:
    if not (series_lungs := FOLDER / "series-lungs.nii.gz").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        script = Path(__file__).with_name("unusual_inputs.py")
        cost(options.peers / "pyradiomics/bin/python", script, *LUNG, FOLDER)
        # The peer refuses a folder that holds more than the scan.
        others = shutil.ignore_patterns("1.dcm", "2.dcm", "137.dcm")
        shutil.copytree(SHARED / "data/ct/lung1-001/dicom", SERIES, ignore=others)
        cost(PLEURA, "segment", SERIES, "--structure", "lungs", "-o", series_lungs)
    print("| Job | pictologics, s | `extract`, s | Ratio |\n|---|---|---|---|")
    for name, files, workload, width in JOBS:
        settings = f"setting: {{binWidth: {width}}}\nimageType: {{{IMAGES[workload][0]}}}\n"
        (FOLDER / "params.yaml").write_text(settings)
        ours = fastest(options, "extract", *files, "--params", "params.yaml")
        peer = pictologics(options, files, workload, width)
        print(f"| {name} | {peer:.4f} | {ours:.4f} | {peer / ours:.1f}x |", flush=True)


def sharing(options: argparse.Namespace) -> None:
    """Each filter should run once, however many regions read it."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "cohort.csv").write_text(f'id,image\ncase,"{LUNG[0]}"\n')
    print("| 1,316 features of | Cold `run` with segmentation, s |\n|---|---|")
    for name, regions in [
        ("the whole lung", "region.all"),
        ("five lobes", "region"),
        ("both", "[region, region.all]"),
    ]:
        (FOLDER / "study.yaml").write_text(STUDY % ("{structure: lobes}", regions))
        print(f"| {name} | {fastest(options, 'run', 'study.yaml'):.2f} |", flush=True)


def predict(options: argparse.Namespace) -> None:
    """The model is fitted on small synthetic cases, since only what it measures matters here."""
    folder, rng = FOLDER / "predict", random.Random(1)
    shutil.rmtree(folder, ignore_errors=True)
    write_cube(folder / "mask.nii.gz", 12, [1] * 12**3)
    for case in range(8):
        write_cube(folder / f"{case}.nii.gz", 12, [rng.randrange(-900, 900) for _ in range(12**3)])
    rows = [f"{case},{case}.nii.gz,mask.nii.gz,{case % 2}\n" for case in range(8)]
    (folder / "cohort.csv").write_text("id,image,mask,outcome\n" + "".join(rows))
    images = ("log-sigma-3-0-mm-3D", "wavelet-HLH")
    columns = ", ".join(f"region_{image}_{name}" for image in images for name in FEATURES)
    (folder / "study.yaml").write_text(STUDY % ("{column: mask}", "region") + MODEL % columns)
    (folder / "params.yaml").write_text(f"imageType: {{{IMAGES['all'][0]}}}\n")
    for command in (["run", "study.yaml"], ["export", "study.yaml", "fitted", "--out", "."]):
        subprocess.run([PLEURA, *command], cwd=folder, check=True, capture_output=True)
    print("| Region | `extract` of 1,316, s | `predict` from 10, s | Share |\n|---|---|---|---|")
    for name, (scan, mask) in [("lung", LUNG), ("tumour", TUMOUR)]:
        whole = fastest(options, "extract", scan, mask, "--params", "params.yaml", folder=folder)
        scoring = ("predict", "fitted.model.json", scan, "--with", f"mask={mask}")
        part = fastest(options, *scoring, folder=folder)
        print(f"| {name} | {whole:.3f} | {part:.3f} | {part / whole:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, metavar="DIR")
    parser.add_argument("--repeat", type=int, default=3)
    run_parts(parser, {"inputs": inputs, "sharing": sharing, "predict": predict})


if __name__ == "__main__":
    main()
