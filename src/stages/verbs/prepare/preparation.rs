//! All that is done to a scan before its filters, and measuring through it.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::VERSION;
use super::step::{Placed, Step};
use crate::features::{self, Failed, Features, Request};
use crate::image::perturb::Perturbation;
use crate::image::{Bounds, Grid, Orientation, Region, Rounding, Scan};
use crate::stages::Convention;

use crate::stages::imaging::regions::Pick;

/// No feature looks further beyond its region, in millimetres, than the sphere of an intensity peak.
const FEATURE_REACH: f64 = 6.5;

type Answer = Result<Vec<Features>, Failed<String>>;

#[derive(Clone, PartialEq)]
pub struct Preparation {
    pub(super) convention: Convention,
    pub(super) steps: Vec<Step>,
    blanks: Vec<Pick>,
    /// A scan in none of these orders, if there are any, is turned to the first.
    orders: Vec<Orientation>,
}

impl Preparation {
    /// What a convention does to every scan.
    pub fn of(convention: Convention) -> Self {
        let steps = match convention {
            Convention::Ibsi => vec![Step::Orient(Orientation::LPS), Step::AirForPadding],
            Convention::Pyradiomics => Vec::new(),
        };
        Self { convention, steps, blanks: Vec::new(), orders: Vec::new() }
    }

    /// A preparation that turns every scan to one order needs nothing more.
    pub fn conforming(self, orders: &[Orientation]) -> Self {
        let turns = self.steps.iter().any(|step| matches!(step, Step::Orient(_)));
        if turns { self } else { Self { orders: orders.into(), ..self } }
    }

    /// For a scan whose voxels are in the order `own`.
    pub fn for_order(mut self, own: Orientation) -> Self {
        if let Some(&order) = self.orders.first().filter(|_| !self.orders.contains(&own)) {
            self.steps.insert(0, Step::Orient(order));
        }
        self
    }

    pub(super) fn blank(&mut self, outside: Pick, value: i16) {
        self.steps.push(Step::Blank { number: self.blanks.len(), value });
        self.blanks.push(outside);
    }

    /// The scan is perturbed as soon as it stands upright and has lost its padding.
    pub fn perturbed(&self, perturbation: Perturbation) -> Self {
        let is_early = |step: &&Step| matches!(step, Step::Orient(_) | Step::AirForPadding);
        let mut perturbed = self.clone();
        perturbed
            .steps
            .insert(self.steps.iter().take_while(is_early).count(), Step::Perturb(perturbation));
        perturbed
    }

    /// The regions outside which the scan is blanked. A task's key must hold their content.
    pub fn blanks(&self) -> &[Pick] {
        &self.blanks
    }

    /// For the keys of the tasks that carry it out.
    pub fn versioned(&self) -> Option<(&'static str, u32)> {
        (!self.steps.is_empty()).then_some(("prepare", VERSION))
    }

    pub fn parameters(&self) -> Value {
        let blanks: Vec<_> = self.blanks.iter().map(|pick| pick.selector).collect();
        let mut parameters = json!({"steps": self.steps, "blanks": blanks});
        if !self.orders.is_empty() {
            parameters["voxel_order"] = json!(self.orders);
        }
        parameters
    }

    /// PyRadiomics resamples into the file's own type. So it truncates nothing in a file of floats,
    /// and clamps a spline's overshoot to the range of a file's integers.
    pub fn for_file<E>(
        &self,
        integer_range: impl FnOnce() -> Result<Option<[f64; 2]>, E>,
    ) -> Result<Self, E> {
        let truncates = |step: &Step| {
            matches!(step, Step::Resample { rounding: Some(Rounding::TowardZero), .. })
        };
        let mut preparation = self.clone();
        if !self.steps.iter().any(truncates) {
            return Ok(preparation);
        }
        let range = integer_range()?;
        for (index, step) in
            preparation.steps.iter_mut().enumerate().filter(|(_, step)| truncates(step))
        {
            if let Step::Resample { rounding, stored, .. } = step {
                *rounding = rounding.filter(|_| range.is_some());
                *stored = range.filter(|_| self.steps[..index].iter().all(Step::keeps_type));
            }
        }
        Ok(preparation)
    }

