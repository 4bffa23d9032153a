//! Numbers and names as a reader sees them.

use std::fmt::Display;

use serde_json::Value;

use crate::stats::Estimate;

pub const MISSING: &str = "–";

/// Three significant digits, and every digit of a large number.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if size == 0.0 || !size.is_finite() => fixed(value, 0),
        size if !(1e-4..1e6).contains(&size) => format!("{value:.2e}").replace('-', "−"),
        size => fixed(value, (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}

pub fn fixed(value: f64, decimals: usize) -> String {
    if value.is_nan() {
        return MISSING.to_owned();
    }
    let digits = format!("{:.decimals$}", value.abs()).replace("inf", "∞");
    let is_negative = value < 0.0 && digits.contains(|mark| !matches!(mark, '0' | '.'));
    if is_negative { format!("−{digits}") } else { digits }
}

/// A value of a metric. Errors have the outcome's units, and so any size.
pub fn score(metric: &str, value: f64) -> String {
    if matches!(metric, "rmse" | "mae") || value.abs() >= 10.0 {
        number(value)
    } else {
        fixed(value, 3)
    }
}

pub fn scored(metric: &str, estimate: Estimate) -> String {
    with_interval(estimate, &|value| score(metric, value))
}

pub fn estimated(estimate: Estimate) -> String {
    with_interval(estimate, &number)
}

fn with_interval(Estimate { value, low, high }: Estimate, write: &dyn Fn(f64) -> String) -> String {
    match value.is_nan() || low.is_nan() || high.is_nan() {
        true => write(value),
        false => format!("{} ({} to {})", write(value), write(low), write(high)),
    }
}

/// Three decimals, or four where three would hide that it is below 0.05.
pub fn p_value(p: f64) -> String {
    match p {
        _ if p < 0.001 => "<0.001".to_owned(),
        _ if (0.0495..0.05).contains(&p) => fixed((p * 1e4).floor() / 1e4, 4),
        _ => fixed(p, 3),
    }
}

pub fn p_statement(p: f64) -> String {
    if p < 0.001 {
        "p\u{a0}<\u{a0}0.001".to_owned()
    } else {
        format!("p\u{a0}=\u{a0}{}", p_value(p))
    }
}

pub fn percent(share: f64) -> String {
    if share.is_nan() { MISSING.to_owned() } else { format!("{:.0}%", share * 100.0) }
}

/// The partition of a model's figures.
pub fn partition(name: &str) -> String {
    match name {
        "cv" => "cross-validated".to_owned(),
        "train" => "in-sample (training cases)".to_owned(),
        _ => format!("held out ({name})"),
    }
}

/// A metric, test, step or model in words. A name that is not listed loses its underscores.
pub fn term(name: &str) -> String {
    let known = match name {
        "auc" => "AUC",
        "auc_weighted" => "weighted AUC",
        "auc_ovo" => "pairwise AUC",
        "c_index" => "C-index",
        "jackknife_z" => "z test with jackknife variance",
        "log_rank" => "log-rank test",
        "cox" => "Cox regression",
        "cox_likelihood_ratio" => "Cox regression, by likelihood ratio",
        "univariate_cox" => "univariate Cox regression",
        "npv" => "negative predictive value",
        "brier" => "Brier score",
        "rmse" => "RMSE",
        "mae" => "MAE",
        "r2" => "R²",
        "cramers_v" => "Cramér’s V",
        "delong" => "DeLong’s test",
        "corrected_t" => "corrected t-test",
        "t" | "t_test" => "t-test",
        "anova" => "ANOVA",
        "dunn" => "Dunn’s test",
        "mann_whitney" => "Mann-Whitney test",
        "kruskal_wallis" => "Kruskal-Wallis test",
        "chi_squared" => "χ² test",
        "fisher" => "Fisher’s exact test",
        "spearman" => "Spearman’s correlation",
        "hosmer_lemeshow" => "Hosmer-Lemeshow",
        "holm" => "Holm",
        "bonferroni" => "Bonferroni",
        "benjamini_hochberg" => "Benjamini-Hochberg",
        "cross_validation" => "cross-validation",
        "leave_group_out" => "leave-group-out",
        "impute" => "median imputation",
        "standardize" => "standardisation",
        "range_scale" => "range scaling",
        "combat" => "ComBat",
        "icc" => "ICC filter",
        "variance" => "variance threshold",
        "near_zero_variance" => "near-zero variance filter",
        "consensus" => "consensus clustering",
        "pca" => "principal component analysis",
        "univariate_logistic" => "univariate logistic regression",
        "lars" => "LARS lasso",
        "stepwise" => "backward elimination by AIC",
        "combination" => "combination search",
        "boruta" => "Boruta",
        "top_gini" => "Gini ranking",
        "forward" => "forward selection",
        "logistic" => "logistic regression",
        "linear" => "linear regression",
        "svm" => "support vector machine",
        "knn" => "k-nearest neighbours",
        "adaboost" => "AdaBoost",
        "newton_boosting" => "Newton boosting",
        _ => return name.replace('_', " ").replace("f1", "F1"),
    };
    known.to_owned()
}

/// What a correction for many tests did to p-values.
pub fn adjusted(correction: &str) -> String {
    match correction {
        "none" => "not adjusted".to_owned(),
        name => format!("adjusted by {}", term(name)),
    }
}

pub fn capital(text: &str) -> String {
    if text.starts_with("t-test") {
        return text.to_owned();
    }
    let mut marks = text.chars();
    marks.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(marks).collect()
}

/// "a, b and c", without repeats, and cut short if it is long.
pub fn series(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    const MOST: usize = 24;
    let items = indexmap::IndexSet::<String>::from_iter(items.into_iter().map(Into::into));
    let mut items = Vec::from_iter(items);
    if items.len() > MOST {
        let more = items.split_off(MOST - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// A [`series`] of names, each in backticks.
pub fn literals(names: impl IntoIterator<Item = impl Display>) -> String {
    series(names.into_iter().map(|name| format!("`{name}`")))
}

/// The text, or a blank.
pub fn when(holds: bool, text: impl Into<String>) -> String {
    if holds { text.into() } else { String::new() }
}

/// Parameters in a line, such as `folds 10, rule min`. Those that are not set are left out.
pub fn settings(value: &Value) -> String {
    let nested = |value: &Value| match (value, settings(value)) {
        (Value::Object(_) | Value::Array(_), text) if text.contains(", ") => format!("({text})"),
        (_, text) => text,
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        Value::Bool(holds) => holds.to_string(),
        Value::Array(items) => Vec::from_iter(items.iter().map(nested)).join(", "),
        Value::Object(entries) => {
            let set = entries
                .iter()
                .filter(|(_, it)| !it.is_null() && it.as_array().is_none_or(|it| !it.is_empty()));
            let pairs =
                set.map(|(key, value)| format!("{key} {}", nested(value)).trim_end().to_owned());
            Vec::from_iter(pairs).join(", ")
        }
    }
}

/// The name of a step or model, and its parameters.
pub fn chosen(choice: &Value) -> (&str, &Value) {
    match choice.as_object().and_then(|entries| entries.iter().next()) {
        Some((name, parameters)) => (name, parameters),
        None => (choice.as_str().unwrap_or_default(), &Value::Null),
    }
}

/// Such as `lasso (folds 10, rule min)`.
pub fn choice(choice: &Value) -> String {
    let (name, parameters) = chosen(choice);
    match settings(parameters) {
        // The methods give the other settings in a sentence of their own.
        _ if name == "combat" => format!("ComBat by `{}`", settings(&parameters["batch"])),
        _ if name == "icc" => format!("a filter for an {}", icc_rule(parameters)),
        none if none.is_empty() || none == "outcome false" => term(name),
        settings => format!("{} ({settings})", term(name)),
    }
}

/// Such as `ICC(2,1) of at least 0.75`.
fn icc_rule(step: &Value) -> String {
    let form = settings(&step["form"]);
    let number = form.trim_start_matches("icc").trim_end_matches('k');
    format!(
        "ICC({number},{}) {}of at least {}",
        if form.ends_with('k') { "k" } else { "1" },
        if step["lower_bound"] == true { "with a lower 95% confidence bound " } else { "" },
        settings(&step["threshold"])
    )
}

/// A sentence that says how much is left out, or nothing.
pub fn cut(shown: usize, all: usize, which: &str) -> String {
    if all > shown { format!(" Shown are {shown} of {all}: {which}.") } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_misleads_neither_in_sign_nor_in_significance() {
        assert_eq!([-0.0004, -0.25, f64::NAN].map(|it| fixed(it, 3)), ["0.000", "−0.250", "–"]);
        assert_eq!([0.04996, 0.05, 0.0009].map(p_value), ["0.0499", "0.050", "<0.001"]);
        assert_eq!([1234.6, 0.012345, 2.5e-7].map(number), ["1235", "0.0123", "2.50e−7"]);
    }
}
