"""Print the seconds of a warm pictologics call: warm_call.py IMAGE MASK WORKLOAD WIDTH THREADS REPEAT

The peer's own script has no option for the bin width, and rounds its time to a millisecond.
"""

import os
import sys
from importlib import import_module
from timeit import timeit

from peers import SHARED, least


def main(image: str, mask: str, workload: str, width: str, threads: str, repeat: str) -> None:
    sys.path.insert(0, str(SHARED / "peers"))
    peer = import_module("radiomics")
    vars(peer).update(BIN_WIDTH=float(width))
    os.environ.update(dict.fromkeys(peer.THREAD_VARIABLES, threads))
    extract = peer.pictologics(workload, True)
    extract(image, mask)
    print(least(lambda: timeit(lambda: extract(image, mask), number=1), int(repeat)))


if __name__ == "__main__":
    main(*sys.argv[1:])
