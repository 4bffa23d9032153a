//! Finds ground glass and consolidation: what is denser than lung, and wider or rounder than a vessel.

mod nodules;

use super::measure::{centre, moved, quantile};
use super::thorax::Thorax;
use crate::image::morphology::Within;
use crate::image::{Region, Scan, Span, Volume};

/// The blur in mm that keeps noise from breaking an opacity up.
const BLUR: f64 = 0.8;
/// Ground glass is this many HU denser than the darkest quarter of the lungs.
const HAZE: f32 = 190.0;
/// The limits in HU of that threshold, for emphysema and for lungs with no healthy quarter.
const THRESHOLDS: (f32, f32) = (-720.0, -550.0);
/// The edge of a solid nodule, in HU.
const HALFWAY: i16 = -450;
/// Pixels wider than this many mm cannot tell a nodule from a vessel.
const COARSEST_FOR_NODULES: f64 = 2.0;
/// Consolidation is at least this many HU, and the middle of a vessel more still.
const SOLID: i16 = -300;
const BLOOD: i16 = -120;
/// The radius in mm of the thinnest opacity. Small vessels, walls and the pleura are thinner.
const THINNEST: f64 = 3.0;
/// Consolidation must be this many times as wide, since the larger vessels are as dense.
const VESSEL: f64 = 1.5;
/// Vessels and bronchi crowd within this many mm of a hilum, so opacities must be this many times
/// as wide there.
const HILUM: f64 = 45.0;
const CROWDING: f64 = 1.9;
/// How far in mm a mottled opacity is followed from a clear one.
const MOTTLED: f64 = 12.0;
/// Pieces below this many cubes of the thinnest radius are mostly vessels that cross.
const SMALLEST: f64 = 20.0;
/// A rind covers at least this many squares of the thinnest radius, which no vessel does.
const RIND: f64 = 100.0;
/// Within this many mm of the midline, such a sheet is a fold of the mediastinum.
const MEDIASTINUM: f64 = 30.0;

/// Ground glass and consolidation within `lungs`, which lie on the scan's grid. They do not
/// overlap, and either may be empty.
pub fn lesions(scan: &Scan, lungs: &[Region; 2]) -> [Region; 2] {
    let thorax = Thorax::new(scan, lungs);
    let (hu, grid) = (thorax.smoothed(BLUR), *thorax.hu.grid());
    let lungs = Region::union(grid, &thorax.lungs);
    let threshold = threshold(&hu, &lungs);
    let [opaque, solid] = [threshold, SOLID]
        .map(|least| Region::of(&hu, |value| value >= least).intersection(&lungs));

    // Partial volumes make vessels and the pleura look wider by about a voxel. A thick slice makes
    // them fainter and taller, but no wider within it.
    let [across, back, up] = grid.spacing;
    let voxel = across.max(back).max(up.clamp(1.5, THINNEST));
    let thinnest = THINNEST.max(1.75 * across.max(back));
    let hila = hila(&thorax.lungs);
    let wider_than = |region: &Region, radius: f64| {
        let central = cores(region, CROWDING * radius).dilated(CROWDING * radius + voxel);
        let outer = cores(region, radius).without(&hila).dilated(radius + voxel);
        Region::union(grid, [&central, &outer]).intersection(region)
    };
    let rinds = rinds(&opaque, &thorax.lungs, &hila, thinnest).dilated(thinnest + voxel);
    let rinds = rinds.intersection(&opaque);
    let bulk = Region::union(grid, [&wider_than(&solid, VESSEL * thinnest), &rinds]);
    let thin = solid.without(&bulk);
    let clear = wider_than(&opaque.without(&thin.dilated(1.5).without(&bulk)), thinnest);
    let mut pieces = clear.components(Within::Volume);
    pieces.retain(|piece| 1000.0 * piece.millilitres() >= SMALLEST * thinnest.powi(3));
    // Beside a clear opacity, what is mottled with thin dense strands belongs to it as well.
    let clear = Region::union(grid, pieces.iter().chain([&rinds]));
    let mottled = wider_than(&opaque.intersection(&clear.dilated(MOTTLED)), thinnest + voxel / 2.0);
    let whole = Region::union(grid, [&clear, &mottled]).closed(THINNEST).intersection(&opaque);

    // A vessel runs on out of an opacity, whereas a dense patch ends within it.
    let bright = Region::of(&hu, |value| value >= BLOOD).intersection(&thin);
    let mut vessels = bright.components(Within::Volume);
    vessels.retain(|piece| !piece.without(&whole).is_empty());
    let lesions = whole.without(&Region::union(grid, &vessels).dilated(1.0).without(&bulk));
    let nodules = (across.max(back) <= COARSEST_FOR_NODULES).then(|| {
        let stumps = hila.without(&lungs.eroded(voxel));
        let halfway = Region::of(&hu, |value| value >= HALFWAY).intersection(&lungs);
        [&opaque, &halfway].map(|region| nodules::nodules(region, &lungs, &stumps))
    });
    let lesions = Region::union(grid, nodules.iter().flatten().chain([&lesions]));
    [lesions.without(&solid), lesions.intersection(&solid)].map(|part| thorax.restore(&part))
}

