//! A stage's parameters as they came out, for those who describe what ran.

use serde_json::{Value, json};

use super::verbs::split::Partitions;
use super::{Gives, Stage, Work};

impl Stage {
    /// What [`Stage::written`] leaves to defaults, to files and to the cohort. Null if there is nothing.
    pub fn settled(&self) -> Value {
        match (&self.gives, &self.work) {
            (Gives::Split(Partitions { event: Some(event), .. }), _) => {
                json!({"positive": event.value})
            }
            (Gives::Split(split), _) => json!({"classes": split.kind.classes()}),
            (Gives::Recipe(recipe), _) => json!({"steps": recipe.method.steps}),
            (Gives::Model(fitted), _) => json!(fitted.learner),
            (_, Work::Cases(work)) => work.settled(),
            (_, Work::Cohort(work)) => work.settled(),
            (_, Work::None) => Value::Null,
        }
    }
}
