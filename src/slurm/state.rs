//! What Slurm's job states and reasons mean for a run.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Waiting,
    /// It waits until a person releases it.
    Held,
    /// It asks for what the site never gives.
    Unfit,
    Running,
    Over(End),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Completed,
    OutOfTime,
    OutOfMemory,
    /// For a reason that the same job may well escape next time.
    Lost,
}

impl Phase {
    /// From `squeue`'s `%T` and `%r`. A state of a later Slurm is taken for one that passes, which is
    /// safe: every job leaves the queue in the end.
    pub fn of(state: &str, reason: &str) -> Self {
        match state {
            "COMPLETED" => Self::Over(End::Completed),
            "TIMEOUT" => Self::Over(End::OutOfTime),
            "OUT_OF_MEMORY" => Self::Over(End::OutOfMemory),
            "BOOT_FAIL" | "CANCELLED" | "DEADLINE" | "FAILED" | "NODE_FAIL" | "PREEMPTED"
            | "REVOKED" => Self::Over(End::Lost),
            "REQUEUE_HOLD" | "RESV_DEL_HOLD" | "SPECIAL_EXIT" => Self::Held,
            "PENDING" if reason.starts_with("JobHeld") => Self::Held,
            "PENDING" if is_for_ever(reason) => Self::Unfit,
            "PENDING" | "REQUEUED" | "REQUEUE_FED" | "STOPPED" | "SUSPENDED" => Self::Waiting,
            _ => Self::Running,
        }
    }

    pub fn is_over(self) -> bool {
        matches!(self, Self::Over(_))
    }
}

fn is_for_ever(reason: &str) -> bool {
    const REASONS: [&str; 5] = [
        "BadConstraints",
        "DependencyNeverSatisfied",
        "InvalidAccount",
        "InvalidQOS",
        "PartitionTimeLimit",
    ];
    let is_limit = ["AssocMax", "QOSMax"].iter().any(|it| reason.starts_with(it));
    REASONS.contains(&reason)
        || is_limit && ["PerJob", "PerNode"].iter().any(|it| reason.contains(it))
}

#[cfg(test)]
mod tests {
    use super::End::*;
    use super::Phase::{self, *};

    /// "Job state codes" in squeue(1) of Slurm 22.05, in its order.
    const MANUAL: [(&str, Phase); 24] = [
        ("BOOT_FAIL", Over(Lost)),
        ("CANCELLED", Over(Lost)),
        ("COMPLETED", Over(Completed)),
        ("CONFIGURING", Running),
        ("COMPLETING", Running),
        ("DEADLINE", Over(Lost)),
        ("FAILED", Over(Lost)),
        ("NODE_FAIL", Over(Lost)),
        ("OUT_OF_MEMORY", Over(OutOfMemory)),
        ("PENDING", Waiting),
        ("PREEMPTED", Over(Lost)),
        ("RUNNING", Running),
        ("RESV_DEL_HOLD", Held),
        ("REQUEUE_FED", Waiting),
        ("REQUEUE_HOLD", Held),
        ("REQUEUED", Waiting),
        ("RESIZING", Running),
        ("REVOKED", Over(Lost)),
        ("SIGNALING", Running),
        ("SPECIAL_EXIT", Held),
        ("STAGE_OUT", Running),
        ("STOPPED", Waiting),
        ("SUSPENDED", Waiting),
        ("TIMEOUT", Over(OutOfTime)),
    ];

    #[test]
    fn every_state_in_the_manual_has_its_meaning() {
        for (state, phase) in MANUAL {
            assert_eq!(Phase::of(state, "None"), phase, "{state}");
        }
        assert!(!Phase::of("OF_A_LATER_SLURM", "None").is_over());
    }

    #[test]
    fn a_limit_on_one_job_never_lifts_but_one_on_all_jobs_does() {
        let pending = |reason| Phase::of("PENDING", reason);
        let never = ["PartitionTimeLimit", "QOSMaxWallDurationPerJobLimit", "AssocMaxMemPerNode"];
        assert_eq!(never.map(pending), [Unfit; 3]);
        let passing = ["Priority", "QOSMaxJobsPerUserLimit", "AssocMaxJobsLimit", "PartitionDown"];
        assert_eq!(passing.map(pending), [Waiting; 4]);
        assert_eq!(["JobHeldUser", "JobHeldAdmin"].map(pending), [Held; 2]);
    }
}
