//! Names the lobar bronchi by where they leave the trunk that runs from the carina to the base of
//! each lung. A bronchus that does not fit the usual pattern stays unnamed.

use crate::image::vector::{difference, length, unit};

/// A branch that reaches fewer mm from the middle of the trunk is a stump, or a splinter of a ring.
const SHORTEST: f64 = 13.0;
/// How far in mm from the carina the right upper, the middle and the left upper bronchus leave.
const RIGHT_UPPER: f64 = 42.0;
const MIDDLE: std::ops::Range<f64> = 30.0..75.0;
const LEFT_UPPER: std::ops::Range<f64> = 25.0..75.0;
/// The middle bronchus leaves within this many mm of the first that runs backward. Later ones that
/// run forward belong to the lower lobe.
const OPPOSITE: f64 = 12.0;
/// A branch runs forward or backward if that is this much of its direction.
const CLEARLY: f64 = 0.5;

/// In mm toward the left, back and head.
pub type Point = [f64; 3];

/// The middle of a ring of lumen. Each comes after its parent.
#[derive(Clone, Copy)]
pub struct Joint {
    pub centre: Point,
    pub parent: Option<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Bronchi {
    /// Points along the bronchi of each lobe, in the order of the lobes. Any may have none.
    pub lobes: [Vec<Point>; 5],
    /// Whether the right trunk gives off nothing before the middle bronchus, as after a lobectomy.
    pub no_right_upper: bool,
}

struct Branch {
    /// From the carina to where it leaves, in mm.
    distance: f64,
    direction: Point,
    points: Vec<Point>,
}

/// `bases` are the lowest joints in the right and the left lung.
pub fn name(tree: &[Joint], bases: [usize; 2]) -> Bronchi {
    let [right, left] = bases.map(|base| {
        let mut path = Vec::from_iter(std::iter::successors(Some(base), |&at| tree[at].parent));
        path.reverse();
        path
    });
    let shared = right.iter().zip(&left).take_while(|(right, left)| right == left).count();
    let from_right = branches_of(tree, &right[shared - 1..], &left);
    let from_left = branches_of(tree, &left[shared - 1..], &right);
    let mut bronchi = Bronchi::default();
    name_right(&from_right, tree[bases[0]].centre, &mut bronchi);
    name_left(&from_left, tree[bases[1]].centre, &mut bronchi);
    // The right upper bronchus may leave the trachea itself.
    bronchi.no_right_upper &= branches_of(tree, &right[..shared], &left).is_empty();
    bronchi
}

fn name_right(branches: &[Branch], base: Point, bronchi: &mut Bronchi) {
    let is_upper = |branch: &&Branch| {
        let [leftward, backward, upward] = branch.direction;
        branch.distance < RIGHT_UPPER
            && leftward < 0.0
            && upward > -CLEARLY
            && (backward > -CLEARLY || upward > CLEARLY)
    };
    let (upper, later) = branches.split_at(branches.iter().take_while(is_upper).count());
    let backward = later.iter().find(|branch| branch.direction[1] > CLEARLY);
    let middle = later.iter().position(|branch| {
        MIDDLE.contains(&branch.distance)
            && branch.direction[1] < -CLEARLY
            && backward.is_none_or(|other| branch.distance < other.distance + OPPOSITE)
            && leads_down(branch, base)
    });
    bronchi.no_right_upper = upper.is_empty() && middle == Some(0);
    if !upper.is_empty() {
        bronchi.lobes[0] = points(upper);
        if let Some(middle) = middle {
            bronchi.lobes[1] = points(&later[middle..=middle]);
            bronchi.lobes[2] = points(
                later[middle + 1..]
                    .iter()
                    .chain(backward.filter(|it| it.distance < later[middle].distance)),
            );
        }
    }
}

fn name_left(branches: &[Branch], base: Point, bronchi: &mut Bronchi) {
    if let [upper, lower @ ..] = branches
        && LEFT_UPPER.contains(&upper.distance)
        && upper.direction[1] < CLEARLY
        && leads_down(upper, base)
    {
        bronchi.lobes[3] = upper.points.clone();
        bronchi.lobes[4] = points(
            lower
                .iter()
                .filter(|it| it.distance > upper.distance + OPPOSITE || it.direction[1] > CLEARLY),
        );
    }
}

/// Whether the trunk goes on well below the branch, and so into a lower lobe.
fn leads_down(branch: &Branch, base: Point) -> bool {
    branch.points[0][2] - base[2] > SHORTEST
}

fn points<'a>(branches: impl IntoIterator<Item = &'a Branch>) -> Vec<Point> {
    branches.into_iter().flat_map(|branch| branch.points.iter().copied()).collect()
}

