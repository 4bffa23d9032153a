"""Time the reading of wide and long sheets beside pandas and pyarrow, and print the ratios.

    python3 benches/sheets.py [WORD ...]

Needs pandas, pyarrow and openpyxl. Words pick inputs by name. Each time is the fastest of --repeat
reads from the page cache, from the file to columns of numbers in the order of the ids.
pandas' C engine is timed as it comes, although only its `round_trip` setting reads
every number exactly, as the others do.
"""

import argparse
import math
import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from peers import WORK
from timers import build_timer, run_timer, times_of

numpy, pandas, arrow = map(import_module, ["numpy", "pandas", "pyarrow"])
compute, csv, parquet = (import_module(f"pyarrow.{name}") for name in ["compute", "csv", "parquet"])

THREADS = 2
SHAPES = [(530, 8_840), (10_000, 2_000), (500_000, 20)]
INPUTS = [(kind, *shape) for kind in ["csv", "parquet"] for shape in SHAPES] + [("xlsx", 500, 400)]
# pyarrow's default blocks of 1 MB hold only a few wide rows, which slows it severalfold.
LARGE_BLOCKS = csv.ReadOptions(block_size=1 << 24)
PEERS: dict[str, dict[str, Callable[[Path], object]]] = {
    "csv": {
        "pandas, C": pandas.read_csv,
        "pandas, pyarrow": partial(pandas.read_csv, engine="pyarrow"),
        "pyarrow, 16 MB blocks": partial(csv.read_csv, read_options=LARGE_BLOCKS),
    },
    "parquet": {"pandas": pandas.read_parquet, "pyarrow": parquet.read_table},
    "xlsx": {"pandas, openpyxl": pandas.read_excel},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeat", type=int, default=6)
    parser.add_argument("--timer", type=Path, help="a build of benches/sheets.rs")
    arguments = parser.parse_args()
    timer, repeat = arguments.timer or build_timer("sheets"), arguments.repeat
    os.environ["RAYON_NUM_THREADS"] = str(THREADS)
    arrow.set_cpu_count(THREADS)
    print("| Input | pleura, ms | Peer | Peer, ms | Ratio | Ratio if the peer only reads |")
    print("|---|---|---|---|---|---|")
    for kind, rows, columns in INPUTS:
        path = WORK / f"sheets/{rows}x{columns}.{kind}"
        if not arguments.words or any(word in path.name for word in arguments.words):
            ours = pleura(timer, path, write(path, rows, columns), repeat)
            for peer, read in PEERS[kind].items():
                theirs = times_of(partial(read_cases, read, path), repeat)[0]
                bare = times_of(partial(read, path), repeat)[0]
                times = f"{ours * 1e3:.0f} | {peer} | {theirs * 1e3:.0f}"
                ratios = f"{theirs / ours:.1f} | {bare / ours:.1f}"
                print(f"| {path.name} | {times} | {ratios} |", flush=True)


def read_cases(read: Callable[[Path], Any], path: Path) -> None:
    """What pleura does with every sheet: its rows are sorted by id, and no id may come twice."""
    table = read(path)
    if isinstance(table, arrow.Table):
        ids = table.sort_by("id")["id"]
    else:
        ids = arrow.array(table.sort_values("id")["id"])
    assert not compute.any(compute.equal(ids[1:], ids[:-1])).as_py()


def write(path: Path, rows: int, columns: int) -> float:
    """Writes random features at full precision on the first run, and returns their sum."""
    values = numpy.random.default_rng(0).lognormal(0, 2, (columns, rows))
    if not path.exists():
        features = {f"feature_{at}": column for at, column in enumerate(values)}
        table = arrow.table({"id": [f"case-{row}" for row in range(rows)]} | features)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_stem("unfinished")
        if path.suffix == ".xlsx":
            table.to_pandas().to_excel(unfinished, index=False)
        else:
            (csv.write_csv if path.suffix == ".csv" else parquet.write_table)(table, unfinished)
        unfinished.rename(path)
    return float(values.sum())


def pleura(timer: Path, path: Path, total: float, repeat: int) -> float:
    printed, _ = run_timer([timer, *[path] * repeat])
    runs = [[float(word) for word in line.split()] for line in printed.splitlines()]
    assert all(math.isclose(found, total, rel_tol=1e-9) for _, found in runs)
    return min(seconds for seconds, _ in runs)


if __name__ == "__main__":
    main()