    pub fn keeps_hounsfield_units(&self) -> bool {
        !self.steps.iter().any(|step| matches!(step, Step::Normalize(_)))
    }

    /// The most voxels that any step makes of one voxel of `grid`.
    pub fn growth(&self, grid: &Grid) -> f64 {
        let grids = self.steps.iter().scan(*grid, |grid, step| {
            *grid = step.place(*grid, None).ok()?.grid();
            Some(*grid)
        });
        grids.map(|new| grid.voxel_volume() / new.voxel_volume()).fold(1.0, f64::max)
    }

    /// The order of the voxels that are measured.
    pub fn orientation(&self, scan: &Scan) -> Orientation {
        let turn = |step: &Step| if let Step::Orient(to) = *step { Some(to) } else { None };
        self.steps.iter().rev().find_map(turn).unwrap_or_else(|| scan.grid().orientation())
    }

    /// [`features::extract`] of the prepared scan. The requests' regions, and `kept` with one
    /// region for each of the [`Self::blanks`], are on the grid of `scan`.
    pub fn extract(&self, scan: &Scan, kept: &[Region], requests: &[Request]) -> Vec<Answer> {
        if !self.steps.iter().any(Step::crops) {
            return self.together(scan, kept, requests);
        }
        // A crop changes what filters see, so each region has its own, as in PyRadiomics.
        let regions = distinct(requests);
        let mut found = vec![Vec::new(); requests.len()];
        for (place, &region) in regions.iter().enumerate() {
            let (alone, crop) = ([region], region.bounds());
            let asks = |index: &usize| position(requests[*index].regions, region).is_some();
            let asking: Vec<_> = (0..requests.len()).filter(asks).collect();
            let own = asking.iter().map(|&at| Request { regions: &alone, crop, ..requests[at] });
            let answers = self.together(scan, kept, &own.collect::<Vec<_>>());
            asking.into_iter().zip(answers).for_each(|(at, each)| found[at].push((place, each)));
        }
        let answer = |(request, found): (&Request, Vec<(usize, Answer)>)| {
            let of_region = |(place, &region): (usize, &&Region)| {
                let own = found.iter().find(|each| std::ptr::eq(regions[each.0], region));
                let answer = own.expect("every region was measured").1.clone();
                Ok(answer.map_err(|failed| Failed { region: Some(place), ..failed })?.remove(0))
            };
            request.regions.iter().enumerate().map(of_region).collect()
        };
        requests.iter().zip(found).map(answer).collect()
    }

    fn together(&self, scan: &Scan, kept: &[Region], requests: &[Request]) -> Vec<Answer> {
        let answers = self.try_together(scan, kept, requests);
        answers.unwrap_or_else(|cause| vec![Err(cause.into()); requests.len()])
    }

