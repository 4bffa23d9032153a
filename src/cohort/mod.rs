//! The cases of a study: a sheet with one row each, real or synthetic, and where their scans are.

mod cells;
mod column;
mod decimal;
mod derive;
mod files;
mod headers;
mod names;
mod patients;
mod row;
mod rules;
mod sheet;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

pub use cells::{is_missing, key, label};
pub use column::SheetColumn;
pub use derive::{Derivations, Step};
pub use headers::{is_field, slice_thickness};
pub use names::Names;
pub use rules::Rules;
pub use sheet::Sheet;

use crate::formats::Header;
use crate::phantom::{self, Subject};
use crate::table::ID;
use crate::yaml::{Fault, Located};

/// The column that holds each case's scan.
pub const IMAGE: &str = "image";

/// The `cohort` of a study file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Cohort")]
pub struct Spec {
    /// A CSV, Excel or Parquet file with one row a case. `book.xlsx#name` is one worksheet.
    sheet: Option<Located<PathBuf>>,
    /// Synthetic chests, in place of a sheet.
    phantom: Option<Located<phantom::Spec>>,
    /// The column that names each case, if it is not `id`.
    id: Option<String>,
    /// The column that says whose scan a case is, so that no patient spans partitions or folds.
    /// Without this key, a column with a name such as `patient` or `subject_id` does.
    patient: Option<Located<String>>,
    /// Rules that a case must pass to be in the study.
    include: Located<Rules>,
    /// New columns, each worked out from others.
    derive: Derivations,
    /// What stages over the whole cohort do when a case fails.
    failed_cases: FailedCases,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailedCases {
    /// Wait until every case is mended, rather than fit on fewer.
    #[default]
    Wait,
    /// Go on without them.
    Exclude,
}

pub struct Cohort {
    pub sheet: Sheet,
    pub failed_cases: FailedCases,
    /// The name of the column of ids in the study's own files.
    pub id_column: String,
    origin: Origin,
    patients: Vec<Arc<str>>,
    left_out: Vec<(Arc<str>, String)>,
    derived: Vec<Step>,
}

enum Origin {
    /// Paths in the sheet start from this folder.
    Folder(PathBuf),
    Phantoms(Vec<Subject>),
}

/// Where a scan or a mask of one case comes from.
pub enum Source<'a> {
    File(PathBuf),
    Phantom(&'a Subject, Drawing),
}

/// Gives the header of the scan at a path, or says why not.
pub type ReadHeader = Arc<dyn Fn(&Path) -> Result<Header, String> + Send + Sync>;

/// A part of a synthetic chest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drawing {
    Scan,
    Lungs,
    Lobes,
    Airways,
    Lesions,
}

const DRAWINGS: [(&str, Drawing); 5] = [
    (IMAGE, Drawing::Scan),
    ("true_lungs", Drawing::Lungs),
    ("true_lobes", Drawing::Lobes),
    ("true_airways", Drawing::Airways),
    ("true_lesions", Drawing::Lesions),
];

impl Cohort {
    /// `folder` holds the study file. `replacement` is a sheet that stands in for the study's cases.
    pub fn load(
        spec: &Located<Spec>,
        folder: &Path,
        replacement: Option<&Path>,
        seed: u64,
        read_header: &ReadHeader,
    ) -> Result<Self, Fault> {
        let id_column = spec.id.as_deref().unwrap_or(ID);
        let from_file = |path: &Path| {
            let sheet = Sheet::read(path, id_column).map_err(Fault::new)?;
            Ok::<_, Fault>((sheet, Origin::Folder(files::locate(path).0.with_file_name(""))))
        };
        let (sheet, origin) = match (replacement, &spec.sheet, &spec.phantom) {
            (_, Some(_), Some(phantom)) => {
                return Err(phantom.fault("give `sheet` or `phantom`, not both"));
            }
            (Some(path), ..) => from_file(path)?,
            (_, Some(path), _) => {
                from_file(&folder.join(&path.value)).map_err(|fault| fault.within(path.place))?
            }
            (_, _, Some(phantom)) => phantoms(phantom, seed),
            _ => return Err(spec.fault("the cohort needs a `sheet` or a `phantom`")),
        };
        let (failed_cases, id_column) = (spec.failed_cases, id_column.to_owned());
        let mut cohort = Self { failed_cases, id_column, ..Self::new(sheet, origin, read_header) };
        // Cases that the first rules remove need neither a scan nor values that can be mapped.
        let [first, rest] = spec.include.split_for(&cohort.sheet);
        cohort.include(&first).map_err(|fault| fault.within(spec.include.place))?;
        cohort.derived = spec.derive.steps(&mut Names::of(&cohort.sheet, &cohort.sheet))?;
        for step in &cohort.derived {
            step.apply(&mut cohort.sheet)?;
        }
        cohort.include(&rest).map_err(|fault| fault.within(spec.include.place))?;
        cohort.left_out.sort();
        cohort.patients = patients::of(&cohort.sheet, spec.patient.as_ref())?;
        Ok(cohort)
    }

    /// Every row of a sheet, each a patient of its own. Its paths start from `folder`.
    pub fn of_sheet(sheet: Sheet, folder: PathBuf, read_header: &ReadHeader) -> Self {
        Self::new(sheet, Origin::Folder(folder), read_header)
    }

