"""Make a sheet for the examples: hosny_sheet.py SOURCE SHEET

SOURCE is the folder of Hosny's tables, of which three are joined, or the file of the Lung1 table.
"""

import csv
import gzip
import sys
from collections.abc import Iterator
from pathlib import Path

SITES = ["harvardrt", "maastro", "radboud"]
LUNG1_NAMES = {"PatientID": "id", "Survival.time": "time", "deadstatus.event": "event"}

Row = dict[str, str]


def main(source: Path, sheet: Path) -> None:
    rows = list(joined(source) if source.is_dir() else renamed(source))
    with sheet.open("w", newline="") as out:
        writer = csv.DictWriter(out, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def joined(folder: Path) -> Iterator[Row]:
    for site in SITES:
        for number, row in enumerate(read(folder / f"{site}.csv.gz"), start=1):
            # Some rows have no id, and the ids of two hospitals may be the same.
            case = row["id"].strip() or f"row{number}"
            yield row | {"id": f"{site}-{case}", "site": site}


def renamed(table: Path) -> Iterator[Row]:
    for row in read(table):
        yield {LUNG1_NAMES.get(name, name): cell for name, cell in row.items()}


def read(path: Path) -> Iterator[Row]:
    with gzip.open(path, "rt", newline="") as table:
        yield from csv.DictReader(table)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