    fn try_together(
        &self,
        scan: &Scan,
        kept: &[Region],
        requests: &[Request],
    ) -> Result<Vec<Answer>, String> {
        let originals = distinct(requests);
        let mut regions: Vec<_> = originals.iter().map(|&region| Cow::Borrowed(region)).collect();
        let mut notes = vec![None; regions.len()];
        let (mut grid, mut steps) = (*scan.grid(), Vec::new());
        for step in &self.steps {
            let placed = step.place(grid, regions.first().and_then(|only| only.bounds()))?;
            for (region, note) in regions.iter_mut().zip(&mut notes) {
                let Some(moved) = placed.measured(region) else { continue };
                *note = placed.loss(region, &moved).or(note.take());
                *region = Cow::Owned(moved);
            }
            grid = placed.grid();
            steps.push(placed);
        }

        let place = |region| position(&originals, region).expect("it is one of them");
        let moved: Vec<Vec<&Region>> = requests
            .iter()
            .map(|request| request.regions.iter().map(|region| &*regions[place(region)]).collect())
            .collect();
        let mut crops: Vec<(Bounds, Option<Bounds>)> = Vec::new();
        let mut moved_crop = |old: Bounds| {
            if crops.iter().all(|known| known.0 != old) {
                crops.push((old, follow(&steps, Region::filling(*scan.grid(), old)).bounds()));
            }
            crops.iter().find(|known| known.0 == old)?.1
        };
        let stays =
            grid == *scan.grid() && !self.steps.iter().any(|it| matches!(it, Step::Perturb(_)));
        let prepared = requests.iter().zip(&moved).map(|(request, regions)| {
            let crop = match stays || !request.filter.depends_on_crop() {
                true => request.crop,
                false => request.crop.and_then(&mut moved_crop),
            };
            Request { regions, crop, ..*request }
        });
        let prepared: Vec<_> = prepared.collect();

        let scan = self.scan(&steps, scan, kept, window(&prepared, &grid))?;
        let answers = features::extract(&scan, &prepared).into_iter().zip(requests);
        let noted = answers.map(|(answer, request)| {
            let mut answer = answer
                .map_err(|Failed { region, cause }| Failed { region, cause: cause.to_string() })?;
            for (features, region) in answer.iter_mut().zip(request.regions) {
                features.notes.splice(..0, notes[place(region)].clone());
            }
            Ok(answer)
        });
        Ok(noted.collect())
    }

    /// Each step computes only the voxels that `window` needs of it, and none of them depends on that.
    fn scan<'a>(
        &self,
        steps: &[Placed],
        scan: &'a Scan,
        kept: &[Region],
        window: Bounds,
    ) -> Result<Cow<'a, Scan>, String> {
        let mut windows = vec![window; steps.len()];
        for index in (1..steps.len()).rev() {
            windows[index - 1] = steps[index].source(windows[index]);
        }
        let blanks = (0..steps.len()).filter(|&at| matches!(self.steps[at], Step::Blank { .. }));
        let kept: Vec<_> =
            blanks.zip(kept).map(|(at, kept)| follow(&steps[..at], kept.clone())).collect();
        let mut scan = Cow::Borrowed(scan);
        for (step, window) in steps.iter().zip(windows) {
            if let Some(changed) = step.scan(&scan, window, &kept)? {
                scan = Cow::Owned(changed);
            }
        }
        Ok(scan)
    }
}

/// Holds every voxel that the requests read.
fn window(requests: &[Request], grid: &Grid) -> Bounds {
    let beyond = grid.spacing.map(|spacing| (FEATURE_REACH / spacing) as usize + 1);
    let regions = distinct(requests);
    let crops = requests.iter().filter(|each| each.filter.depends_on_crop());
    let boxes = regions.iter().map(|region| region.bounds()).chain(crops.map(|each| each.crop));
    let Some(bounds) = boxes.flatten().reduce(Bounds::union) else {
        return Bounds { start: [0; 3], end: [1; 3] };
    };
    let bounds = bounds.grown(beyond, grid);
    requests
        .iter()
        .map(|each| bounds.grown(each.filter.reach(grid), grid))
        .fold(bounds, Bounds::union)
}

fn follow(steps: &[Placed], region: Region) -> Region {
    steps.iter().fold(region, |region, step| step.region(&region).unwrap_or(region))
}

fn distinct<'a>(requests: &[Request<'a>]) -> Vec<&'a Region> {
    let mut regions = Vec::new();
    for &region in requests.iter().flat_map(|request| request.regions) {
        if position(&regions, region).is_none() {
            regions.push(region);
        }
    }
    regions
}

fn position(regions: &[&Region], region: &Region) -> Option<usize> {
    regions.iter().position(|&known| std::ptr::eq(known, region))
}