    fn new(sheet: Sheet, origin: Origin, read_header: &ReadHeader) -> Self {
        let mut cohort = Self {
            failed_cases: FailedCases::default(),
            id_column: sheet.id_name().to_owned(),
            patients: sheet.ids().to_vec(),
            left_out: Vec::new(),
            derived: Vec::new(),
            sheet,
            origin,
        };
        cohort.sheet.headers = cohort.headers(read_header);
        cohort
    }

    fn include(&mut self, rules: &Rules) -> Result<(), Fault> {
        let reasons = rules.reasons(&self.sheet)?;
        let rows: Vec<_> = (0..reasons.len()).filter(|&row| reasons[row].is_none()).collect();
        let left_out = self.sheet.ids().iter().zip(reasons);
        self.left_out.extend(left_out.filter_map(|(id, why)| Some((id.clone(), why?))));
        if let ([], Some((id, why))) = (&rows[..], self.left_out.last()) {
            let fault = Fault::new("no case passes these rules");
            return Err(fault.hint(format!("`{id}`, for one, leaves because {why}")));
        }
        self.sheet.keep(&rows);
        if let Origin::Phantoms(subjects) = &mut self.origin {
            *subjects = rows.iter().map(|&row| subjects[row].clone()).collect();
        }
        Ok(())
    }

    fn headers(&self, read: &ReadHeader) -> Option<headers::Headers> {
        let image = self.images()?;
        let rows = (0..self.sheet.ids().len()).map(|row| -> headers::Read {
            let known = match self.source(row, image) {
                Ok(Source::File(path)) => {
                    let read = read.clone();
                    return Box::new(move || read(&path).map(Box::new));
                }
                Ok(Source::Phantom(subject, _)) => Ok(phantom_header(subject).into()),
                Err(cause) => Err(cause),
            };
            Box::new(|| known)
        });
        Some(headers::Headers::new(rows))
    }

    /// The column of scans, if there is one.
    pub fn images(&self) -> Option<&SheetColumn> {
        self.sheet.all_called(IMAGE).next()
    }

    /// The header of the scan in `row`, if the sheet has scans. It is read once.
    pub fn header(&self, row: usize) -> Option<Result<&Header, &str>> {
        Some(self.sheet.headers.as_ref()?.of(row))
    }

    /// Whether the study names a field of the headers.
    pub fn names_headers(&self) -> bool {
        self.sheet.headers.as_ref().is_some_and(headers::Headers::are_named)
    }

    /// Why the case in `row` must fail: the study names a field of its header, which cannot be read.
    pub fn header_fault(&self, row: usize) -> Option<&str> {
        self.sheet.headers.as_ref()?.fault(row)
    }

    /// Whose scan the case in `row` is. Without a column of patients, that is the case's id.
    pub fn patient(&self, row: usize) -> &str {
        &self.patients[row]
    }

    /// The cases that `include` removed from the sheet, each with the reason.
    pub fn left_out(&self) -> &[(Arc<str>, String)] {
        &self.left_out
    }

    /// How the sheet's derived columns were made.
    pub fn derived(&self) -> &[Step] {
        &self.derived
    }

    pub fn is_synthetic(&self) -> bool {
        matches!(self.origin, Origin::Phantoms(_))
    }

    /// The scan or mask that a column names for the case in `row`.
    pub fn source(&self, row: usize, column: &SheetColumn) -> Result<Source<'_>, String> {
        let (name, cell) = (&column.name, column.cell(row));
        match &self.origin {
            Origin::Phantoms(subjects) => match DRAWINGS.iter().find(|(known, _)| known == name) {
                Some(&(_, drawing)) => Ok(Source::Phantom(&subjects[row], drawing)),
                None => Err(format!("the phantoms' column `{name}` holds no volume")),
            },
            Origin::Folder(_) if cell.is_empty() => {
                Err(format!("{} names no file in column `{name}`", self.sheet.place(row)))
            }
            // Sheets travel between Windows and other systems, and `/` works on all of them.
            Origin::Folder(folder) => Ok(Source::File(folder.join(cell.replace('\\', "/")))),
        }
    }
}

fn phantom_header(subject: &Subject) -> Header {
    let scanner = subject.scanner();
    Header {
        kernel: Some(format!("synthetic {:?}", scanner.site)),
        manufacturer: Some("synthetic".to_owned()),
        model: Some(format!("site {:?}", scanner.site)),
        kvp: Some(120.0),
        contrast: Some(false),
        ..scanner.grid().into()
    }
}

fn phantoms(spec: &phantom::Spec, seed: u64) -> (Sheet, Origin) {
    let subjects: Vec<_> = (0..spec.cases.get()).map(|index| spec.subject(seed, index)).collect();
    let ids = (1..=subjects.len()).map(|number| format!("synthetic-{number:06}").into());
    let mut sheet = Sheet::of_ids("the synthetic cohort", ID, ids.collect());
    for (name, _) in DRAWINGS {
        sheet.add(SheetColumn::new(name, subjects.iter().map(|_| "synthetic")));
    }
    let rows: Vec<_> = subjects.iter().map(Subject::columns).collect();
    for (index, (name, _)) in rows[0].iter().enumerate() {
        let mut column = SheetColumn::new(name, rows.iter().map(|row| &row[index].1));
        // The stage is a range of FEV1 and the index a sum of points, so neither may be predicted
        // from what it is made of.
        let parts: &[&str] = match *name {
            "gold" => &["fev1"],
            "gap" => &["sex", "age", "fvc", "dlco"],
            _ => &[],
        };
        column.origins.extend(parts.iter().map(|&part| part.to_owned()));
        sheet.add(column);
    }
    (sheet, Origin::Phantoms(subjects))
}
