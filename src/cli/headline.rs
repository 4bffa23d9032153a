//! The few lines with which a run ends.

use std::io::{self, Write};

use indexmap::IndexMap;

use crate::stages::DESIGN;
use crate::study::Run;
use crate::table::Table;

const SHOWN: [&str; 7] = ["auc", "accuracy", "sensitivity", "specificity", "rmse", "r2", "c_index"];

pub fn print(run: &Run, out: &mut impl Write) -> io::Result<()> {
    let label = if run.study.cohort.is_synthetic() { " (synthetic)" } else { "" };
    let tables = |name| run.results.iter().filter(move |result| result.name == name);
    for result in tables("verdict") {
        let stage = &run.study.stages[result.stage.0].name;
        verdict_lines(&result.object.table)
            .unwrap_or_default()
            .iter()
            .try_for_each(|line| writeln!(out, "{stage}{label}, {line}"))?;
    }
    for result in tables("metrics").filter(|_| tables("verdict").next().is_none()) {
        let stage = &run.study.stages[result.stage.0].name;
        for ((design, partition), figures) in metric_lines(&result.object.table).unwrap_or_default()
        {
            let design = if design == "default" { String::new() } else { format!(" [{design}]") };
            let in_sample = if partition == "train" { " (in-sample)" } else { "" };
            writeln!(
                out,
                "{stage}{design}, {partition}{in_sample}{label}: {}",
                figures.join(", ")
            )?;
        }
    }
    Ok(())
}

fn verdict_lines(verdict: &Table) -> Option<Vec<String>> {
    let line = |row| {
        let text = |name| verdict.column(name).map(|column| column.text(row));
        let number = |name| verdict.column(name).map(|column| column.number(row));
        let figure = figure(&text("metric")?, number("value")?, number("low")?, number("high")?);
        Some(format!(
            "{} in {} ({} cases): `{}` leads with {figure}; {}",
            text("outcome")?,
            text("partition")?,
            text("cases")?,
            text(DESIGN)?,
            text("verdict")?
        ))
    };
    (0..verdict.rows()).map(line).collect()
}

fn figure(metric: &str, value: f64, low: f64, high: f64) -> String {
    let interval = if low.is_nan() { String::new() } else { format!(" ({low:.2} to {high:.2})") };
    format!("{metric} {value:.2}{interval}")
}

fn metric_lines(metrics: &Table) -> Option<IndexMap<(&str, &str), Vec<String>>> {
    let [designs, partitions, names] =
        [DESIGN, "partition", "metric"].map(|name| metrics.texts(name).ok());
    let [value, low, high] = ["value", "low", "high"].map(|name| metrics.numbers(name).ok());
    let mut lines = IndexMap::<_, Vec<_>>::new();
    for (row, name) in names?.iter().enumerate().filter(|(_, name)| SHOWN.contains(&name.as_str()))
    {
        let (value, low, high) = (value?[row], low?[row], high?[row]);

        let line = lines.entry((&*designs?[row], &*partitions?[row])).or_default();
        line.extend((!value.is_nan()).then(|| figure(name, value, low, high)));
    }
    Some(lines)
}
