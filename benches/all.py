"""Print every table of docs/performance.md, each beside its peers in one run.

    python3 benches/all.py --peers DIR --statistics DIR [--snakemake PROGRAM] [PART ...]

The folders were made by install-radiomics.sh and install-statistics.sh in ../shared/peers. The
Python that runs this needs pandas, pyarrow, SimpleITK, and pydicom with its codecs.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from peers import ROOT


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all")
    parser.add_argument("--peers", type=Path, required=True, metavar="DIR")
    parser.add_argument("--statistics", type=Path, required=True, metavar="DIR")
    parser.add_argument("--snakemake", default="snakemake", metavar="PROGRAM")
    options = parser.parse_args()

    def script(name: str, *arguments: object) -> list[object]:
        return [sys.executable, ROOT / f"benches/{name}.py", *arguments]

    peers = ("--peers", options.peers, "--repeat", 3)
    snakemake = ("--snakemake", options.snakemake)
    rscript, python = options.statistics / "r/bin/Rscript", options.statistics / "py/bin/python"
    parts = {
        "peers": script("peers", *peers, *snakemake),
        "wide": script("wide", *peers),
        "ibsi": script("ibsi", *peers),
        "filters": script("filters", *peers),
        "reading": script("reading"),
        "sheets": script("sheets"),
        "steps": ["cargo", "bench", "--quiet", "--bench", "steps", "--", rscript, python],
        "models": ["cargo", "bench", "--quiet", "--bench", "models", "--", rscript, python],
        "study": script("study", rscript),
        "growth": script("growth"),
        "scale": script("scale", *snakemake),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part {', '.join(unknown)}: there are {', '.join(parts)}")
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    for name in options.parts or parts:
        print(f"\n## {name}\n", flush=True)
        subprocess.run(list(map(str, parts[name])), cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
