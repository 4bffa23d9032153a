//! What each recipe selected on all training cases, and how it got there.

use super::location::{self, Map};
use super::{MOST_DETAILED, MOST_LINES, traces};
use crate::report::draw::Axis;
use crate::report::draw::forest::{self, Line};
use crate::report::facts::{Facts, Node};
use crate::report::models::Model;
use crate::report::page::{Grid, Page};
use crate::report::wording::{capital, choice, chosen, cut, literals};
use crate::spelling::counted;

const MOST_MAPS: usize = 4;

pub fn write(page: &mut Page, facts: &Facts, models: &[Model]) {
    let mut recipes = facts.ran("select");
    recipes.retain(|recipe| recipe.list("steps").iter().any(|step| chosen(step).0 != "impute"));
    recipes.sort_by_key(|it| {
        models.iter().position(|model| model.recipe.place == it.place).unwrap_or(usize::MAX)
    });
    let mut maps = Vec::<Map>::new();
    for map in recipes.iter().filter_map(|&recipe| Map::of(recipe)) {
        if !maps.iter().any(|other| other.is_like(&map)) {
            maps.push(map);
        }
    }
    // A map says most where the recipe had a choice of regions.
    let has_choice = maps.iter().any(|map| map.offered.len() > 1);
    maps.retain(|map| map.offered.len() > 1 || !has_choice);
    maps.iter().take(MOST_MAPS).for_each(|map| map.write(page));
    page.aside(&cut(MOST_MAPS, maps.len(), "the diagrams of the best designs in cross-validation"));
    for (at, &recipe) in recipes.iter().take(MOST_DETAILED).enumerate() {
        let title =
            format!("{}: {}", recipe.title(), counted(recipe.rows("features").len(), "feature"));
        page.part(&title, at == 0, |page| {
            features(page, recipe);
            location::counts(page, recipe);
            steps(page, recipe);
            traces::write(page, recipe);
        });
    }
    page.aside(&cut(
        MOST_DETAILED,
        recipes.len(),
        "the recipes of the best designs in cross-validation",
    ));
}

fn features(page: &mut Page, recipe: Node) {
    let features = recipe.rows("features").sorted(|it| -it.number("weight").abs());
    if features.is_empty() {
        page.warning("No feature survived this selection.");
    } else if features.number("weight").is_nan() {
        page.aside(&format!(
            "Selected: {}.",
            literals(features.iter().map(|it| it.text("feature")))
        ));
    }
    let bars = features
        .iter()
        .take(MOST_LINES)
        .map(|it| Line::signed_bar(&it.text("feature"), it.number("weight")));
    let caption = format!(
        "The weights from all training cases.{}",
        cut(MOST_LINES, features.len(), "the largest")
    );
    let drawing = forest::draw(&Vec::from_iter(bars), Axis::new("Weight"), Some(0.0));
    page.figure("Weights of the selected features", &recipe.title(), &caption, drawing);
}

fn steps(page: &mut Page, recipe: Node) {
    let mut grid = Grid::new(["Step", "Features before", "After"]);
    for (row, step) in recipe.rows("steps").iter().zip(recipe.list("steps")) {
        grid.row([capital(&choice(step)), row.text("before").into(), row.text("after").into()]);
    }
    page.table(
        "The steps on all training cases. Each fold of a cross-validation repeats them on its own.",
        grid,
    );
}
