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
            rows.extend(
                found
                    .into_iter()
                    .zip(adjusted)
                    .map(|((name, by, it), p)| (sample, name, by, it, p)),
            );
        }
        tabulate!(rows, it => {
            PARTITION: &*it.0.partition, "column": &**it.1, "by": &**it.2, "cases": whole(it.3.cases),
            "test": it.3.method, "statistic": it.3.test.statistic, "df": it.3.test.df,
            "p": it.3.test.p, "p_adjusted": it.4,
            "first": &*it.3.ends[0], "second": &*it.3.ends[1],
            "effect": it.3.effect.0, "value": it.3.effect.1.value, "low": it.3.effect.1.low, "high": it.3.effect.1.high,
        })
    }

    /// The baseline table: a summary of each column in each group.
    pub fn groups(&self, samples: &[Sample]) -> Table {
        let mut rows = Vec::new();
        for (sample, (name, grouped)) in
            samples.iter().flat_map(|it| self.grouped(it).map(move |each| (it, each)))
        {
            match grouped {
                Grouped::Numbers(groups) => {
                    rows.extend(groups.into_iter().map(|(group, values)| {
                        (sample, name, String::new(), group, Summary::of(&values), [f64::NAN; 2])
                    }))
                }
                Grouped::Counts(levels, groups) => {
                    let residuals = stats::chi_squared(&counts(&groups)).residuals;
                    for (at, level) in levels.iter().enumerate() {
                        rows.extend(groups.iter().zip(&residuals).map(
                            |((group, counts), residuals)| {
                                let share = counts[at] as f64 / counts.iter().sum::<usize>() as f64;
                                let count = Summary { n: counts[at], ..Summary::of(&[]) };
                                (sample, name, level.clone(), *group, count, [share, residuals[at]])
                            },
                        ));
                    }
                }
            }
        }
        tabulate!(rows, it => {
            PARTITION: &*it.0.partition, "column": &**it.1, "level": &*it.2, "group": it.3, "cases": whole(it.4.n),
            "mean": it.4.mean, "sd": it.4.sd, "sem": it.4.sem, "min": it.4.min, "lower_quartile": it.4.lower_quartile,
            "median": it.4.median, "upper_quartile": it.4.upper_quartile, "max": it.4.max,
            "share": it.5[0], "adjusted_residual": it.5[1],
        })
    }

    /// Among three groups or more, each against each. A statistic is positive if the second is higher.
    pub fn pairs(&self, samples: &[Sample]) -> Table {
        let method = if self.method == Method::Means { "t" } else { "dunn" };
        let mut rows = Vec::new();
        for (sample, (name, grouped)) in
            samples.iter().flat_map(|it| self.grouped(it).map(move |each| (it, each)))
        {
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
                (sample, name, [groups[a].0, groups[b].0], test, p, method)
            }));
        }

        tabulate!(rows, it => {
            PARTITION: &*it.0.partition, "column": &**it.1, "first": it.2[0], "second": it.2[1],
            "test": it.5, "statistic": -it.3.statistic, "p": it.3.p, "p_adjusted": it.4,
        })
    }

    fn grouped<'a>(
        &'a self,
        sample: &'a Sample,
    ) -> impl Iterator<Item = (&'a String, Grouped<'a>)> {
        let by = self.by.as_ref().and_then(|by| sample.cases.texts(by).ok());
        let rows_of = |group: &'a String| {
            (
                group.as_str(),
                Vec::from_iter(
                    (0..sample.cases.rows()).filter(|&row| by.is_some_and(|by| by[row] == *group)),
                ),
            )
        };
        let members = Vec::from_iter(sample.groups.iter().map(rows_of));
        self.columns.iter().filter(move |_| by.is_some()).filter_map(move |name| {
            Some((
                name,
                match sample.cases.column(name)? {
                    Column::Text(cells) => {
                        let levels = sorted_levels(
                            members.iter().flat_map(|it| &it.1).map(|&row| cells[row].as_str()),
                        );
                        let count = |rows: &[usize], level: &String| {
                            rows.iter().filter(|&&row| cells[row] == *level).count()
                        };
                        let groups = members.iter().map(|(group, rows)| {
                            (*group, Vec::from_iter(levels.values().map(|it| count(rows, it))))
                        });
                        let groups = groups
                            .filter(|(_, counts)| counts.iter().any(|&count| count > 0))
                            .collect();
                        Grouped::Counts(levels.into_values().collect(), groups)
                    }
                    numbers => {
                        let values = |rows: &[usize]| {
                            Vec::from_iter(
                                rows.iter()
                                    .map(|&row| numbers.number(row))
                                    .filter(|it| it.is_finite()),
                            )
                        };
                        Grouped::Numbers(
                            members
                                .iter()
                                .map(|(group, rows)| (*group, values(rows)))
                                .filter(|it| !it.1.is_empty())
                                .collect(),
                        )
                    }
                },
            ))
        })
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
