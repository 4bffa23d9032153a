//! The work that is left of a stage when only some of its columns are wanted.

use std::collections::HashSet;

use super::share::Share;
use crate::stages::imaging::job::Job;
use crate::stages::imaging::regions::Pick;
use crate::stages::patterns;
use crate::yaml::{Fault, Located};

/// What is measured in some regions.
pub struct Chosen {
    /// As messages call the regions.
    pub name: String,
    pub pick: Pick,
    pub jobs: Vec<Job>,
    /// The regions whose shares are measured.
    pub others: Vec<Pick>,
}

impl Chosen {
    /// Without `columns`, everything in each of `regions`.
    pub fn of(
        columns: &[Located<String>],
        regions: Vec<(String, Pick)>,
        jobs: &[Job],
        others: &[Pick],
    ) -> Result<Vec<Self>, Fault> {
        if columns.is_empty() {
            let whole =
                |(name, pick)| Self { name, pick, jobs: jobs.into(), others: others.into() };
            return Ok(regions.into_iter().map(whole).collect());
        }
        let regions = Vec::from_iter(regions.iter().flat_map(|(_, pick)| pick.one_by_one()));
        let others = Vec::from_iter(others.iter().flat_map(Pick::one_by_one));
        let share = |other: &Pick| Share::column(&other.names[0]);
        let features = jobs.iter().flat_map(Job::columns).map(|(_, name)| name);
        let features = Vec::from_iter(features.chain(others.iter().map(share)));
        let column = |region: &Pick, feature: &str| format!("{}_{feature}", region.names[0]);
        let all = regions.iter().flat_map(|region| features.iter().map(|it| column(region, it)));
        let all = Vec::from_iter(all);
        let names = Vec::from_iter(all.iter().map(String::as_str));
        let is_chosen = patterns::choose(columns, &[], &names)?;
        let wanted =
            HashSet::<_>::from_iter(all.iter().zip(is_chosen).filter(|it| it.1).map(|it| it.0));
        let narrowed = |pick: Pick| {
            let is_wanted = |feature: &str| wanted.contains(&column(&pick, feature));
            let jobs = jobs.iter().filter_map(|job| job.keeping(is_wanted)).collect();
            let others = others.iter().filter(|other| is_wanted(&share(other))).cloned().collect();
            Self { name: pick.names[0].clone(), pick, jobs, others }
        };
        Ok(regions.into_iter().map(narrowed).collect())
    }
}
