//! The model that was fitted on all training rows, on cases that it has not seen.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Test;
use super::subgroups::Subgroups;
use crate::engine::{Definition, Failure, State};
use crate::learn::{FittedRecipe, Outcome, RecipeFit};
use crate::stages::cohort_run::positions;
use crate::stages::modelling::evaluation::{Evaluation, Pool};
use crate::stages::modelling::fitting;
use crate::stages::modelling::scorer::Scorer;
use crate::stages::verbs::cross_validate::{Fitted, MODEL};
use crate::stages::verbs::split::{PARTITION, TRAIN};
use crate::stages::{CohortRun, CohortWork, Gives, Link, Outputs, Reference, Work};
use crate::stats;
use crate::store::Digest;
use crate::table::{Table, tabulate};
use crate::yaml::Fault;

pub const FEATURES: &str = "features";
/// The output that names each held-out partition, and the model that was scored on it.
pub const SCORED_BY: &str = "scored by";

pub fn link(test: &Test, from: &Reference, link: &Link) -> Result<(Gives, Work), Fault> {
    let fitted = link.input(from, "a `cross-validate` stage", |gives| match gives {
        Gives::Model(fitted) => Some(fitted.clone()),
        _ => None,
    })?;
    let split = &fitted.recipe.split;
    if !split.holds_out && !test.in_sample {
        let fault = from.0.fault("there is nothing to test on: the split holds no case out");
        return Err(fault
            .hint("give the split a `fraction`, or a `column` with a value that does not train"));
    }
    let sides = [split.holds_out.then_some(false), test.in_sample.then_some(true)];
    let work = Testing {
        evaluation: Evaluation::new(link, split),
        subgroups: Subgroups::link(link, &test.subgroups)?,
        sides: sides.into_iter().flatten().collect(),
        scoring: link.define("scores", json!({})),
        fitted: fitted.clone(),
    };
    Ok((Gives::Tested(fitted), Work::Cohort(Box::new(work))))
}

struct Testing {
    fitted: Fitted,
    /// False for the held-out cases, and true for the training cases.
    sides: Vec<bool>,
    subgroups: Subgroups,
    evaluation: Evaluation,
    scoring: Arc<Definition>,
}

impl CohortWork for Testing {
    fn run(&self, run: &CohortRun) -> Outputs {
        let (engine, recipe) = (run.engine, &self.fitted.recipe);
        let (selection, model) = (recipe.selection(run), run.output(self.fitted.stage, MODEL));
        let fitted_recipe = || fitting::thaw(engine, selection).map(|fit: RecipeFit| fit.recipe);
        let predictors =
            Vec::from_iter(self.sides.iter().map(|&training| recipe.predictors(run, training)));
        let score = |(&training, &predictors): (&bool, &State)| {
            let task =
                run.task(&self.scoring).part(if training { "in-sample scores" } else { "scores" });
            let task = task
                .reads("predictors", predictors)
                .reads("selection", selection)
                .reads(MODEL, model);
            let scores = engine.resolve(task, || {
                let rows = fitting::rows(&*engine.read(predictors)?)?;
                let recipe = fitted_recipe()?;
                let gaps =
                    recipe.gaps(&rows).into_iter().filter(|_| !training).map(|(name, count)| {
                        format!(
                            "the model reads `{name}`, which {count} of {} held-out cases lack",
                            rows.ids.len()
                        )
                    });
                Ok(fitting::thaw::<Scorer>(engine, model)?.scores(&recipe, &rows)?.with_notes(gaps))
            });
            (None, scores)
        };
        let scored = self
            .evaluation
            .scored(run, &Vec::from_iter(self.sides.iter().zip(&predictors).map(score)));
        let pools = || Pool::all(&*engine.read(scored)?, &recipe.split.kind);

        let task = run.task(&self.evaluation.define(FEATURES, json!({}))).reads("scores", scored);
        let task =
            task.reads("predictors", State::all(predictors.clone())).reads("selection", selection);
        let features = engine.view(task, || {
            let predictors = Table::stacked(run.read_all(&predictors)?.iter().map(|it| &**it));
            self.single_features(&pools()?, &fitted_recipe()?, &predictors)
        });
        let mut outputs = self.evaluation.run(run, scored);
        outputs.insert(FEATURES, features);
        outputs.insert(SCORED_BY, self.scored_by(run, scored, [selection, model]));
        outputs.extend(self.subgroups.run(run, &self.evaluation, scored, pools));
        outputs
    }
}

impl Testing {
    fn scored_by(&self, run: &CohortRun, scored: State, [selection, model]: [State; 2]) -> State {
        let task = run.task(&self.evaluation.define(SCORED_BY, json!({}))).reads("scores", scored);
        run.engine.view(task.reads("selection", selection).reads(MODEL, model), || {
            let fit: RecipeFit = fitting::thaw(run.engine, selection)?;
            let fitted = json!([fit.recipe, fitting::thaw::<Scorer>(run.engine, model)?]);
            let model = add_numbers(&mut Digest::of(MODEL), &fitted).finish();
            let mut names = run.engine.read(scored)?.texts(PARTITION)?.to_vec();
            names.dedup();
            names.retain(|name| name != TRAIN);
            let models = vec![model.to_hex()[..16].to_owned(); names.len()];
            Ok(Table::default().with_values(PARTITION, names).with_values(MODEL, models))
        })
    }

    /// The AUC or C-index of each selected feature by itself. Below 0.5, it falls with the outcome or risk.
    fn single_features(
        &self,
        pools: &[Pool],
        recipe: &FittedRecipe,
        predictors: &Table,
    ) -> Result<Table, Failure> {
        // All at once, as they were scored: `combat` may estimate a batch from its cases.
        let (all, mut rows) = (recipe.apply(&fitting::rows(predictors)?)?, Vec::new());
        for pool in pools.iter().filter(|pool| pool.binary().is_some() || pool.survival().is_some())
        {
            let features = all.take(&positions(&pool.ids, predictors)?);
            for (name, values) in features.names.iter().zip(features.values.columns()) {
                let (values, patients, seed) =
                    (&values.to_vec(), &pool.patients, self.evaluation.seed);
                let estimate = match &pool.outcome {
                    Outcome::Survival(cases) => {
                        stats::c_index_by_patient(cases, values, patients, seed)
                    }
                    classes => stats::auc_by_patient(
                        &classes.positive().unwrap_or_default(),
                        values,
                        patients,
                        seed,
                    ),
                };
                rows.push((&*pool.partition, name.clone(), estimate));
            }
        }
        let metric = Pool::empty(&self.fitted.recipe.split.kind).ranking();
        Ok(tabulate!(rows, it => {
            PARTITION: it.0, "feature": &*it.1, metric: it.2.value, "low": it.2.low, "high": it.2.high,
        }))
    }
}

/// A model is its numbers, so renaming a stage or a column makes no new one.
fn add_numbers<'a>(digest: &'a mut Digest, value: &Value) -> &'a mut Digest {
    match value {
        Value::Number(number) => digest.text(&number.to_string()),
        Value::Array(items) => items.iter().fold(digest, add_numbers),
        Value::Object(entries) => entries.values().fold(digest, add_numbers),
        _ => digest,
    }
}
