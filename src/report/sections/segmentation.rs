//! The regions of each `segment` stage: their volumes, the doubts, and a few pictures.

use super::{MOST_DETAILED, summaries};
use crate::report::Pictures;
use crate::report::facts::{Facts, Node};
use crate::report::page::{Grid, Page};
use crate::report::wording::cut;

/// At about a third of a megabyte each, the page can still be mailed.
const MOST_PICTURES: usize = 12;
const MOST_A_STAGE: usize = 6;

pub fn write(page: &mut Page, facts: &Facts, pictures: Pictures) {
    let nodes = facts.ran("segment");
    let drawn =
        nodes.iter().take(MOST_DETAILED).filter(|node| !node.variant.pictures.is_empty()).count();
    let share = (MOST_PICTURES / drawn.max(1)).min(MOST_A_STAGE);
    for &node in nodes.iter().take(MOST_DETAILED) {
        let (quality, volumes) = (node.rows("quality"), node.rows("volumes"));
        let doubtful = quality.with("doubtful", "1");
        let title =
            format!("{}: {} of {} cases doubtful", node.title(), doubtful.len(), quality.len());
        page.part(&title, true, |page| {
            // Pictures stand in pairs.
            let wanted = doubtful.len().next_multiple_of(2).max(2).min(share);
            most_doubtful(page, node, wanted, pictures);
            let regions = Vec::from_iter(
                volumes.columns().map(|it| it.0).filter(|name| name.ends_with("_ml")),
            );
            page.table("Volumes of the regions, in mL.", summaries::grid(&volumes, &regions));
            let mut grid = Grid::new(["Case", "Doubts"]).worded(2);
            for case in doubtful.iter() {
                grid.row(["id", "doubts"].map(|column| case.text(column).into_owned()));
            }
            let caption = "A doubt is a reason to look at the picture. It excludes nobody.";
            page.part("All doubtful cases", false, |page| page.table(caption, grid));
        });
    }
    page.aside(&cut(MOST_DETAILED, nodes.len(), "the first segmentations"));
}

fn most_doubtful(page: &mut Page, node: Node, wanted: usize, pictures: Pictures) {
    // The table has the most doubtful cases first.
    let quality = node.rows("quality");
    let has_picture = |id: &str| node.variant.pictures.iter().any(|it| it.0 == id);
    for case in quality.iter().filter(|case| has_picture(&case.text("id"))).take(wanted) {
        let id = case.text("id");
        let caption = match case.text("doubts") {
            none if none.is_empty() => format!("Case {id}: no check raised a doubt."),
            doubts => format!("Case {id}, doubtful: {doubts}."),
        };
        if let Some(png) = pictures(node.place, &id) {
            page.picture(&png, &caption);
        }
    }
    let which = "the most doubtful first. The folder `pictures` has them all";
    page.aside(&cut(wanted, node.variant.pictures.len(), which));
}
