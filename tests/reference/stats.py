"""Writes tests/data/stats: what R and Python's libraries give on synthetic and public tables.

    python tests/reference/stats.py RSCRIPT_WITH_PROC RSCRIPT_WITH_PERFORMANCE

Needs pandas, SciPy, scikit-learn, scikit-posthocs, dcurves and matplotlib. The public tables are
read from ../shared.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dcurves import dca
from matplotlib.cbook import boxplot_stats
from scikit_posthocs import posthoc_dunn
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

HERE = Path(__file__).resolve().parent
DATA = HERE.parent / "data/stats"
TABLES = HERE.parents[2] / "shared/data/tables"
# An outcome of two classes, two categorical columns and three numeric ones.
ROLES = ["y", "group", "category", "a", "b", "c"]
# A role whose column does not exist is filled by the row number modulo 3.
PUBLIC = {
    "lung1-stage": (
        "lung1.csv.gz",
        "deadstatus.event Overall.Stage clinical.T.Stage age Survival.time Clinical.N.Stage",
    ),
    "lung1-histology": (
        "lung1.csv.gz",
        "gender Histology Clinical.N.Stage original_firstorder_Median age clinical.T.Stage",
    ),
    "maastro": (
        "hosny2018/maastro.csv.gz",
        (
            "surv2yr - surv2yr original_shape_Volume original_shape_Maximum3DDiameter "
            "original_shape_Sphericity"
        ),
    ),
}
# Of long results, about this many evenly spaced values are stored.
SAMPLE = 60

Results = dict[str, Any]


def synthetic(cases: int) -> pd.DataFrame:
    """`a` has no ties, `b` has ties and gaps, and `c` is huge and skewed."""
    random = np.random.default_rng(cases)
    y, group = np.arange(cases) % 5 // 3, random.integers(4, size=cases)
    noise = random.normal(size=(3, cases))
    b = np.where(random.random(cases) < 0.1, np.nan, (2 * noise[1] + y + group).round())
    category = np.minimum(random.geometric(0.5, size=cases) + y, 5)
    columns = [y, group, category, noise[0] + 1.5 * y, b, np.exp(noise[2] + group) * 1e13]
    return pd.DataFrame(dict(zip(ROLES, columns, strict=True)))


def large() -> pd.DataFrame:
    """Many degrees of freedom and tiny p-values, by a formula that the test repeats."""
    i = np.arange(10_000)
    y, group = i % 5 // 3, i % 7 % 3
    a, b, c = i * 7919 % 10007 + 2000 * y, i * 31 % 101 + 9 * group, i * i % 1009
    return pd.DataFrame(dict(zip(ROLES, [y, group, i % 11 % 4, a, b, c], strict=True)))


def prepare(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Numbers the categories, and makes scores from ranks: `p`, and `q` with many ties."""
    d = pd.DataFrame(index=table.index)
    for role, name in zip(ROLES, columns, strict=True):
        text = table[name] if name in table else pd.Series(table.index % 3)
        if role in ROLES[:3]:
            d[role] = pd.factorize(text)[0]
        else:
            d[role] = [np.nan if cell in ("", "N/A") else float(cell) for cell in text]
    return d.assign(p=share(d.a), q=(np.floor(20 * share(d.b)) + 1) / 25)


def share(column: pd.Series) -> np.ndarray:
    return stats.rankdata(column.fillna(0)) / (len(column) + 1)


def from_r(rscript: str, script: str, d: pd.DataFrame) -> Results:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        d.to_csv(file.name, index=False, float_format="%.17g")
        lines = subprocess.check_output([rscript, HERE / script, file.name], text=True)
    rows = (line.replace("NA", "nan").split(",") for line in lines.splitlines())
    return {name: [float(value) for value in values] for name, *values in rows}


def between_groups(d: pd.DataFrame) -> Results:
    results: Results = {}
    for name in "abc":
        p = posthoc_dunn(d.dropna(subset=name), name, "group").sort_index().sort_index(axis=1)
        results[f"dunn {name}"] = p.to_numpy()[np.triu_indices(len(p), 1)]
        x = d[name].dropna()
        box = boxplot_stats(x.to_numpy())[0]
        results[f"summary {name}"] = [
            *(len(x), x.mean(), x.std(), x.sem(), x.min(), x.max(), len(box["fliers"])),
            *(box[part] for part in ("whislo", "q1", "med", "q3", "whishi")),
        ]
    results["cramers_v"] = stats.contingency.association(pd.crosstab(d.group, d.category))
    return results