/// The centres of the balls that `region` holds. In slices thicker than its radius a ball is only a
/// disc, which the blur of the diaphragm holds as well, so the next slice must hold it too.
fn cores(region: &Region, radius: f64) -> Region {
    let (grid, cores) = (*region.grid(), region.eroded(radius));
    if grid.spacing[2] <= radius * 1.001 {
        return cores;
    }
    cores.intersection(&Region::union(grid, &[1, -1].map(|step| moved(&cores, [0, 0, step]))))
}

/// The middle of the opaque sheets that line the pleura. They may be thinner than other opacities.
fn rinds(opaque: &Region, lungs: &[Region; 2], hila: &Region, thinnest: f64) -> Region {
    let grid = *opaque.grid();
    let shallow = opaque.eroded(thinnest / 2.0).without(&opaque.eroded(thinnest)).without(hila);
    // Where a slice grazes the diaphragm, the blur is a wide sheet as well, but one slice high.
    let shallow =
        shallow.intersection(&moved(opaque, [0, 0, 1])).intersection(&moved(opaque, [0, 0, -1]));
    let aerated =
        Region::union(grid, lungs).without(opaque).intersection(&shallow.dilated(thinnest));
    let midline = midline(lungs);
    let mut sheets = shallow.without(&aerated.dilated(thinnest)).components(Within::Volume);
    sheets.retain(|sheet| {
        let central = (centre(sheet)[0] - midline).abs() < MEDIASTINUM;
        !central && 1000.0 * sheet.millilitres() >= RIND * thinnest.powi(3) / 2.0
    });
    Region::union(grid, &sheets)
}

/// Halfway between the lungs, or at the inner edge of a lone one.
fn midline([right, left]: &[Region; 2]) -> f64 {
    let spacing = right.grid().spacing[0];
    match (right.bounds(), left.bounds()) {
        (Some(only), None) => only.end[0] as f64 * spacing,
        (None, Some(only)) => only.start[0] as f64 * spacing,
        _ => (centre(right)[0] + centre(left)[0]) / 2.0,
    }
}

/// A ball on the inner side of each lung, level with its centre.
fn hila(lungs: &[Region; 2]) -> Region {
    let grid = *lungs[0].grid();
    let mut spans = Vec::new();
    for (lung, inward) in lungs.iter().zip([1.0, -1.0]) {
        let Some(bounds) = lung.bounds() else { continue };
        let [x, y, z] = centre(lung);
        let x = x + inward * bounds.size()[0] as f64 * grid.spacing[0] / 4.0;
        for span in lung.spans() {
            let [back, up] =
                [f64::from(span.y) * grid.spacing[1] - y, f64::from(span.z) * grid.spacing[2] - z];
            let half = (HILUM * HILUM - back * back - up * up).max(0.0).sqrt();
            let [start, end] = [x - half, x + half].map(|mm| (mm / grid.spacing[0]).ceil() as u32);
            spans.push(Span { start, end: end.min(grid.size[0] as u32), ..*span });
        }
    }
    Region::from_spans(grid, spans)
}

