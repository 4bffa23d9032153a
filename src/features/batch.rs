//! Runs the requests of one scan, with each filter and each region's layout computed once.

use std::borrow::Cow;
use std::cmp::Reverse;

use fearless_simd::Level;
use rayon::prelude::*;

use super::layout::Layout;
use super::measure::Sphere;
use super::resegment::Masks;
use super::subject::{self, Layouts};
use super::{Convention, Error, Failed, Family, Features, Request, Settings};
use crate::image::filter::{Filter, Workspace};
use crate::image::{Bounds, Region, Scan};

/// Images are computed side by side only while together they need about this many bytes. That suits
/// small regions, which offer little parallel work; a large one keeps the threads busy by itself.
const SIDE_BY_SIDE_BYTES: usize = 96 << 20;

type Answer = Result<Vec<Features>, Failed>;

pub(super) fn extract(simd: Level, scan: &Scan, requests: &[Request]) -> Vec<Answer> {
    let checks: Vec<_> = requests.iter().map(|request| check(scan, request)).collect();
    let valid = requests.iter().enumerate().filter(|&(index, _)| checks[index].is_ok());
    let valid: Vec<_> = valid.collect();
    let narrowed = resegment(simd, scan, &valid);

    let masks = narrowed.iter().flat_map(|each| &each.masks);
    let masks = masks.flat_map(|masks| masks.outline.iter().chain([&masks.kept]));
    let mut regions: Vec<&Region> = masks.collect();
    for &region in valid.iter().flat_map(|(_, request)| request.regions) {
        if !regions.iter().any(|&known| std::ptr::eq(known, region)) {
            regions.push(region);
        }
    }
    let border = valid.iter().map(|(_, request)| request.settings.reach()).max().unwrap_or(1);
    let layouts: Vec<_> =
        regions.into_par_iter().filter_map(|region| Layout::new(simd, region, border)).collect();

    let images = plan(scan, valid.into_iter(), &layouts);
    let largest = images.first().map_or(0, |image| image.bytes);
    let lanes = (SIDE_BY_SIDE_BYTES / largest.max(1)).clamp(1, rayon::current_num_threads());
    let lanes = (0..lanes).into_par_iter().flat_map_iter(|lane| {
        let mut workspace = Workspace::new(simd);
        let (layouts, narrowed) = (&layouts, &narrowed);
        images
            .iter()
            .skip(lane)
            .step_by(lanes)
            .flat_map(move |image| image.run(scan, layouts, narrowed, &mut workspace))
    });

    let mut answers: Vec<Answer> =
        checks.into_iter().map(|check| check.map(|()| Vec::new()).map_err(Failed::from)).collect();
    for (index, answer) in lanes.collect::<Vec<_>>() {
        answers[index] = answer;
    }
    answers
}

fn check(scan: &Scan, request: &Request) -> Result<(), Error> {
    request.settings.check()?;
    let placed = |region: &&Region| {
        let in_crop = |bounds| request.crop.is_some_and(|crop| crop.union(bounds) == crop);
        region.grid().size == scan.grid().size
            && (!request.filter.depends_on_crop() || region.bounds().is_none_or(in_crop))
    };
    request.regions.iter().all(placed).then_some(()).ok_or(Error::Misplaced)
}

/// A region, re-segmented as some settings say.
struct Narrowed<'a> {
    region: &'a Region,
    settings: &'a Settings,
    masks: Result<Masks, Error>,
}

impl Narrowed<'_> {
    fn serves(&self, region: &Region, settings: &Settings) -> bool {
        std::ptr::eq(self.region, region)
            && (self.settings.resegment, self.settings.convention)
                == (settings.resegment, settings.convention)
    }
}

fn resegment<'a>(
    simd: Level,
    scan: &Scan,
    requests: &[(usize, &Request<'a>)],
) -> Vec<Narrowed<'a>> {
    let mut narrowed: Vec<Narrowed> = Vec::new();
    for &(_, &Request { settings, regions, .. }) in requests {
        for &region in regions.iter().filter(|_| settings.resegment.limits().next().is_some()) {
            if !narrowed.iter().any(|known| known.serves(region, settings)) {
                let masks = settings.resegment.apply(simd, scan, region, settings.convention);
                narrowed.push(Narrowed { region, settings, masks });
            }
        }
    }
    narrowed
}

