//! Where the selected features lie, and of which families they are.

use indexmap::{IndexMap, IndexSet};

use crate::report::draw::lungs::{self, Shaded, Zone};
use crate::report::facts::Node;
use crate::report::models::is_scaling;
use crate::report::page::{Grid, Page};
use crate::report::regions::{Name, Namer};
use crate::report::wording::{chosen, percent, series};

/// The selected features of a recipe over one way of dividing the lungs.
pub struct Map<'a> {
    recipe: Node<'a>,
    zones: Vec<Shaded>,
    by_weight: bool,
    /// The zones in which the recipe could have chosen features.
    pub offered: Vec<Zone>,
}

impl<'a> Map<'a> {
    pub fn of(recipe: Node<'a>) -> Option<Self> {
        let (namer, features) = (Namer::of(recipe), recipe.rows("features"));
        // Weights of features in different units cannot be added up.
        let is_scaled = recipe.list("steps").iter().any(|step| is_scaling(chosen(step).0));
        let weights = Vec::from_iter(features.numbers("weight").into_iter().map(f64::abs));
        let by_weight = is_scaled && weights.iter().sum::<f64>() > 0.0;
        let sizes = if by_weight { weights } else { vec![1.0; features.len()] };
        let zones = Vec::from_iter(
            features.iter().map(|it| namer.zone(namer.read(&it.text("feature"))?.region)),
        );
        let shaded = |zone: Zone| {
            let within =
                || zones.iter().zip(&sizes).filter(move |it| *it.0 == Some(zone)).map(|it| it.1);
            let share = within().fold(0.0, |sum, size| sum + size) / sizes.iter().sum::<f64>();
            Shaded { zone, share, features: within().count() }
        };
        let mut divisions = Vec::new();
        for siblings in zones.iter().flatten().map(|zone| zone.siblings()) {
            if !divisions.contains(&siblings) {
                divisions.push(siblings);
            }
        }
        let divisions =
            divisions.into_iter().map(|zones| Vec::from_iter(zones.into_iter().map(shaded)));
        let zones = divisions.max_by(|a, b| total(a).total_cmp(&total(b)))?;
        let offered =
            recipe.list("offered").iter().filter_map(|region| namer.zone(region.as_str()?));
        let offered = Vec::from_iter(offered);
        let offered =
            zones.iter().map(|it| it.zone).filter(|zone| offered.contains(zone)).collect();
        Some(Self { recipe, zones, by_weight, offered })
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let share = |it: &Shaded| (it.zone, it.share);
        self.zones.iter().map(share).eq(other.zones.iter().map(share))
    }

    pub fn write(&self, page: &mut Page) {
        let measure = if self.by_weight { "absolute weight" } else { "selected features" };
        let mut caption =
            format!("A schematic front view, shaded by each region’s share of the {measure}.");
        if let Some(most) = self.zones.iter().max_by(|a, b| a.share.total_cmp(&b.share))
            && self.offered.len() > 1
            && self.zones.iter().filter(|it| it.share == most.share).count() == 1
        {
            let (name, share) = (most.zone.name().to_lowercase(), percent(most.share));
            caption += &format!(" The largest share: {name}, {share}.");
        }
        if self.offered.len() < self.zones.len() {
            caption += &format!(
                " This design could choose from only {} of the {} regions.",
                self.offered.len(),
                self.zones.len()
            );
        }
        if total(&self.zones) < 0.995 {
            caption += &format!(
                " The other {} is of predictors that have no place in this division.",
                percent(1.0 - total(&self.zones))
            );
        }
        page.figure(
            "Where the selected features lie",
            &self.recipe.title(),
            &caption,
            Some(lungs::draw(&self.zones, &self.offered)),
        );
    }
}

fn total(zones: &[Shaded]) -> f64 {
    zones.iter().map(|zone| zone.share).sum()
}

/// Counts of the selected features by region and family, and by kind of image.
pub fn counts(page: &mut Page, recipe: Node) {
    let (namer, features) = (Namer::of(recipe), recipe.rows("features"));
    let texts = Vec::from_iter(features.iter().map(|row| row.text("feature")));
    let names = Vec::from_iter(texts.iter().filter_map(|feature| namer.read(feature)));
    let families = IndexSet::<_>::from_iter(names.iter().map(|name| name.family));
    let mut grid = Grid::new(["Region"].into_iter().chain(families.iter().copied()).chain(["All"]));
    let regions = IndexSet::<_>::from_iter(names.iter().map(|name| name.region));
    for region in regions.iter().map(Some).chain((regions.len() > 1).then_some(None)) {
        let count = |family: Option<&&str>| {
            let is_counted = |name: &&Name| {
                region.is_none_or(|it| *it == name.region)
                    && family.is_none_or(|it| *it == name.family)
            };
            names.iter().filter(is_counted).count().to_string()
        };
        let label = region.map_or("All", |it| it).to_owned();
        grid.row([label].into_iter().chain(families.iter().map(Some).chain([None]).map(count)));
    }
    let mut images = IndexMap::<_, usize>::new();
    names.iter().for_each(|name| {
        *images.entry(name.image.split('-').next().unwrap_or_default()).or_default() += 1
    });
    let images = series(images.iter().map(|(image, count)| format!("{count} `{image}`")));
    page.table(
        &format!(
            "Selected features of `{}` by region and family. By image: {images}.",
            recipe.title()
        ),
        grid,
    );
}
