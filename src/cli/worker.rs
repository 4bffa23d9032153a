//! `pleura worker`, which the jobs of `pleura run --executor slurm` start.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::{Error, PartArguments};
use crate::slurm;
use crate::study::Study;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    part: PartArguments,
    #[arg(long)]
    allow_programs: bool,
    #[arg(long)]
    order: PathBuf,
    #[arg(long)]
    share: usize,
}

impl Arguments {
    pub fn run(&self) -> Result<(), Error> {
        let load = || {
            let (arguments, until) = (&self.part.study, self.part.until.as_deref());
            let study =
                Study::load(&arguments.study, &arguments.overrides(until, self.allow_programs))?;
            let scope = study.scope(until, &[])?;
            Ok((study, scope))
        };
        slurm::work(&self.order, self.share, load).map_err(Error::failed)
    }
}

/// What a worker needs to load the same study. It has the same working folder, and its order has the cases.
pub fn arguments(
    PartArguments { study, until }: &PartArguments,
    allow_programs: bool,
) -> Vec<OsString> {
    let options = [
        ("--cohort=", study.cohort.as_deref().map(OsStr::new)),
        ("--cache=", study.cache.as_deref().map(OsStr::new)),
        ("--until=", until.as_deref().map(OsStr::new)),
        ("--allow-programs", allow_programs.then_some(OsStr::new(""))),
    ];
    let joined =
        |(name, value): (&str, Option<&OsStr>)| Some(OsString::from_iter([name.as_ref(), value?]));
    options
        .into_iter()
        .filter_map(joined)
        .chain(["--".into(), study.study.clone().into()])
        .collect()
}
