//! From a `cross-validate` stage that has run to its frozen model, and the imaging that this needs.

use super::{Frozen, Input, Lineage, Seen};
use crate::cohort::Cohort;
use crate::engine::Failure;
use crate::learn::RecipeFit;
use crate::stages::CohortRun;
use crate::stages::modelling::fitting;
use crate::stages::verbs::cross_validate::{Fitted, MODEL};
use crate::stats::Moments;
use crate::table::Column;
use crate::yaml::{Located, Place};

/// Each with whether it holds levels.
const SCANNING: [(&str, bool); 5] = [
    ("header.pixel_spacing", false),
    ("header.slice_spacing", false),
    ("header.slice_thickness", false),
    ("header.kernel", true),
    ("header.manufacturer", true),
];

impl Fitted {
    pub fn freeze(&self, run: &CohortRun, cohort: &Cohort) -> Result<Frozen, Failure> {
        let fit: RecipeFit = fitting::thaw(run.engine, self.recipe.selection(run))?;
        let scorer = fitting::thaw(run.engine, run.output(self.stage, MODEL))?;
        let predictors = run.engine.read(self.recipe.training(run).predictors)?;
        let features = fit.features(&self.recipe.training(run).read(run.engine)?)?;
        let means = features.rows().values.columns().into_iter();
        let means = means.map(|values| Moments::of(&values.to_vec()).mean).collect();

        let recipe = fit.recipe.pruned();
        let input = |(name, lineage): (String, Lineage)| {
            let column = predictors
                .column(&name)
                .ok_or_else(|| Failure::new(format!("a table lacks `{name}`")))?;
            Ok::<_, Failure>(Input { seen: Seen::of(column), name, lineage })
        };
        let inputs = self.recipe.lineages(&recipe, cohort.derived()).into_iter().map(input);
        let mut frozen = Frozen {
            outcome: self.recipe.split.kind.clone(),
            inputs: inputs.collect::<Result<_, _>>()?,
            scanning: Vec::new(),
            recipe,
            scorer,
            means,
        };
        if frozen.measured().next().is_some() {
            let rows = cohort.sheet.rows(&features.rows().ids).map_err(Failure::new)?;
            frozen.scanning = scanning(cohort, &rows)?;
        }
        Ok(frozen)
    }
}

fn scanning(cohort: &Cohort, rows: &[usize]) -> Result<Vec<Input>, Failure> {
    let (sheet, mut fields) = (&cohort.sheet, Vec::new());
    for (name, has_levels) in SCANNING {
        let column = sheet.column(&Located { value: name.to_owned(), place: Place::default() })?;
        let values = match has_levels {
            true => sheet.levels(column),
            false => sheet.numbers(column).map(Column::Number),
        };
        let seen = Seen::of(&values.map_err(Failure::new)?.take(rows));
        fields.push(Input { name: name.into(), lineage: Lineage::Given(name.into()), seen });
    }
    fields.retain(|field| !field.seen.is_empty());
    Ok(fields)
}

impl Frozen {
    /// The stage and the column of each feature that it needs.
    pub fn measured(&self) -> impl Iterator<Item = [&str; 2]> {
        let roots = self.inputs.iter().flat_map(|input| input.lineage.roots());
        roots.filter_map(|root| match root {
            Lineage::Measured { stage, column } => Some([stage.as_str(), column]),
            _ => None,
        })
    }
}