def of_classes(truth: pd.Series, predicted: np.ndarray) -> Results:
    results = {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
    }
    for average in ("macro", "weighted"):
        values = metrics.precision_recall_fscore_support(
            truth, predicted, average=average, zero_division=0
        )
        for name, value in zip(("precision", "recall", "f1"), values[:3], strict=True):
            results[f"{name}_{average}"] = value
    return results


def of_two_classes(d: pd.DataFrame) -> Results:
    called = (d.q >= 0.5).astype(int).to_numpy()
    return of_classes(d.y, called) | {
        "auc": metrics.roc_auc_score(d.y, d.q),
        "sensitivity": metrics.recall_score(d.y, called),
        "specificity": metrics.recall_score(d.y, called, pos_label=0),
        "precision": metrics.precision_score(d.y, called),
        "recall": metrics.recall_score(d.y, called),
        "f1": metrics.f1_score(d.y, called),
        "npv": metrics.precision_score(d.y, called, pos_label=0),
        "average_precision": metrics.average_precision_score(d.y, d.q),
        "brier": metrics.brier_score_loss(d.y, d.q),
    }


def of_several_classes(d: pd.DataFrame) -> Results:
    classes = range(d.group.max() + 1)
    votes = [np.floor(8 * share(d["abc"[k % 3]])) + 1 + 2 * (d.group == k) for k in classes]
    scores = np.transpose(votes) / np.sum(votes, axis=0)[:, None]
    # The last class is never predicted.
    predicted = scores[:, :-1].argmax(axis=1)
    return of_classes(d.group, predicted) | {
        "auc": metrics.roc_auc_score(d.group, scores, multi_class="ovr"),
        "auc_weighted": metrics.roc_auc_score(
            d.group, scores, multi_class="ovr", average="weighted"
        ),
        "auc_ovo": metrics.roc_auc_score(d.group, scores, multi_class="ovo"),
        "class_aucs": metrics.roc_auc_score(d.group, scores, multi_class="ovr", average=None),
        "brier": metrics.brier_score_loss(d.group, scores),
        "quadratic_kappa": metrics.cohen_kappa_score(d.group, predicted, weights="quadratic"),
        "confusion_matrix": metrics.confusion_matrix(d.group, predicted),
    }


def of_numbers(d: pd.DataFrame) -> Results:
    truth, predicted = d.a.fillna(0), d.b.fillna(0)
    return {
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
        "r2": metrics.r2_score(truth, predicted),
        "spearman": stats.spearmanr(truth, predicted).statistic,
    }


def curves(d: pd.DataFrame) -> Results:
    precision, recall, threshold = metrics.precision_recall_curve(d.y, d.q)
    benefit = dca(d, "y", ["q"], thresholds=[percent / 100 for percent in range(100)])
    return {
        "pr_curve": np.transpose([threshold, recall[:-1], precision[:-1]])[::-1],
        "calibration_bins": np.transpose(
            calibration_curve(d.y, d.q, n_bins=8, strategy="quantile")
        ),
        "net_benefit model": benefit.net_benefit[benefit.model == "q"],
        "net_benefit all": benefit.net_benefit[benefit.model == "all"],
    }


def write(name: str, table: pd.DataFrame, columns: list[str]) -> None:
    d = prepare(table, columns)
    results = from_r(sys.argv[1], "stats.R", d) | from_r(sys.argv[2], "stats_hosmer.R", d)
    results |= between_groups(d) | curves(d)
    kinds = {"two": of_two_classes, "several": of_several_classes, "numbers": of_numbers}
    for kind, judge in kinds.items():
        results |= {f"metrics {kind} {metric}": value for metric, value in judge(d).items()}
    lines = [f"columns,{','.join(columns)}"]
    for key, values in results.items():
        flat = np.ravel(values)
        sample = [f"{value:.15g}" for value in flat[:: len(flat) // SAMPLE | 1]]
        lines.append(",".join([key, *sample]))
    (DATA / f"{name}.txt").write_text("\n".join(lines) + "\n")


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def main() -> None:
    # Mann-Whitney's p is exact for the first two, whose larger groups have 18 and 49 cases.
    for name, cases in {"small": 30, "medium": 81, "tall": 150}.items():
        synthetic(cases).to_csv(DATA / f"{name}.csv", index=False, float_format="%.6g")
        write(name, read(DATA / f"{name}.csv"), ROLES)
    write("large", large(), ROLES)
    for name, (path, columns) in PUBLIC.items():
        write(name, read(TABLES / path), columns.split())


if __name__ == "__main__":
    main()
