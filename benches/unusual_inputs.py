"""Write the inputs of wide.py: unusual_inputs.py SCAN LUNGS FOLDER. Needs SimpleITK and NumPy."""

import sys
from importlib import import_module
from pathlib import Path

sitk, numpy = import_module("SimpleITK"), import_module("numpy")


def main(scan_path: str, lungs_path: str, folder: Path) -> None:
    scan, lungs = sitk.ReadImage(scan_path), sitk.ReadImage(lungs_path)
    inside = numpy.argwhere(sitk.GetArrayViewFromImage(lungs))
    centre = inside[len(inside) // 2]
    x, y, z = (int(index) for index in centre[::-1])

    # A ball of about 200 voxels, in the whole scan and in a crop of it.
    axes = numpy.ogrid[tuple(slice(size) for size in lungs.GetSize()[::-1])]
    ball = sum((axis - at) ** 2 for axis, at in zip(axes, centre)) <= 13
    nodule = sitk.GetImageFromArray(numpy.uint8(ball))
    nodule.CopyInformation(scan)
    sitk.WriteImage(nodule, folder / "nodule.nii.gz")
    for name, image in [("crop", scan), ("crop-nodule", nodule)]:
        crop = image[x - 24 : x + 24, y - 24 : y + 24, z - 24 : z + 24]
        sitk.WriteImage(crop, folder / f"{name}.nii.gz")

    size = [round(2 * step * count) for step, count in zip(scan.GetSpacing(), scan.GetSize())]
    grid = (scan.GetOrigin(), [0.5] * 3, scan.GetDirection())
    for name, image, order in [
        ("fine", scan, sitk.sitkLinear),
        ("fine-lungs", lungs, sitk.sitkNearestNeighbor),
    ]:
        sitk.WriteImage(
            sitk.Resample(image, size, sitk.Transform(), order, *grid), folder / f"{name}.nii"
        )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
