//! The inverse of the reversible 5/3 wavelet (ITU-T T.800, annex F).

/// The low-pass coefficients are in the even rows and columns, and the high-pass ones in the odd.
pub fn synthesise(image: &mut [i32], width: usize) {
    if width > 1 {
        image.chunks_exact_mut(width).for_each(along_row);
    }
    let height = image.len() / width;
    if height > 1 {
        down_columns(image, width, 0, |even, sum| even - ((sum + 2) >> 2));
        down_columns(image, width, 1, |odd, sum| odd + (sum >> 1));
    }
}

/// The neighbours of a place. They are mirrored at both ends.
fn beside(at: usize, length: usize) -> [usize; 2] {
    [at.abs_diff(1), if at + 1 < length { at + 1 } else { at - 1 }]
}

fn along_row(row: &mut [i32]) {
    let sum = |row: &[i32], at| beside(at, row.len()).iter().map(|&at| row[at]).sum::<i32>();
    (0..row.len()).step_by(2).for_each(|at| row[at] -= (sum(row, at) + 2) >> 2);
    (1..row.len()).step_by(2).for_each(|at| row[at] += sum(row, at) >> 1);
}

fn down_columns(image: &mut [i32], width: usize, first: usize, lift: impl Fn(i32, i32) -> i32) {
    let (height, mut sums) = (image.len() / width, Vec::new());
    for y in (first..height).step_by(2) {
        let [above, below] = beside(y, height).map(|y| &image[y * width..][..width]);
        sums.clear();
        sums.extend(above.iter().zip(below).map(|(above, below)| above + below));
        image[y * width..].iter_mut().zip(&sums).for_each(|(own, &sum)| *own = lift(*own, sum));
    }
}
