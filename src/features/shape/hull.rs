//! The convex hull of vertices, grown one at a time. Whole numbers make each decision exact.

use super::mesh::Vertex;
use crate::image::vector::length;

type Point = [i64; 3];

/// A triangle that runs anticlockwise as seen from outside.
struct Face {
    normal: Point,
    offset: i64,
    corners: [usize; 3],
}

#[derive(Clone, Copy)]
pub struct Hull {
    pub area: f64,
    pub volume: f64,
}

/// The vertices must not all lie in one plane, and those of a mesh never do.
pub fn area_and_volume(vertices: &[Vertex], spacing: [f64; 3]) -> Hull {
    let points: Vec<Point> = vertices.iter().map(|vertex| vertex.map(i64::from)).collect();
    let face = |corners: [usize; 3]| {
        let [a, b, c] = corners.map(|corner| points[corner]);
        let term =
            |i: usize, j: usize| (b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i]);
        let normal = [term(1, 2), term(2, 0), term(0, 1)];
        Face { normal, offset: dot(normal, a), corners }
    };
    let find = |fits: &dyn Fn(usize) -> bool| {
        (0..points.len()).find(|&at| fits(at)).expect("a mesh is solid")
    };
    let b = find(&|b| points[b] != points[0]);
    let c = find(&|c| face([0, b, c]).normal != [0; 3]);
    let mut faces = vec![face([0, b, c]), face([0, c, b])];
    let d = find(&|d| dot(faces[0].normal, points[d]) != faces[0].offset);

    let mut edges = Vec::new();
    for at in [d].into_iter().chain(0..points.len()) {
        edges.clear();
        let mut next = 0;
        let sees = |face: &Face| dot(face.normal, points[at]) > face.offset;
        while let Some(gap) = faces[next..].iter().position(sees) {
            next += gap;
            let [a, b, c] = faces.swap_remove(next).corners;
            edges.extend([(a, b), (b, c), (c, a)]);
        }
        edges.sort_unstable();
        let horizon = edges.iter().filter(|&&(a, b)| edges.binary_search(&(b, a)).is_err());
        faces.extend(horizon.map(|&(a, b)| face([a, b, at])));
    }

    let cell: f64 = spacing.map(|step| step / 2.0).iter().product();
    let area =
        |face: &Face| length([0, 1, 2].map(|axis| face.normal[axis] as f64 * cell / spacing[axis]));
    let volume = faces.iter().map(|face| face.offset).sum::<i64>() as f64 * cell / 6.0;
    Hull { area: faces.iter().map(area).sum(), volume }
}

fn dot(a: Point, b: Point) -> i64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
