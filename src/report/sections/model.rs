//! Each model by itself: its metrics, and its predictions beside the outcomes.

use indexmap::IndexSet;

use super::{MOST_DETAILED, MOST_LINES, final_model, held_out};
use crate::report::draw::forest::{self, Line};
use crate::report::draw::xy::{Plot, Series, Shape};
use crate::report::draw::{Axis, BLUE, boxes, matrix};
use crate::report::models::Model;
use crate::report::page::{Grid, Page};
use crate::report::rows::Rows;
use crate::report::wording::{MISSING, capital, cut, number, p_statement, partition, scored, term};
use crate::stats::Summary;

const MOST_LISTED: usize = 60;
const MOST_PARTITIONS: usize = 4;
const MOST_CLASSES: usize = 12;

pub fn write(page: &mut Page, models: &[Model]) {
    let one = |page: &mut Page, (at, model): (usize, &Model)| {
        let role = match at {
            _ if model.is_baseline => ", a baseline".to_owned(),
            0 if models.len() > 1 => {
                format!(", the best for {} in cross-validation", model.split.word("outcome"))
            }
            _ => String::new(),
        };
        page.part(&format!("{}{role}", model.name), at == 0, |page| {
            metrics(page, model);
            if at < MOST_DETAILED {
                predictions(page, model);
                final_model::write(page, model);
                held_out::write(page, model);
            }
        });
    };
    let mut listed = models.iter().take(MOST_LISTED).enumerate();
    listed.by_ref().take(MOST_DETAILED).for_each(|model| one(page, model));
    page.part("The other models, with their metrics alone", false, |page| {
        listed.for_each(|model| one(page, model));
        page.aside(&cut(MOST_LISTED, models.len(), "the best models in cross-validation"));
    });
    training_times(page, models);
}

fn metrics(page: &mut Page, model: &Model) {
    let (all, calibrations) = (model.partitions("metrics"), model.partitions("calibration"));
    let names = IndexSet::<_>::from_iter(
        all.iter().flat_map(|it| it.1.iter().map(|row| row.text("metric"))),
    );
    let is_binary = model.classes().len() == 2;
    // With two classes, averages over the classes say nothing new.
    let is_shown = |name: &str| {
        !is_binary || !(name == "recall" || name.ends_with("_macro") || name.ends_with("_weighted"))
    };
    for partitions in all.chunks(MOST_PARTITIONS).take(MOST_PARTITIONS) {
        let head = partitions.iter().map(|it| capital(&partition(&it.0)));
        let mut grid = Grid::new(["Metric".to_owned()].into_iter().chain(head));
        for name in names.iter().filter(|name| is_shown(name)) {
            let cells =
                partitions.iter().map(|it| scored(name, it.1.with("metric", name).estimate()));
            grid.row([capital(&term(name))].into_iter().chain(cells));
        }
        let measures = [
            ("slope", "Calibration slope"),
            ("intercept", "Calibration intercept"),
            ("hosmer_lemeshow", "Hosmer-Lemeshow test"),
        ];
        for (measure, label) in measures.into_iter().filter(|_| is_binary) {
            let cells = partitions.iter().map(|(name, _)| {
                match calibrations
                    .iter()
                    .find(|it| it.0 == *name)
                    .and_then(|it| it.1.with("measure", measure).first())
                {
                    Some(row) if !row.number("p").is_nan() => p_statement(row.number("p")),
                    Some(row) if measure != "hosmer_lemeshow" => {
                        scored(measure, row.estimate("value"))
                    }
                    _ => MISSING.to_owned(),
                }
            });
            grid.row([label.to_owned()].into_iter().chain(cells));
        }
        let more = cut(MOST_PARTITIONS * MOST_PARTITIONS, all.len(), "the first partitions");
        page.table(
            &format!("Metrics of `{}`, with 95% confidence intervals.{more}", model.name),
            grid,
        );
    }
}

fn predictions(page: &mut Page, model: &Model) {
    let (classes, outcome, confusions) =
        (model.classes(), model.split.word("outcome"), model.partitions("confusion"));
    let partitions = model.partitions("predictions");
    for (name, rows) in partitions.iter().take(MOST_PARTITIONS) {
        let (rows, subject) = (rows.with("repeat", &rows.text("repeat")), model.on(name));
        let note = match &**name {
            "train" => " These cases fitted the model, so the figure flatters it.",
            "cv" => " Out-of-fold predictions of the first repeat.",
            _ => "",
        };
        if classes.is_empty() && !model.is_survival() {
            let caption =
                format!("Each point is a case. On the diagonal, the prediction is exact.{note}");
            page.figure(
                "Predicted against observed",
                &subject,
                &caption,
                scatter(&rows, outcome).draw(),
            );
        }
        for (_, cells) in
            confusions.iter().filter(|it| it.0 == *name && classes.len() <= MOST_CLASSES)
        {
            let counts =
                Vec::from_iter(cells.numbers("cases").chunks(classes.len()).map(<[f64]>::to_vec));
            let drawing =
                matrix::counts(&classes, &counts, [&format!("True {outcome}"), "Predicted"]);
            page.figure(
                "Confusion matrix",
                &subject,
                &format!("Numbers of cases, shaded by their share of the row.{note}"),
                drawing,
            );
        }
        if let [_, positive] = &classes[..] {
            let scores = |class: &String| {
                (
                    format!("{outcome} {class}"),
                    Summary::of(&rows.with("outcome", class).numbers("score")),
                )
            };
            let axis = Axis::unit(&format!("Score for {outcome} {positive}"));
            let drawing = boxes::boxes(&Vec::from_iter(classes.iter().map(scores)), &[], axis);
            page.figure(
                "Scores by true class",
                &subject,
                &format!("{}{note}", boxes::CAPTION),
                drawing,
            );
        }
    }
    page.aside(&cut(MOST_PARTITIONS, partitions.len(), "the figures of the first partitions"));
}

fn scatter(rows: &Rows, outcome: &str) -> Plot {
    let points = rows.points("outcome", "predicted");
    let Summary { min, max, .. } = Summary::of(points.as_flattened());
    let [x, y] = ["Observed", "Predicted"].map(|side| Axis::new(&format!("{side} {outcome}")));
    Plot::new(x, y, [Series::diagonal(min, max), Series::new("", Shape::Dots, BLUE, points)])
}

/// For each stage whose designs differ in their model.
fn training_times(page: &mut Page, models: &[Model]) {
    let mut stages = indexmap::IndexMap::<_, Vec<_>>::new();
    models
        .iter()
        .for_each(|model| stages.entry(model.node.stage.name).or_default().push(model.node));
    for (stage, mut nodes) in stages {
        nodes.sort_by_key(|node| node.place);
        let bars = nodes.iter().take(MOST_LINES).filter_map(|node| {
            let milliseconds = node.variant.training_seconds? * 1000.0;
            Some(Line::bar(&node.designs(), milliseconds, format!("{} ms", number(milliseconds))))
        });
        let caption = "The time to fit each final model when it was first computed. It depends on the machine and its load.";
        let caption = format!("{caption}{}", cut(MOST_LINES, nodes.len(), "the first designs"));
        page.figure(
            "Training times",
            stage,
            &caption,
            forest::draw(&Vec::from_iter(bars), Axis::new("Milliseconds"), None),
        );
    }
}