/// What leaves `trunk` before its last joint, in order, but for the `other` trunk.
fn branches_of(tree: &[Joint], trunk: &[usize], other: &[usize]) -> Vec<Branch> {
    let mut branches: Vec<(usize, Vec<Point>)> = Vec::new();
    let mut branch_of = vec![None; tree.len()];
    for (at, joint) in tree.iter().enumerate() {
        let Some(parent) = joint.parent.filter(|_| !trunk.contains(&at) && !other.contains(&at))
        else {
            continue;
        };
        branch_of[at] = branch_of[parent];
        if trunk[..trunk.len() - 1].contains(&parent) {
            branch_of[at] = Some(branches.len());
            branches.push((parent, Vec::new()));
        }
        if let Some(branch) = branch_of[at] {
            branches[branch].1.push(joint.centre);
        }
    }
    let describe = |(root, points): (usize, Vec<Point>)| {
        let ways = || points.iter().map(|&point| difference(point, tree[root].centre));
        let direction = unit([0, 1, 2].map(|axis| ways().map(|way| way[axis]).sum()));
        let distance = length(difference(tree[root].centre, tree[trunk[0]].centre));
        (points.len() > 2 && ways().any(|way| length(way) > SHORTEST)).then_some(Branch {
            distance,
            direction,
            points,
        })
    };
    branches.into_iter().filter_map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bronchi of a tree of straight tubes, less the one at `missing`.
    fn named(missing: Option<usize>) -> Bronchi {
        // The tube that each leaves, and where it ends.
        let tubes: [(usize, Point); 13] = [
            (0, [0.0, 0.0, 0.0]),
            (0, [-20.0, 0.0, -15.0]),
            (1, [-32.0, 0.0, -42.0]),
            (2, [-40.0, 5.0, -65.0]),
            (3, [-50.0, 25.0, -110.0]),
            (0, [42.0, 5.0, -25.0]),
            (5, [50.0, 10.0, -40.0]),
            (6, [65.0, 30.0, -100.0]),
            (1, [-50.0, -5.0, 0.0]),
            (2, [-50.0, -30.0, -60.0]),
            (3, [-60.0, -25.0, -85.0]),
            (5, [65.0, -15.0, -5.0]),
            (6, [55.0, 40.0, -35.0]),
        ];
        let (mut tree, mut ends) = (vec![Joint { centre: [0.0, 0.0, 60.0], parent: None }], vec![]);
        for (tube, (parent, end)) in tubes.into_iter().enumerate() {
            let mut last = ends.get(parent).copied().unwrap_or(0);
            let start = tree[last].centre;
            for step in (1..=8).filter(|_| missing != Some(tube)) {
                let centre =
                    [0, 1, 2].map(|a| start[a] + (end[a] - start[a]) * f64::from(step) / 8.0);
                tree.push(Joint { centre, parent: Some(last) });
                last = tree.len() - 1;
            }
            ends.push(last);
        }
        name(&tree, [ends[4], ends[7]])
    }

    #[test]
    fn names_each_lobar_bronchus() {
        let whole = named(None);
        let heights = whole.lobes.each_ref().map(|points| points[points.len() - 1][2]);
        assert_eq!((heights, whole.no_right_upper), ([0.0, -60.0, -85.0, -5.0, -35.0], false));
    }

    #[test]
    fn names_no_other_bronchus_for_one_that_is_missing() {
        let has =
            |bronchi: Bronchi| (bronchi.lobes.map(|it| !it.is_empty()), bronchi.no_right_upper);
        assert_eq!(has(named(Some(8))), ([false, false, false, true, true], true));
        assert_eq!(has(named(Some(9))), ([true, false, false, true, true], false));
        assert_eq!(has(named(Some(11))), ([true, true, true, false, false], false));
    }
}
