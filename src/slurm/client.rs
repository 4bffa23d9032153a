//! Calls of Slurm's commands. Jobs are found by their name, so no id has to outlive a driver.

use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};

use super::{Phase, system};

/// Slurm's own default.
const USUAL_ARRAY_LIMIT: usize = 1001;

pub struct Client {
    /// Of all jobs of the study.
    pub name: String,
}

/// One element of an array.
#[derive(Debug, PartialEq)]
pub struct Job {
    pub array: String,
    pub index: usize,
    pub state: String,
    pub reason: String,
}

impl Job {
    pub fn phase(&self) -> Phase {
        Phase::of(&self.state, &self.reason)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("cannot start `{0}`: {1}\nhint: `--executor slurm` needs a machine that submits jobs")]
    Absent(&'static str, std::io::Error),
    #[error("`{0}` failed: {1}")]
    Failed(&'static str, String),
}

impl CallError {
    /// The controller is busy or restarting.
    pub fn is_passing(&self) -> bool {
        self.says(&["timed out", "unable to contact", "temporarily", "zero bytes", "connect"])
    }

    /// The user, the account or the cluster may have no more jobs in the queue.
    pub fn is_submit_limit(&self) -> bool {
        self.says(&["maxsubmit", "grpsubmit", "temporarily unable to accept"])
    }

    pub fn is_array_limit(&self) -> bool {
        self.says(&["invalid job array specification"])
    }

    fn says(&self, any: &[&str]) -> bool {
        matches!(self, Self::Failed(_, said) if any.iter().any(|it| said.to_lowercase().contains(it)))
    }
}

impl Client {
    /// Submits `script`, which is a path and its arguments, and returns the id. `array` is its size.
    pub fn submit(
        &self,
        options: &[String],
        array: Option<usize>,
        script: &[OsString],
    ) -> Result<String, CallError> {
        // The script opens its own log, since Slurm would read `%` and `\` in that path as a pattern.
        // The driver does all resubmitting, so that its bound holds.
        let fixed = ["--parsable", "--nodes=1", "--ntasks=1", "--no-requeue", "--output=/dev/null"];
        let mut options = [options, &fixed.map(String::from)].concat();
        options.push(format!("--job-name={}", self.name));
        options.extend(array.map(|size| format!("--array=0-{}", size - 1)));
        let printed =
            call("sbatch", options.iter().map(OsStr::new).chain(script.iter().map(|it| &**it)))?;
        job_id(&printed)
            .ok_or_else(|| CallError::Failed("sbatch", format!("it gave no job id: {printed}")))
    }

    /// Also those that ended in the last minutes, for which the controller needs no accounting.
    pub fn jobs(&self) -> Result<Vec<Job>, CallError> {
        let fixed = ["--noheader", "--all", "--array", "--states=all", "--format=%F|%K|%T|%r"];
        let printed = call("squeue", fixed.map(String::from).into_iter().chain(self.filter()))?;
        Ok(printed.lines().filter_map(job).collect())
    }

    pub fn cancel(&self) -> Result<(), CallError> {
        call("scancel", self.filter()).map(drop)
    }

    /// The most jobs in one array. It is 0 where arrays are turned off.
    pub fn array_limit(&self) -> usize {
        array_limit(&call("scontrol", ["show", "config"]).unwrap_or_default())
    }

    fn filter(&self) -> [String; 2] {
        [format!("--user={}", system::user()), format!("--name={}", self.name)]
    }
}

fn call(
    program: &'static str,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<String, CallError> {
    let mut command = Command::new(program);
    // A user's defaults would hide jobs from us, or keep `sbatch` from returning.
    let upsets = |name: &str| {
        ["SQUEUE_", "SCANCEL_"].iter().any(|it| name.starts_with(it))
            || ["SBATCH_WAIT", "SBATCH_ARRAY_INX", "SBATCH_CLUSTERS"].contains(&name)
    };
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(upsets)) {
        command.env_remove(name);
    }
    system::shield(&mut command);
    let output = command.args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| CallError::Absent(program, cause))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    match (output.status.success(), text(&output.stderr)) {
        (true, _) => Ok(text(&output.stdout)),
        (_, said) if said.is_empty() => Err(CallError::Failed(program, output.status.to_string())),
        (_, said) => Err(CallError::Failed(program, said)),
    }
}

/// A site's wrapper may print lines of its own, and a federation adds `;cluster`.
fn job_id(printed: &str) -> Option<String> {
    let mut firsts = printed.lines().rev().filter_map(|line| line.trim().split(';').next());
    firsts.find(|it| is_id(it)).map(str::to_owned)
}

fn job(line: &str) -> Option<Job> {
    let mut fields = line.splitn(4, '|').map(|field| field.trim().to_owned());
    let array = fields.next().filter(|it| is_id(it))?;
    // A job outside any array has `N/A`.
    let index = fields.next()?.parse().unwrap_or(0);
    Some(Job { array, index, state: fields.next()?, reason: fields.next()? })
}

fn is_id(text: &str) -> bool {
    text.parse::<u64>().is_ok()
}

fn array_limit(config: &str) -> usize {
    let setting = |name: &str| {
        let after = config.split_once(name)?.1.trim_start_matches([' ', '=']);
        after.split([',', '\n']).next()?.trim().parse().ok()
    };
    let size = setting("MaxArraySize").unwrap_or(USUAL_ARRAY_LIMIT);
    setting("max_array_tasks").map_or(size, |tasks| size.min(tasks))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lesser_of_two_settings_limits_an_array() {
        let config = "MaxArraySize            = 5000\nSchedulerParameters     = bf_continue";
        assert_eq!(array_limit(config), 5000);
        assert_eq!(array_limit(&format!("{config},max_array_tasks=300,defer\n")), 300);
        assert_eq!(array_limit(""), 1001);
    }

    #[test]
    fn lines_that_a_site_adds_are_passed_over() {
        assert_eq!(job_id("Billing to lung\n8841;east").unwrap(), "8841");
        assert_eq!(job_id("Billing to lung"), None);
        assert_eq!(job("CLUSTER: east"), None);
        let pending = job("8841|7|PENDING|ReqNodeNotAvail, UnavailableNodes:n[1-3]").unwrap();
        assert_eq!((&*pending.array, pending.index, pending.phase()), ("8841", 7, Phase::Waiting));
    }
}
