//! Why a fit or a prediction cannot be made.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(
        "`{method}` cannot take the missing or infinite value of `{column}` in case `{id}`: \
         add `impute` to the steps before it"
    )]
    MissingValue { method: &'static str, column: String, id: String },

    #[error("the fit uses the column `{0}`, which these cases lack: give them the same features")]
    MissingColumn(String),

    #[error("two {what} are named `{name}`: rename or remove one")]
    Duplicate { what: &'static str, name: String },

    #[error("there are no training cases: check the split")]
    NoCases,

    #[error(
        "none of the {cases} training cases is of class `{class}`: check the outcome and the split"
    )]
    MissingClass { class: String, cases: usize },

    #[error("all {0} training cases have the same outcome: check the outcome and the split")]
    ConstantOutcome(usize),

    #[error("none of the {0} training cases has the event: check the outcome and the split")]
    NoEvents(usize),

    #[error(
        "{folds} folds{} need at least {folds} patients with the event, and there are {found}: {}",
        .method.map(|method| format!(" in `{method}`")).unwrap_or_default(),
        if .method.is_some() { "add cases, or do without it" } else { "use fewer folds, or add cases" }
    )]
    TooFewEvents { method: Option<&'static str>, folds: usize, found: usize },

    #[error("`{method}` does not take an outcome that is {kind}: {remedy}")]
    WrongOutcome { method: &'static str, kind: &'static str, remedy: &'static str },

    #[error(
        "`{method}` needs at least {needed} training patients{}: add cases, or do without `{method}`",
        shortfall(.class, *.found)
    )]
    TooFewCases { method: &'static str, needed: usize, class: Option<String>, found: usize },

    #[error(
        "{folds} folds need at least {folds} patients{}: use fewer folds, or add cases",
        shortfall(.class, *.found)
    )]
    TooManyFolds { folds: usize, class: Option<String>, found: usize },

    #[error("cross-validation needs at least 2 folds, not {0}")]
    TooFewFolds(usize),

    #[error("`{method}` takes at most {most} training cases, not {cases}: use another model")]
    TooManyCases { method: &'static str, most: usize, cases: usize },

    #[error("`{method}` did not converge: {remedy}")]
    NoConvergence { method: &'static str, remedy: &'static str },

    /// A fault that only one method can have. The text names the cause and the remedy.
    #[error("`{method}` {cause}")]
    Method { method: &'static str, cause: String },
}

fn shortfall(class: &Option<String>, found: usize) -> String {
    match class {
        Some(class) => format!(" of each class, and class `{class}` has {found}"),
        None => format!(", and there are {found}"),
    }
}
