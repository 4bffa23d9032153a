//! The greatest distances between vertices, sought only among the corners of convex hulls.

use super::mesh::Vertex;

/// The outermost vertices of each line of half voxels along x and along y.
pub struct Outline {
    size: [usize; 3],
    /// By z and then by the third axis.
    ends: [Vec<(u32, u32)>; 2],
}

impl Outline {
    pub fn new(voxels: [usize; 3]) -> Self {
        let size = voxels.map(|length| 2 * length + 2);
        Self { size, ends: [1, 0].map(|other| vec![(u32::MAX, 0); size[2] * size[other]]) }
    }

    pub fn add(&mut self, vertex: Vertex) {
        for along in 0..2 {
            let line = self.line(along, vertex);
            let (first, last) = &mut self.ends[along][line];
            (*first, *last) = (vertex[along].min(*first), vertex[along].max(*last));
        }
    }

    /// Some vertices, among them every corner of the solid hull, and the diameter within the planes
    /// across each axis.
    pub fn corners_and_diameters(&self, spacing: [f64; 3]) -> (Vec<Vertex>, [f64; 3]) {
        let hulls = [(0, 1), (1, 0), (2, 0)].map(|(across, along)| {
            let planes = 0..self.size[across] as u32;
            planes.map(|plane| self.hull(across, plane, along)).collect::<Vec<_>>()
        });
        let within = |hulls: &Vec<Vec<_>>| {
            hulls.iter().map(|hull| widest(hull, spacing)).fold(0.0, f64::max)
        };
        // A corner of the solid hull is a corner in every plane through it.
        let mut corners = hulls[2].concat();
        corners.retain(|corner| {
            (0..2).all(|axis| hulls[axis][corner[axis] as usize].contains(corner))
        });
        (corners, hulls.each_ref().map(within))
    }

    fn line(&self, along: usize, vertex: Vertex) -> usize {
        vertex[2] as usize * self.size[1 - along] + vertex[1 - along] as usize
    }

    /// The corners of one plane's convex hull, by Andrew's monotone chains.
    fn hull(&self, across: usize, plane: u32, along: usize) -> Vec<Vertex> {
        let up = 3 - across - along;
        let [mut firsts, mut lasts]: [Vec<Vertex>; 2] = Default::default();
        for height in 0..self.size[up] as u32 {
            let mut vertex = [plane; 3];
            vertex[up] = height;
            let (first, last) = self.ends[along][self.line(along, vertex)];
            if first > last {
                continue;
            }
            for (chain, end, side) in [(&mut firsts, first, -1), (&mut lasts, last, 1)] {
                vertex[along] = end;
                while let [.., a, b] = chain[..] {
                    let from_a = |to: Vertex, axis: usize| i64::from(to[axis]) - i64::from(a[axis]);
                    let turn = from_a(b, along) * from_a(vertex, up)
                        - from_a(vertex, along) * from_a(b, up);
                    if side * turn > 0 {
                        break;
                    }
                    chain.pop();
                }
                chain.push(vertex);
            }
        }
        [firsts, lasts].concat()
    }
}

pub fn widest(vertices: &[Vertex], spacing: [f64; 3]) -> f64 {
    let place =
        |vertex: &Vertex| [0, 1, 2].map(|axis| f64::from(vertex[axis]) / 2.0 * spacing[axis]);
    let points: Vec<_> = vertices.iter().map(place).collect();
    let mut greatest = 0.0;
    for (index, [a, b, c]) in points.iter().enumerate() {
        for [x, y, z] in &points[..index] {
            let square = (a - x).powi(2) + (b - y).powi(2) + (c - z).powi(2);
            if square > greatest {
                greatest = square;
            }
        }
    }
    f64::sqrt(greatest)
}
