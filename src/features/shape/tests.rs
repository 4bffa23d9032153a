//! The geometry against plain versions of its definitions.

use std::collections::BTreeSet;

use fearless_simd::Level;

use super::Shape;
use crate::features::layout::Layout;
use crate::features::testing::{random_case, voxels};
use crate::image::vector::{cross, difference, dot, length};
use crate::image::{Grid, Region, Span};

#[test]
fn diameters_are_the_greatest_distances_between_faces() {
    for seed in 0..40 {
        let (_, region) =
            random_case(seed, [[6, 5, 4], [1, 7, 7], [130, 2, 1], [1, 1, 1]][seed as usize % 4], 1);
        let inside: BTreeSet<_> = voxels(&region).collect();
        let mut faces = Vec::new();
        for (&at, side) in inside.iter().flat_map(|at| (0..6).map(move |side| (at, side))) {
            let mut beyond = at;
            beyond[side / 2] += [-1, 1][side % 2];
            if !inside.contains(&beyond) {
                faces.push([0, 1, 2].map(|axis| {
                    (at[axis] + beyond[axis]) as f64 / 2.0 * region.grid().spacing[axis]
                }));
            }
        }
        let widest = |across: Option<usize>| {
            let steps = faces.iter().flat_map(|&a| faces.iter().map(move |&b| difference(a, b)));
            steps
                .filter(|step| across.is_none_or(|axis| step[axis] == 0.0))
                .map(length)
                .fold(0.0, f64::max)
        };
        let shape = shape_of(&region);
        assert_close(shape.diameter, widest(None));
        (0..3).for_each(|axis| assert_close(shape.diameter_across[axis], widest(Some(axis))));
    }
}

#[test]
fn a_block_is_a_box_with_bevelled_edges() {
    // Widths on either side of the 63 cubes that one word holds.
    for width in [5, 62, 63, 64, 126, 127] {
        let spans =
            (0..12).map(|row| Span { z: 1 + row / 4, y: 2 + row % 4, start: 3, end: 3 + width });
        let shape =
            shape_of(&Region::from_spans(Grid::axial([130, 9, 9], [1.0; 3]), spans.collect()));
        let [a, b, c] = [f64::from(width) - 1.0, 3.0, 2.0];
        let (faces, edges) = (a * b + b * c + c * a, a + b + c);
        assert_close(shape.mesh_volume, a * b * c + faces + edges / 2.0 + 1.0 / 6.0);
        assert_close(shape.area, 2.0 * faces + 8f64.sqrt() * edges + 3f64.sqrt());
        for (variance, steps) in shape.variances.into_iter().zip([a, b, c]) {
            assert_close(variance, steps * (steps + 2.0) / 12.0);
        }
    }
}

#[test]
fn the_hull_is_bounded_by_every_supporting_plane() {
    for seed in 0..30 {
        let (_, region) =
            random_case(seed, [[3, 3, 2], [1, 4, 3], [1, 1, 1]][seed as usize % 3], 1);
        let beyond = |at: [isize; 3], side: usize| {
            [0, 1, 2].map(|axis| {
                (2 * at[axis] + if axis == side / 2 { [-1, 1][side % 2] } else { 0 }) as f64
            })
        };
        let points: Vec<_> =
            voxels(&region).flat_map(|at| (0..6).map(move |side| beyond(at, side))).collect();
        let centre = voxels(&region).next().unwrap().map(|index| 2.0 * index as f64);
        let scaled = |vector: [f64; 3]| {
            [0, 1, 2].map(|axis| vector[axis] * region.grid().spacing[axis] / 2.0)
        };
        // Each facet, by its points. Its area is half the sum of a fan over its outer edges.
        let (mut facets, mut area, mut volume) = (BTreeSet::new(), 0.0, 0.0);
        let all = || 0..points.len();
        for (a, b, c) in
            all().flat_map(|a| (0..a).flat_map(move |b| (0..a).map(move |c| (a, b, c))))
        {
            let normal = cross(difference(points[b], points[a]), difference(points[c], points[a]));
            let height = |at: &usize| dot(normal, difference(points[*at], points[a]));
            if normal == [0.0; 3] || all().any(|at| height(&at) > 0.0) {
                continue;
            }
            let facet: BTreeSet<_> = all()
                .filter(|at| height(at) == 0.0)
                .map(|at| points[at].map(|x| x as i64))
                .collect();
            if !facets.insert(facet.clone()) {
                continue;
            }
            let facet: Vec<_> = facet.iter().map(|point| point.map(|x| x as f64)).collect();
            for (&p, &q) in facet.iter().flat_map(|p| facet.iter().map(move |q| (p, q))) {
                let follows = |&r: &[f64; 3]| {
                    let turn = dot(normal, cross(difference(q, p), difference(r, p)));
                    turn > 0.0 || turn == 0.0 && dot(difference(r, p), difference(r, q)) <= 0.0
                };
                if p != q && facet.iter().all(follows) {
                    let fan =
                        cross(scaled(difference(p, facet[0])), scaled(difference(q, facet[0])));
                    area += length(fan) / 2.0;
                    volume += dot(fan, scaled(difference(p, centre))) / 6.0;
                }
            }
        }
        let found = shape_of(&region).hull();
        assert_close(found.area, area);
        assert_close(found.volume, volume);
    }
}

fn shape_of(region: &Region) -> Shape {
    Shape::new(&Layout::new(Level::new(), region, 1).unwrap())
}

fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-12 * expected, "{found} is not {expected}");
}
