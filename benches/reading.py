"""Time the reading of each format beside SimpleITK, in one run, and print the ratios.

    python3 benches/reading.py [WORD ...]

Needs SimpleITK, and pydicom with its codecs. Words pick inputs by name. The inputs are real scans,
or are converted from one on the first run. Each time on the clock is the fastest of --repeat reads
from the page cache, and each processor time is their mean. SimpleITK's include its search for the
series in a folder.
"""

import argparse
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from peers import LUNG, SHARED, WORK
from timers import Times, build_timer, ratios, run_timer, times_of

sitk, pydicom = import_module("SimpleITK"), import_module("pydicom")

SERIES = SHARED / "data/ct/lung1-001/dicom"
CONVERTED = WORK / "reading"
REAL = {
    "DICOM, uncompressed": SERIES,
    "DICOM, JPEG Lossless": SHARED / "data/ct/ricord-000082/dicom",
    "NIfTI, gzip": LUNG[0],
    "NIfTI, gzip, mask": LUNG[1],
}
SYNTAXES = {
    "DICOM, JPEG-LS": pydicom.uid.JPEGLSLossless,
    "DICOM, JPEG 2000": pydicom.uid.JPEG2000Lossless,
    "DICOM, RLE": pydicom.uid.RLELossless,
    "DICOM, deflated": pydicom.uid.DeflatedExplicitVRLittleEndian,
}
FILES = {
    "NIfTI, plain": "plain.nii",
    "NRRD, raw": "plain.nrrd",
    "NRRD, gzip": "packed.nrrd",
    "MetaImage, raw": "plain.mhd",
    "MetaImage, zlib": "packed.mha",
}
ENHANCED = "DICOM, enhanced"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--timer", type=Path, help="a build of benches/reading.rs")
    arguments = parser.parse_args()
    timer, repeat = arguments.timer or build_timer("reading"), arguments.repeat
    print("| Input | pleura, ms | SimpleITK, ms | Ratio | Ratio of processor time |")
    print("|---|---|---|---|---|")
    for name in sorted([*REAL, *SYNTAXES, *FILES, ENHANCED]):
        if not arguments.words or any(word in name for word in arguments.words):
            path = REAL.get(name) or converted(name)
            ours = pleura(timer, path, "mask" in name, repeat)
            theirs = times_of(partial(read, path), repeat)
            times = f"{ours[0] * 1e3:.0f} | {theirs[0] * 1e3:.0f}"
            print(f"| {name} | {times} | {ratios(ours, theirs)} |", flush=True)


def pleura(timer: Path, path: Path, is_mask: bool, repeat: int) -> Times:
    printed, spent = run_timer([timer, "--repeat", str(repeat), *["--mask"] * is_mask, path])
    return float(printed), spent / repeat


def read(path: Path) -> Any:
    return sitk.ReadImage(slices_of(path) if path.is_dir() else path)


def slices_of(folder: Path) -> list[str]:
    return list(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder), series_in(folder)))


@cache
def series_in(folder: Path) -> str:
    """That of a slice in the middle, since radiotherapy objects may lie at the ends."""
    files = sorted(folder.iterdir())
    return str(pydicom.dcmread(files[len(files) // 2], stop_before_pixels=True).SeriesInstanceUID)


def converted(name: str) -> Path:
    path = CONVERTED / FILES.get(name, name.split(", ")[1])
    done = path.with_name(f"{path.name}.done")
    if not done.exists():
        CONVERTED.mkdir(parents=True, exist_ok=True)
        if name in FILES:
            image = sitk.Cast(read(SERIES), sitk.sitkInt16)
            sitk.WriteImage(image, path, useCompression=path.stem == "packed", compressionLevel=2)
        elif name == ENHANCED:
            write_enhanced(path)
        else:
            write_series(path, SYNTAXES[name])
        done.touch()
    return path


def write_series(folder: Path, syntax: Any) -> None:
    folder.mkdir(exist_ok=True)
    for index, dataset in enumerate(map(pydicom.dcmread, slices_of(SERIES))):
        if syntax.is_compressed:
            dataset.compress(syntax)
        dataset.file_meta.TransferSyntaxUID = syntax
        pydicom.dcmwrite(folder / f"{index}.dcm", dataset, enforce_file_format=True)


def write_enhanced(path: Path) -> None:
    def group(**macros: tuple[Any, list[str]]) -> Any:
        item = pydicom.Dataset()
        for macro, (source, names) in macros.items():
            setattr(item, macro, [pydicom.Dataset({source[it].tag: source[it] for it in names})])
        return item

    slices = list(map(pydicom.dcmread, slices_of(SERIES)))
    whole = slices[0]
    whole.SharedFunctionalGroupsSequence = [
        group(
            PixelMeasuresSequence=(whole, ["PixelSpacing", "SliceThickness"]),
            PlaneOrientationSequence=(whole, ["ImageOrientationPatient"]),
            PixelValueTransformationSequence=(whole, ["RescaleSlope", "RescaleIntercept"]),
        )
    ]
    whole.PerFrameFunctionalGroupsSequence = [
        group(PlanePositionSequence=(it, ["ImagePositionPatient"])) for it in slices
    ]
    whole.SOPClassUID, whole.NumberOfFrames = pydicom.uid.EnhancedCTImageStorage, len(slices)
    whole.PixelData = b"".join(it.PixelData for it in slices)
    pydicom.dcmwrite(path, whole, enforce_file_format=True)


if __name__ == "__main__":
    main()
