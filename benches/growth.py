"""Time each command, step and model at one size and at ten times that.

    python3 benches/growth.py [commands] [tables] [--only NAME ...]

No peer does these jobs whole, so each is set against reading its input. All inputs are synthetic.
Times are of a processor, which other work on the machine disturbs less than the clock.
"""

import argparse
import random
import shutil
from functools import partial
from pathlib import Path

from peers import PLEURA, WORK, cost, least, run_parts
from scale import write_cohort

COMMANDS = {
    "`run`, nothing cached": "run study.yaml",
    "`run`, nothing changed": "run study.yaml",
    "`run`, only the report and tables": "run study.yaml --out again",
    "`plan`": "plan study.yaml",
    "`check`": "check study.yaml",
    "`show` of 851 features": "show study.yaml features",
    "`diff`": "diff results/study again",
    "`cache`": "cache",
    "`cache verify`": "cache verify",
    "`export` of a model": "export study.yaml fitted",
    "`predict`": "predict exports/study/fitted/fitted.model.json cohort.csv",
}
# What goes before each run of a command.
REMOVED = {
    "`run`, nothing cached": ["cache", "results"],
    "`run`, only the report and tables": ["again"],
    "`export` of a model": ["exports"],
}
STUDY = """\
cohort: {sheet: ../%s}
stages:
  features: {table: {columns: "f*"}}
  parts: {split: {outcome: outcome}}
  selected: {select: {from: features, split: parts, %s}}
"""
FITTED = "  fitted: {cross-validate: {from: selected, model: %s, folds: 2}}\n"
STEPS = [
    "impute",
    "standardize",
    "variance",
    "near_zero_variance",
    "spearman",
    "pca",
    "t_test",
    "mann_whitney",
    "univariate_logistic",
    "lasso",
    "elastic_net",
    "top_gini",
]
MODELS = [
    "logistic",
    "svm",
    "knn",
    "decision_tree",
    "random_forest",
    "adaboost",
    "gradient_boosting",
    "newton_boosting",
] + ["{oblivious_boosting: {trees: 100}}"]
# The rows and columns of the smaller table, and of the larger.
SHAPES = {"rows": [(1_000, 100), (10_000, 100)], "columns": [(100, 2_000), (100, 20_000)]}


def commands(options: argparse.Namespace) -> None:
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    folder = WORK / "commands"

    def seconds(name: str) -> float:
        for made in REMOVED.get(name, []):
            shutil.rmtree(folder / made, ignore_errors=True)
        words = COMMANDS[name].split()
        return cost(PLEURA, *words, "--threads", options.threads, folder=folder).processor

    for cases in (500, 5_000):
        write_cohort(folder, cases)
        # The t-test leaves the lasso nothing of this noise, and a model needs features.
        study = (folder / "study.yaml").read_text().replace("t_test, lasso", "t_test")
        (folder / "study.yaml").write_text(study)
        for name in COMMANDS:
            times[name].append(least(partial(seconds, name), 2))
    print("| Command | 500 cases, s | 5,000 cases, s | Growth |\n|---|---|---|---|")
    for name, (few, many) in times.items():
        print(f"| {name} | {few:.3f} | {many:.3f} | {many / few:.1f} |")


def write_table(path: Path, rows: int, columns: int) -> None:
    """Each feature is one of thirty hidden factors with noise, and three factors set the outcome."""
    normal = random.Random(1).gauss
    with path.open("w") as file:
        file.write("id,outcome," + ",".join(f"f{at}" for at in range(columns)) + "\n")
        for row in range(rows):
            hidden = [normal(0, 1) for _ in range(30)]
            outcome = int(hidden[0] + hidden[1] - hidden[2] + normal(0, 1) > 0)
            values = (f"{hidden[at % 30] + normal(0, 0.5):.9f}" for at in range(columns))
            file.write(f"{row},{outcome},{','.join(values)}\n")


def tables(options: argparse.Namespace) -> None:
    jobs = {"no step": ("steps: []", "")}
    jobs |= {step: (f"steps: [standardize, {step}]", "") for step in STEPS}
    jobs |= {model: ("steps: standardize", FITTED % model) for model in MODELS}
    folder = WORK / "tables/study"
    sizes = " | ".join(
        f"{a:,} x {b:,}, s | {c:,} x {d:,}, s | Growth" for (a, b), (c, d) in SHAPES.values()
    )
    print(f"| Cold `run` with | {sizes} |\n|{'---|' * 7}")

    def seconds(shape: tuple[int, int], select: str, model: str) -> float:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if not (table := folder.parent / f"{shape[0]}x{shape[1]}.csv").exists():
            write_table(table, *shape)
        (folder / "study.yaml").write_text(STUDY % (table.name, select) + model)
        return cost(
            PLEURA, "run", "study.yaml", "--threads", options.threads, folder=folder
        ).processor

    for name in options.only or jobs:
        pairs = [
            [least(partial(seconds, shape, *jobs[name]), 3) for shape in pair]
            for pair in SHAPES.values()
        ]
        cells = (f"{small:.3f} | {large:.3f} | {large / small:.1f}" for small, large in pairs)
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="steps and models")
    run_parts(parser, {"commands": commands, "tables": tables})


if __name__ == "__main__":
    main()
