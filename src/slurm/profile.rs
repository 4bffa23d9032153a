//! What a site asks of jobs. None of it is in a study, or in any key.

use std::path::Path;

use serde::Deserialize;

use super::End;
use crate::bounded::{Count, NonNegative, Positive};
use crate::units;
use crate::yaml::Document;

/// `docs/slurm.md` explains each key.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    partition: Option<String>,
    account: Option<String>,
    qos: Option<String>,
    pub(super) cpus: Count<1, 1024>,
    pub(super) memory: Bytes,
    time: Minutes,
    max_memory: Option<Bytes>,
    max_time: Option<Minutes>,
    pub(super) jobs: Count<1, 100_000>,
    pub(super) retries: Count<0, 20>,
    pub(super) poll_seconds: Positive,
    pub(super) latency_seconds: NonNegative,
    options: Vec<SbatchOption>,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            partition: None,
            account: None,
            qos: None,
            cpus: Count::new(4),
            memory: Bytes(8 << 30),
            time: Minutes(60),
            max_memory: None,
            max_time: None,
            jobs: Count::new(64),
            retries: Count::new(3),
            poll_seconds: Positive::new(30.0),
            latency_seconds: NonNegative::new(60.0),
            options: Vec::new(),
        }
    }
}

/// What each job of a wave asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Request {
    pub bytes: u64,
    pub minutes: u64,
}

impl Profile {
    /// The error points at the line.
    pub fn load(path: &Path) -> Result<Self, String> {
        let document = Document::read(path)?;
        document.parse().map_err(|fault| document.explain(&fault))
    }

    pub(super) fn first_request(&self) -> Request {
        Request { bytes: self.memory.0, minutes: self.time.0 }
    }

    /// With twice of whatever some job ran out of.
    pub(super) fn raised(&self, Request { bytes, minutes }: Request, ends: &[End]) -> Request {
        let raise = |now: u64, end, most: Option<u64>| match ends.contains(&end) {
            true => now.saturating_mul(2).min(most.unwrap_or(u64::MAX)).max(now),
            false => now,
        };
        Request {
            bytes: raise(bytes, End::OutOfMemory, self.max_memory.map(|it| it.0)),
            minutes: raise(minutes, End::OutOfTime, self.max_time.map(|it| it.0)),
        }
    }

    pub(super) fn sbatch_options(&self, request: Request) -> Vec<String> {
        let named =
            [("partition", &self.partition), ("account", &self.account), ("qos", &self.qos)];
        let named = named.iter().filter_map(|(key, it)| Some(format!("--{key}={}", it.as_ref()?)));
        let sizes = [
            format!("--cpus-per-task={}", self.cpus.get()),
            format!("--mem={}M", request.bytes.div_ceil(1 << 20)),
            format!("--time={}", request.minutes),
        ];
        self.options.iter().map(|it| it.0.clone()).chain(named).chain(sizes).collect()
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Bytes(pub u64);

impl TryFrom<String> for Bytes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        units::parse_bytes(&text).map(Self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Minutes(u64);

/// In the forms of `sbatch --time`, and rounded up as it does.
impl TryFrom<String> for Minutes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const DAY_TO_SECOND: [u64; 4] = [86_400, 3600, 60, 1];
        let (days, clock) = text.split_once('-').map_or((None, &*text), |it| (Some(it.0), it.1));
        let fields = Vec::from_iter(days.into_iter().chain(clock.split(':')));
        let units = match (days, fields.len()) {
            (Some(_), ..=4) => &DAY_TO_SECOND[..],
            (None, 3) => &DAY_TO_SECOND[1..],
            (None, ..=2) => &DAY_TO_SECOND[2..],
            _ => &[],
        };
        let seconds =
            |(field, unit): (&&str, &u64)| Some(u64::from(field.parse::<u32>().ok()?) * unit);
        let seconds = fields.iter().zip(units).map(seconds).sum::<Option<u64>>();
        seconds.filter(|&it| it > 0).map(|it| Self(it.div_ceil(60))).ok_or_else(|| {
            format!("`{text}` is no time limit: write minutes, `2:00:00` for hours, or `1-12` for days and hours")
        })
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct SbatchOption(String);

impl TryFrom<String> for SbatchOption {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let Some(option) = text.strip_prefix("--").filter(|it| !it.is_empty()) else {
            return Err(format!("write `{text}` in its long form, such as `--gres=gpu:1`"));
        };
        let key = match option.split('=').next().unwrap_or_default() {
            name if name.contains(' ') => {
                return Err(format!("write `{text}` with `=` between its name and its value"));
            }
            "cpus-per-task" => "cpus",
            "mem" | "mem-per-cpu" | "mem-per-gpu" => "memory",
            "time" => "time",
            "array" | "chdir" | "clusters" | "error" | "job-name" | "nodes" | "ntasks"
            | "output" | "requeue" | "test-only" | "wait" | "wrap" => {
                return Err(format!("`{text}` would upset how pleura runs its jobs: remove it"));
            }
            _ => return Ok(Self(text)),
        };
        Err(format!("use the key `{key}` in place of `{text}`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_sbatch_reads_them() {
        let minutes = |text: &str| Minutes::try_from(text.to_owned()).ok().map(|it| it.0);
        let forms = ["90", "5:01", "2:00:00", "1-12", "1-0:30", "2-01:00:59"];
        assert_eq!(forms.map(minutes), [90, 6, 120, 2160, 1470, 2941].map(Some));
        let wrong = ["", "0", "2h", "-5", "1:2:3:4", "1-2:3:4:5", "1.5", "99999999999"];
        assert_eq!(wrong.map(minutes), [None; 8]);
    }

    #[test]
    fn only_what_ran_out_is_doubled_and_no_further_than_its_limit() {
        let profile = Profile { max_time: Some(Minutes(100)), ..Profile::default() };
        let raised = |ends: &[End]| profile.raised(profile.first_request(), ends);
        assert_eq!(raised(&[End::Lost, End::Completed]), profile.first_request());
        assert_eq!(raised(&[End::OutOfTime]), Request { bytes: 8 << 30, minutes: 100 });
        assert_eq!(raised(&[End::OutOfMemory; 2]), Request { bytes: 16 << 30, minutes: 60 });
    }
}