/// Whether a request needs a filter's values beyond its regions.
fn looks_around(request: &Request) -> bool {
    request.filter != Filter::Original && request.settings.families.contains(&Family::Loc)
}

/// An empty region has no layout.
fn find<'a>(layouts: &'a [Layout<'a>], region: &Region) -> Option<&'a Layout<'a>> {
    layouts.iter().find(|layout| std::ptr::eq(layout.region, region))
}

/// One run of a filter, and the requests that it serves.
struct Image<'a> {
    filter: Filter,
    crop: Bounds,
    /// Holds every region of the requests.
    cover: Cow<'a, Region>,
    requests: Vec<(usize, &'a Request<'a>)>,
    bytes: usize,
}

/// The largest image comes first, so that a workspace is allocated once.
fn plan<'a>(
    scan: &Scan,
    requests: impl Iterator<Item = (usize, &'a Request<'a>)>,
    layouts: &'a [Layout<'a>],
) -> Vec<Image<'a>> {
    let whole = Bounds::of(scan.grid());
    let mut groups: Vec<((Filter, Bounds), Vec<_>)> = Vec::new();
    for (index, request) in requests {
        let crop = request.crop.filter(|_| request.filter.depends_on_crop());
        // With or without peaks, so that asking for them changes no other value.
        let reach = request.settings.convention == Convention::Ibsi;
        let margin = |spacing: f64| usize::from(reach) * ((Sphere::RADIUS / spacing) as usize + 1);
        let crop = crop.map(|crop| crop.grown(scan.grid().spacing.map(margin), scan.grid()));
        let key = (request.filter, crop.unwrap_or(whole));
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push((index, request)),
            None => groups.push((key, vec![(index, request)])),
        }
    }
    let images = groups.into_par_iter().map(|((filter, crop), requests)| {
        let asked = |layout: &&Layout| {
            let mut regions = requests.iter().flat_map(|(_, request)| request.regions);
            regions.any(|&region| std::ptr::eq(region, layout.region))
        };
        let parts: Vec<_> = layouts.iter().filter(asked).collect();
        let mut cover = match parts[..] {
            [only] => Cow::Borrowed(only.region),
            _ => Cow::Owned(Region::union(*scan.grid(), parts.iter().map(|part| part.region))),
        };
        if requests.iter().any(|(_, request)| looks_around(request)) {
            cover = Cow::Owned(cover.dilated(Sphere::RADIUS));
        }
        let texture = parts.iter().map(|part| part.working_bytes()).max().unwrap_or(0);
        let bytes = filter.working_bytes(&cover, crop) + texture;
        Image { filter, crop, cover, requests, bytes }
    });
    let mut images: Vec<_> = images.collect();
    images.sort_by_key(|image| Reverse(image.bytes));
    images
}

impl Image<'_> {
    fn run(
        &self,
        scan: &Scan,
        layouts: &[Layout],
        narrowed: &[Narrowed],
        workspace: &mut Workspace,
    ) -> Vec<(usize, Answer)> {
        let response = self.filter.apply(scan, &self.cover, self.crop, workspace);
        let original = self.filter == Filter::Original;
        let features = |settings: &Settings, region: &Region| {
            let Some(whole) = find(layouts, region) else {
                return Ok(subject::of_empty_region(settings));
            };
            let image = match &response {
                Ok(response) => subject::Image {
                    response: *response,
                    cover: (!original).then_some(&*self.cover),
                    original,
                },
                Err(unfit) => return Ok(subject::missing(settings, unfit)),
            };
            let (mut kept, mut outline) = (region, region);
            if let Some(narrowed) = narrowed.iter().find(|each| each.serves(region, settings)) {
                let masks = narrowed.masks.as_ref().map_err(Error::clone)?;
                (kept, outline) = (&masks.kept, masks.outline.as_ref().unwrap_or(region));
            }
            let [kept, outline] = [kept, outline].map(|region| find(layouts, region));
            subject::measure(settings, image, Layouts { whole, outline, kept })
        };
        let answer = |request: &Request| {
            let each = |(place, region): (usize, &&Region)| {
                features(request.settings, region)
                    .map_err(|cause| Failed { region: Some(place), cause })
            };
            request.regions.iter().enumerate().map(each).collect()
        };
        self.requests.iter().map(|&(index, request)| (index, answer(request))).collect()
    }
}
