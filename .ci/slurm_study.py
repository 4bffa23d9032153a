"""Take a study through a real Slurm, with mishaps, and compare it with a local run.

.ci/with_slurm python3 .ci/slurm_study.py target/release/pleura
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

PLEURA = Path(sys.argv[1]).resolve()
DEADLINE = time.monotonic() + 600
# Marks that a shell, or a file pattern of Slurm's, would read as more than text.
AWKWARD = "a b'c\"$HOME`id`%j\\\n;*"
PROFILE = """\
{partition: only, cpus: 1, memory: 500M, time: %d, jobs: 3, poll_seconds: 0.3, latency_seconds: 1}
"""
STUDY = """\
study: spread
convention: pyradiomics
cohort:
  phantom: {cases: 18, spacing: 5}
  derive:
    severe: {from: gold, map: {1: 0, 2: 0, 3: 1, 4: 1}}
stages:
  lungs: {segment: {structure: lungs, program: {run: [sh, tool.sh, "{image}", "{mask}"]}}}
  features: {extract: {regions: lungs, families: [firstorder]}}
  parts: {split: {outcome: severe}}
  selected: {select: {from: features, split: parts, steps: [impute, standardize, t_test]}}
  fitted:
    cross-validate:
      {from: selected, model: logistic, folds: 3, permutations: 2, optimism: {bootstrap: 3}}
"""
# While the gate exists, a job stops at its second case, so that it can be caught in mid-run.
TOOL = """\
if [ -e "began.$SLURM_JOB_ID" ] && [ -e gate ]; then
    touch "stopped.$SLURM_JOB_ID"
    while [ -e gate ]; do sleep 0.1; done
fi
touch "began.$SLURM_JOB_ID"
exec "$PLEURA" segment "$1" --structure lungs -o "$2"
"""


class Driver:
    def __init__(self, cache: str = AWKWARD, *more: str) -> None:
        options = ["--allow-programs", "--cache", cache, *more]
        with tempfile.NamedTemporaryFile(dir=".", delete=False) as log:
            self.log = Path(log.name)
            command = [str(PLEURA), "run", f"{AWKWARD}.yaml", "--executor", "slurm", *options]
            self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)

    def said(self) -> str:
        return self.log.read_text()

    def until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            if time.monotonic() > DEADLINE or self.process.poll() is not None and not holds():
                self.process.kill()
                sys.exit(f"the run never got that far:\n{self.said()}")
            time.sleep(0.1)

    def until_it_says(self, words: str) -> None:
        self.until(lambda: words in self.said())

    def ends(self, status: int, *words: str) -> None:
        self.until(lambda: self.process.poll() is not None)
        print(self.said(), flush=True)
        assert self.process.returncode == status, self.process.returncode
        assert all(word in self.said() for word in words), words


def jobs(states: str = "all") -> list[str]:
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--states={states}"]
    return subprocess.check_output(command, text=True).split()


def stopped() -> int:
    return len(list(Path().glob("stopped.*")))


def results(folder: str) -> dict[Path, bytes]:
    files = (path for path in Path(folder).rglob("*") if path.suffix in (".parquet", ".png"))
    return {path.relative_to(folder): path.read_bytes() for path in files}


def main() -> None:
    Path(f"{AWKWARD}.yaml").write_text(STUDY)
    Path("tool.sh").write_text(TOOL)
    Path("site.yaml").write_text(PROFILE % 10)
    Path("too-long.yaml").write_text(PROFILE % 61)
    local = ["run", f"{AWKWARD}.yaml", "--allow-programs", "--out", "local"]
    subprocess.run([str(PLEURA), *local], check=True, stdout=subprocess.DEVNULL)
    Path("gate").touch()

    print("Ctrl-C cancels the jobs.")
    driver = Driver()
    driver.until(lambda: stopped() == 3)
    driver.process.send_signal(signal.SIGINT)
    driver.ends(130, "cancelled")
    assert not jobs("pending,running")

    print("Jobs outlive their driver, and the next one submits none of them again.")
    driver = Driver()
    driver.until(lambda: stopped() == 6)
    for mishap in (signal.SIGKILL, signal.SIGHUP):
        driver.process.send_signal(mishap)
        driver.ends(-mishap)
        driver = Driver()
        driver.until_it_says("picked up 3 jobs")
    assert len(jobs()) == 6

    print("The work of a cancelled job is submitted again.")
    subprocess.run(["scancel", jobs("running")[0]], check=True)
    driver.until(lambda: len(jobs("cancelled")) == 4)
    Path("gate").unlink()
    driver.ends(0, "1 job ended as `CANCELLED`", "3 jobs for 4 cases", "tasks of `fitted`")
    assert results("results/spread") == results("local") and len(results("local")) > 18
    assert not list(Path(AWKWARD).glob("*/jobs/*"))

    print("A rerun submits nothing, and a job that can never start is not waited for.")
    before = set(jobs())
    Driver().ends(0)
    assert set(jobs()) <= before
    Driver("empty", "--profile", "too-long.yaml").ends(1, "PartitionTimeLimit")


if __name__ == "__main__":
    os.environ.update(PLEURA=str(PLEURA), PLEURA_PROFILE="site.yaml")
    with tempfile.TemporaryDirectory(prefix=AWKWARD) as folder:
        os.chdir(folder)
        main()
