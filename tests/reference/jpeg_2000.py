"""Writes the synthetic JPEG 2000 codestreams of tests/data/formats, each after its length.

    python3 tests/reference/jpeg_2000.py [COUNT [LONGEST_SIDE]]

Needs `opj_compress` of OpenJPEG and `ojph_compress` of OpenJPH. More and larger images than those
that are stored make a longer test: `cargo test --lib jpeg_2000`.
"""

import math
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

OUT = Path(__file__).parents[1] / "data" / "formats"
OTHERS = [
    *(f"-M {1 << bit}" for bit in range(6)),
    *["-I", "-r 8", "-t 16,16", "-c [16,16]", "-SOP", "-EPH", "-d 1,1", "-TP R"],
    *["-ROI c=0,U=3", "-POC T1=0,0,1,3,1,RLCP"],
]


def common(rng: random.Random, longest: int) -> bytes:
    width, height = (rng.choice([1, 2, 3, *rng.choices(range(4, longest), k=12)]) for _ in "xy")
    depth, signed = rng.choice([8, 10, 12, 14, 16, 16]), rng.random() < 0.5
    wide = rng.randrange(2, 11)
    block = rng.choice(["64,64", f"{1 << wide},{1 << rng.randrange(2, min(11, 13 - wide))}"])
    options = [
        f"-n {rng.randint(1, min(width, height).bit_length())} -b {block}",
        f"-p {rng.choice(['LRCP', 'LRCP', 'RLCP', 'RPCL', 'PCRL', 'CPRL'])}",
        rng.choice(["", "", "-r 4,1", "-r 40,20,10,5,2,1"]),
        rng.choice(["", "", "-PLT", "-TLM", "-GuardBits 3"]),
    ]
    values = picture(rng, width, height, depth, signed)
    return by_openjpeg(values, f"{width},{height},1,{depth},{'us'[signed]}", " ".join(options))


def picture(rng: random.Random, width: int, height: int, depth: int, signed: bool) -> list[int]:
    """Waves with noise, which may be nothing, rare or so strong that it is clipped."""
    half = 1 << depth - 1
    wave, share = rng.choice([0, 20, half]), rng.choice([0.01, 0.2, 1])
    noise = rng.choice([0, 1, 4, 30, 2 * half])

    def value(x: int, y: int) -> int:
        rough = rng.gauss(0, noise) if rng.random() < share else 0
        return max(-half, min(half - 1, round(wave * math.sin(x / 19 + y / 31) + rough)))

    return [value(x, y) + half * (not signed) for y in range(height) for x in range(width)]


def by_openjpeg(values: list[int], layout: str, options: str) -> bytes:
    size = 1 if layout.split(",")[3] == "8" else 2
    raw = b"".join(struct.pack("<i", value)[:size] for value in values)
    return compress("opj_compress", "rawl", raw, f"-F {layout} {options}")


def by_openjph(signed: bool, options: str) -> bytes:
    values = [at * at % 4093 for at in range(37 * 21)]
    layout = "-dims {37,21} -num_comps 1 -downsamp {1,1} -signed false -reversible true"
    raw = struct.pack(f"<{len(values)}H", *values)
    data = bytearray(compress("ojph_compress", "raw", raw, f"{layout} {options}"))
    # OpenJPH 0.9 misreads negative input. This flag lowers every value by half of the range.
    data[42] |= signed << 7
    return bytes(data)


def compress(program: str, ending: str, raw: bytes, options: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, f"in.{ending}"), Path(folder, "out.j2c")
        source.write_bytes(raw)
        command = [program, "-i", str(source), "-o", str(target), *options.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return target.read_bytes()


def write(name: str, codestreams: Iterable[bytes]) -> None:
    (OUT / name).write_bytes(b"".join(struct.pack(">I", len(it)) + it for it in codestreams))


def main(count: int = 80, longest: int = 70) -> None:
    rng = random.Random(1)
    write("common.j2k", (common(rng, longest) for _ in range(count)))
    values = [rng.randrange(64) for _ in range(24 * 20)]
    write("others.j2k", (by_openjpeg(values, "24,20,1,12,u", f"-n 3 {it}") for it in OTHERS))
    settings = [
        (False, "-bit_depth 12"),
        (True, "-bit_depth 12 -prog_order LRCP"),
        (False, "-bit_depth 16 -num_decomps 2 -block_size {16,8}"),
    ]
    write("high-throughput.j2k", (by_openjph(*it) for it in settings))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