/// The HU from which lung is opaque. It follows the depth of the breath.
fn threshold(hu: &Volume<i16>, lungs: &Region) -> i16 {
    let values = lungs.spans().iter().flat_map(|span| &hu.values()[span.offsets(hu.grid())]);
    let healthy = quantile(values.step_by(7).map(|&value| value.into()).collect(), 0.25);
    (healthy + HAZE).clamp(THRESHOLDS.0, THRESHOLDS.1) as i16
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anatomy::lungs;
    use crate::anatomy::testing::{chest, dice, edit, hu, ill, thickened};
    use crate::phantom::Disease;

    #[test]
    fn finds_the_opacities_of_pneumonia() {
        let mut dices = Vec::new();
        for chest in (0..12).map(|index| ill(Disease::Pneumonia, index)) {
            let found = lesions(&chest.scan, &lungs(&chest.scan).unwrap());
            assert!(!found[0].overlaps(&found[1]));
            let truth = Region::of(&chest.lesions, |label| label > 0);
            let dice = dice(&Region::union(*truth.grid(), &found), &truth);
            dices.push(dice);
        }
        println!("lesions: Dice {dices:.2?}");
        assert!(dices.iter().sum::<f64>() / 12.0 > 0.85, "{dices:?}");
        assert!(dices.iter().all(|&dice| dice > 0.5), "{dices:?}");
    }

    #[test]
    fn a_lone_lung_has_its_midline_where_two_have_theirs() {
        let chest = chest(2.5, 0);
        let [right, left] = [1, 2].map(|side| Region::of(&chest.lungs, |label| label == side));
        let (both, none) = (midline(&[right.clone(), left.clone()]), Region::empty(*left.grid()));
        for lone in [[right, none.clone()], [none, left]] {
            assert!((midline(&lone) - both).abs() < MEDIASTINUM);
        }
    }

    #[test]
    fn vessels_and_emphysema_are_no_lesions() {
        for chest in (0..8).map(|index| chest(2.5, index)) {
            let found = lesions(&chest.scan, &lungs(&chest.scan).unwrap());
            let millilitres = found.map(|part| part.millilitres());
            assert!(millilitres.iter().sum::<f64>() < 3.0, "{millilitres:?}");
        }
    }

    #[test]
    fn thick_slices_keep_a_narrow_opacity_and_make_none_of_the_diaphragm() {
        let chest = chest(1.0, 0);
        let rod = |[x, y, z]: [f64; 3]| (x + 90.0).hypot(y - 25.0) < 4.5 && z.abs() < 25.0;
        let ill = edit(hu(&chest), |place, value| if rod(place) { -500 } else { value });
        let scan = Scan::I16(thickened(&ill, 6));
        let found = Region::union(*scan.grid(), &lesions(&scan, &lungs(&scan).unwrap()));
        let truth = thickened(&edit(hu(&chest), |place, _| 100 * i16::from(rod(place))), 6);
        let truth = Region::of(&truth, |percent| percent > 50);
        let kept = found.intersection(&truth).millilitres() / truth.millilitres();
        let extra = found.without(&truth).millilitres();
        assert!(kept > 0.8 && extra < 5.0, "{kept} kept, and {extra} mL more");
    }

    #[test]
    fn density_tells_ground_glass_from_consolidation() {
        let chest = chest(2.5, 0);
        let ball = |[x, y, z]: [f64; 3]| (x.abs() - 75.0).hypot(y - 15.0).hypot(z - 20.0) < 18.0;
        let scan =
            Scan::I16(edit(hu(&chest), |place, value| match (ball(place), place[0] < 0.0) {
                (true, true) => value.max(-550),
                (true, false) => 20,
                (false, _) => value,
            }));
        let found = lesions(&scan, &lungs(&chest.scan).unwrap());
        for (part, right) in found.iter().zip([true, false]) {
            let truth = edit(hu(&chest), |place, _| ball(place) && (place[0] < 0.0) == right);
            assert!(dice(part, &Region::of(&truth, |inside| inside)) > 0.85);
        }
    }
}
