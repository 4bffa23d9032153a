//! Tests of columns between groups and against other columns, and the summaries behind them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::survival::hazard;
use crate::stages::levels::sorted_levels;
use crate::stages::verbs::split::PARTITION;
use crate::stats::{self, Correction, Estimate, Summary, TableTest, Test, Variance};
use crate::table::{Column, Table, tabulate, whole};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Mann-Whitney for two groups. Kruskal-Wallis and Dunn's test for more.
    Ranks,
    /// Welch's t-test for two groups. One-way ANOVA and pairs of Welch's tests for more.
    Means,
}

#[derive(Clone, Serialize)]
pub struct Question {
    pub columns: Vec<String>,
    pub by: Option<String>,
    /// The values of `by`, in order.
    pub groups: Vec<String>,
    pub against: Vec<String>,
    /// The one of those that is a time to an event, and the column that says which times end in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub survival: Option<[String; 2]>,
    pub method: Method,
    pub correction: Correction,
    pub pair_correction: Correction,
    pub seed: u64,
}

/// The cases of one partition.
pub struct Sample {
    pub partition: String,
    pub groups: Vec<String>,
    pub cases: Table,
}

/// A column's values that are not missing, in each group that has any.
enum Grouped<'a> {
    Numbers(Vec<(&'a str, Vec<f64>)>),
    /// The levels, and each group's count of each.
    Counts(Vec<String>, Vec<(&'a str, Vec<usize>)>),
}

impl<'a> Grouped<'a> {
    /// `members` has each group's name and rows.
    fn of(column: &Column, members: &[(&'a str, Vec<usize>)]) -> Self {
        let Column::Text(cells) = column else {
            let finite = |rows: &[usize]| {
                Vec::from_iter(
                    rows.iter().map(|&row| column.number(row)).filter(|it| it.is_finite()),
                )
            };
            let groups = members.iter().map(|(group, rows)| (*group, finite(rows)));
            return Self::Numbers(groups.filter(|(_, values)| !values.is_empty()).collect());
        };
        let all_rows = members.iter().flat_map(|(_, rows)| rows);
        let levels = sorted_levels(all_rows.map(|&row| cells[row].as_str()));
        let counts = |rows: &[usize]| {
            let count = |level: &String| rows.iter().filter(|&&row| cells[row] == *level).count();
            Vec::from_iter(levels.values().map(count))
        };
        let groups = members.iter().map(|(group, rows)| (*group, counts(rows)));
        let groups = groups.filter(|(_, counts)| counts.iter().any(|&count| count > 0)).collect();
        Self::Counts(levels.into_values().collect(), groups)
    }
}

pub(super) struct Finding {
    pub method: &'static str,
    pub test: Test,
    pub cases: usize,
    pub effect: (&'static str, Estimate),
    /// The groups, if there are two.
    pub ends: [String; 2],
}

impl Question {
    pub fn tests(&self, samples: &[Sample]) -> Table {
        struct Row<'a> {
            partition: &'a str,
            column: &'a str,
            by: &'a str,
            found: Finding,
            p_adjusted: f64,
        }
        let mut rows = Vec::new();
        for sample in samples {
            let between = self.by.iter().flat_map(|by| {
                self.grouped(sample).map(move |(name, it)| (name, by, self.between(&it)))
            });
            let against = self.against.iter().flat_map(|other| {
                self.columns.iter().filter(move |name| *name != other).filter_map(move |name| {
                    let found = match &self.survival {
                        Some(outcome) if outcome[0] == *other => {
                            hazard(&sample.cases, name, outcome)
                        }
                        _ => correlation(&sample.cases, name, other),
                    };
                    Some((name, other, found?))
                })
            });
            let found = Vec::from_iter(between.chain(against));
            let adjusted =
                stats::adjust(&Vec::from_iter(found.iter().map(|it| it.2.test.p)), self.correction);
            for ((column, by, found), p_adjusted) in found.into_iter().zip(adjusted) {
                rows.push(Row { partition: &sample.partition, column, by, found, p_adjusted });
            }
        }
        tabulate!(rows, it => {
            PARTITION: it.partition, "column": it.column, "by": it.by, "cases": whole(it.found.cases),
            "test": it.found.method, "statistic": it.found.test.statistic, "df": it.found.test.df,
            "p": it.found.test.p, "p_adjusted": it.p_adjusted,
            "first": &*it.found.ends[0], "second": &*it.found.ends[1],
            "effect": it.found.effect.0, "value": it.found.effect.1.value,
            "low": it.found.effect.1.low, "high": it.found.effect.1.high,
        })
    }

    /// The baseline table: a summary of each column in each group.
    pub fn groups(&self, samples: &[Sample]) -> Table {
        struct Row<'a> {
            partition: &'a str,
            column: &'a str,
            level: String,
            group: &'a str,
            summary: Summary,
            share: f64,
            residual: f64,
        }
        let mut rows = Vec::new();
        for (partition, column, grouped) in self.each_grouped(samples) {
            let row = |group, summary| {
                let (level, share, residual) = (String::new(), f64::NAN, f64::NAN);
                Row { partition, column, level, group, summary, share, residual }
            };
            match grouped {
                Grouped::Numbers(groups) => {
                    rows.extend(groups.iter().map(|(group, all)| row(*group, Summary::of(all))));
                }
                Grouped::Counts(levels, groups) => {
                    let residuals = stats::chi_squared(&counts(&groups)).residuals;
                    for (at, level) in levels.iter().enumerate() {
                        for (&(group, ref counts), residuals) in groups.iter().zip(&residuals) {
                            let share = counts[at] as f64 / counts.iter().sum::<usize>() as f64;
                            let summary = Summary { n: counts[at], ..Summary::of(&[]) };
                            let (level, residual) = (level.clone(), residuals[at]);
                            rows.push(Row { level, share, residual, ..row(group, summary) });
                        }
                    }
                }
            }
        }
        tabulate!(rows, it => {
            PARTITION: it.partition, "column": it.column, "level": &*it.level, "group": it.group,
            "cases": whole(it.summary.n), "mean": it.summary.mean, "sd": it.summary.sd,
            "sem": it.summary.sem, "min": it.summary.min, "lower_quartile": it.summary.lower_quartile,
            "median": it.summary.median, "upper_quartile": it.summary.upper_quartile,
            "max": it.summary.max, "share": it.share, "adjusted_residual": it.residual,
        })
    }

    /// Among three groups or more, each against each. A statistic is positive if the second is higher.
    pub fn pairs(&self, samples: &[Sample]) -> Table {
        let method = if self.method == Method::Means { "t" } else { "dunn" };
        let mut rows = Vec::new();
        for (partition, name, grouped) in self.each_grouped(samples) {
            let Grouped::Numbers(groups) = grouped else { continue };
            if groups.len() < 3 {
                continue;
            }
            let values = slices(&groups);
            let mut tests = stats::dunn(&values);
            if self.method == Method::Means {
                for ((a, b), test) in &mut tests {
                    *test = stats::mean_difference(values[*a], values[*b], Variance::Unequal).test;
                }
            }
            let adjusted =
                stats::adjust(&Vec::from_iter(tests.iter().map(|it| it.1.p)), self.pair_correction);
            rows.extend(tests.into_iter().zip(adjusted).map(|(((a, b), test), p)| {
                (partition, name, [groups[a].0, groups[b].0], test, p, method)
            }));
        }

        tabulate!(rows, it => {
            PARTITION: it.0, "column": it.1, "first": it.2[0], "second": it.2[1],
            "test": it.5, "statistic": -it.3.statistic, "p": it.3.p, "p_adjusted": it.4,
        })
    }

    /// Each with its partition and its column's name.
    fn each_grouped<'a>(
        &'a self,
        samples: &'a [Sample],
    ) -> impl Iterator<Item = (&'a str, &'a str, Grouped<'a>)> {
        samples.iter().flat_map(move |sample| {
            self.grouped(sample).map(move |(name, it)| (&*sample.partition, name.as_str(), it))
        })
    }

    fn grouped<'a>(
        &'a self,
        sample: &'a Sample,
    ) -> impl Iterator<Item = (&'a String, Grouped<'a>)> {
        let by = self.by.as_ref().and_then(|by| sample.cases.texts(by).ok());
        let rows_of = |group: &'a String| {
            let is_member = |&row: &usize| by.is_some_and(|by| by[row] == *group);
            (group.as_str(), Vec::from_iter((0..sample.cases.rows()).filter(is_member)))
        };
        let members = Vec::from_iter(sample.groups.iter().map(rows_of));
        let columns = self.columns.iter().filter(move |_| by.is_some());
        columns
            .filter_map(move |name| Some((name, Grouped::of(sample.cases.column(name)?, &members))))
    }

    /// Of two groups, an effect is of the second against the first.
    fn between(&self, grouped: &Grouped) -> Finding {
        let none = ("", Estimate::UNDEFINED);
        let names = match grouped {
            Grouped::Numbers(groups) => Vec::from_iter(groups.iter().map(|it| it.0.to_owned())),
            Grouped::Counts(_, groups) => groups.iter().map(|it| it.0.to_owned()).collect(),
        };
        let ends = names.try_into().unwrap_or_default();
        let groups = match grouped {
            Grouped::Numbers(groups) => slices(groups),
            Grouped::Counts(_, groups) => {
                let table = counts(groups);
                let found = stats::association(&table, self.seed);
                let method = match found.method {
                    TableTest::ChiSquared => "chi_squared",
                    TableTest::Fisher => "fisher",
                    TableTest::SimulatedFisher => "fisher_simulated",
                };
                let effect = ("cramers_v", Estimate::bare(stats::chi_squared(&table).cramers_v));
                return Finding {
                    method,
                    test: found.test,
                    cases: table.iter().flatten().sum(),
                    effect,
                    ends,
                };
            }
        };
        let (method, test, effect) = match (self.method, &groups[..]) {
            (Method::Ranks, [first, second]) => {
                let is_second = [vec![false; first.len()], vec![true; second.len()]].concat();
                (
                    "mann_whitney",
                    stats::mann_whitney(second, first),
                    ("auc", stats::auc(&is_second, &groups.concat())),
                )
            }
            (Method::Means, [first, second]) => {
                let difference = stats::mean_difference(second, first, Variance::Unequal);
                ("t", difference.test, ("mean_difference", difference.estimate))
            }
            (Method::Ranks, _) => ("kruskal_wallis", stats::kruskal_wallis(&groups), none),
            (Method::Means, _) => ("anova", stats::anova(&groups).test, none),
        };
        Finding { method, test, cases: groups.iter().map(|group| group.len()).sum(), effect, ends }
    }
}

fn correlation(cases: &Table, column: &str, other: &str) -> Option<Finding> {
    let (first, second) = (cases.numbers(column).ok()?, cases.numbers(other).ok()?);
    Some(Finding {
        method: "spearman",
        test: stats::spearman(first, second),
        cases: first.iter().zip(second).filter(|(a, b)| !a.is_nan() && !b.is_nan()).count(),
        effect: ("correlation", stats::spearman_interval(first, second)),
        ends: Default::default(),
    })
}

fn slices<'a>(groups: &'a [(&str, Vec<f64>)]) -> Vec<&'a [f64]> {
    groups.iter().map(|(_, values)| values.as_slice()).collect()
}

fn counts(groups: &[(&str, Vec<usize>)]) -> Vec<Vec<usize>> {
    groups.iter().map(|(_, counts)| counts.clone()).collect()
}
