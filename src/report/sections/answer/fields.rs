//! Which designs are set against each other, and which of them leads.

use crate::report::facts::Node;
use crate::report::models::{Model, loss};
use crate::report::rows::{Row, Rows};
use crate::report::wording::{self, capital, scored, term};

const MOST_DESIGNS: usize = 50;

/// Designs with the same partition, cases and outcome.
pub struct Field<'a> {
    pub title: String,
    pub metric: String,
    pub entrants: Vec<Entrant<'a>>,
    /// Where the designs were tested against each other.
    pub verdict: Option<Row<'a>>,
}

/// One design in a field.
pub struct Entrant<'a> {
    pub name: String,
    pub is_baseline: bool,
    pub metrics: Rows<'a>,
}

/// The fields of a `compare` stage.
pub fn compared(node: Node<'_>) -> Vec<Field<'_>> {
    let (metrics, verdicts) = (node.rows("metrics"), node.rows("verdict"));
    let field = |verdict| {
        let text = |column| Row::text(verdict, column);
        let entrants = metrics.with("field", &text("field")).by("design").into_iter().map(
            |(name, metrics)| Entrant {
                name: name.into_owned(),
                is_baseline: metrics.number("baseline") == 1.0,
                metrics,
            },
        );
        Field {
            title: format!(
                "{}, {}, {} cases",
                text("outcome"),
                wording::partition(&text("partition")),
                text("cases")
            ),
            metric: text("metric").into_owned(),
            entrants: entrants.collect(),
            verdict: Some(verdict),
        }
    };
    // The partitions of the same designs stand together.
    let designs = metrics.by("design");
    let mut fields = Vec::from_iter(verdicts.iter().map(field));
    fields.retain(|field| !field.entrants.is_empty());
    fields.sort_by_key(|field| designs.iter().position(|it| it.0 == field.entrants[0].name));
    fields
}

pub fn uncompared<'a>(models: &[Model<'a>]) -> Vec<Field<'a>> {
    let mut fields = indexmap::IndexMap::new();
    for model in models {
        for (partition, metrics) in
            model.partitions("metrics").into_iter().filter(|it| it.0 != "train")
        {
            let title =
                format!("{}, {}", model.split.word("outcome"), wording::partition(&partition));
            let blank =
                Field { title, metric: model.metric.clone(), entrants: Vec::new(), verdict: None };
            let field = fields.entry((model.split.place, partition)).or_insert(blank);
            field.entrants.push(Entrant { name: model.name.clone(), is_baseline: false, metrics });
        }
    }
    fields.into_values().collect()
}

impl<'a> Field<'a> {
    /// The row of the metric that the field is ranked by.
    pub fn headline(&self, entrant: &Entrant<'a>) -> Rows<'a> {
        entrant.metrics.with("metric", &self.metric)
    }

    pub fn is_leader(&self, entrant: &Entrant) -> bool {
        self.entrants.len() > 1 && self.verdict.is_some_and(|it| it.text("design") == entrant.name)
    }

    /// The best first, but for baselines, which come last and are always there.
    pub fn ranked(&self) -> Vec<&Entrant<'a>> {
        let keyed = self
            .entrants
            .iter()
            .map(|it| (loss(&self.metric, self.headline(it).number("value")), it));
        let mut keyed = Vec::from_iter(keyed);
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (baselines, mut others): (Vec<_>, Vec<_>) =
            keyed.into_iter().map(|it| it.1).partition(|it| it.is_baseline);
        others.truncate(MOST_DESIGNS);
        others.into_iter().chain(baselines.into_iter().take(MOST_DESIGNS)).collect()
    }

    pub fn finding(&self) -> String {
        let leader =
            self.entrants.iter().find(|it| self.is_leader(it)).unwrap_or(&self.entrants[0]);
        let estimate = self.headline(leader).estimate();
        let figure = format!(
            "{} {}",
            term(&self.metric),
            scored(&self.metric, estimate).replace('(', "(95% CI ")
        );
        let name =
            format!("{}`{}`", if leader.is_baseline { "The baseline " } else { "" }, leader.name);
        match (self.entrants.len(), self.verdict) {
            _ if estimate.value.is_nan() => {
                format!("The {} is not defined for these cases.", term(&self.metric))
            }
            (1, _) => format!("{name} has {figure}."),
            (designs, Some(verdict)) if is_long(verdict) => format!(
                "{name} leads with {figure}. It is better than {} of the other {} designs.",
                verdict.text("beaten"),
                designs - 1
            ),
            (_, Some(verdict)) => {
                format!("{name} leads with {figure}. {}.", capital(&verdict.text("verdict")))
            }
            (_, None) => format!(
                "{name}, the best of these in cross-validation, has {figure}. The models were not tested against each other."
            ),
        }
    }
}

impl Entrant<'_> {
    pub fn label(&self) -> String {
        format!("{}{}", self.name, if self.is_baseline { " (baseline)" } else { "" })
    }
}

/// Whether it names so many designs that they are better counted.
pub fn is_long(verdict: Row) -> bool {
    verdict.text("verdict").len() > 100 && verdict.number("beaten") > 0.0
}
