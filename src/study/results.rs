//! What a run puts in the folder of results: a Parquet file for each table, the pictures, and the
//! facts of `run.json`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::folder::TEST_USE;
use super::{Published, ResultFile, ResultsError, ResultsFolder, Run};
use crate::engine::StageId;
use crate::spelling::file_stem;
use crate::stages::Picture;
use crate::store::{Digest, Store, parquet};

/// Holds `STAGE/ID.png`.
pub const PICTURES: &str = "pictures";

impl Run<'_> {
    /// Makes the tables, the pictures and `more` the one current set of files in `folder`.
    /// Gives the earlier results that were edited, and so were kept.
    pub fn write_results(
        &self,
        folder: &ResultsFolder,
        more: Vec<ResultFile>,
    ) -> Result<Vec<std::path::PathBuf>, ResultsError> {
        let store = Store::open(&self.study.cache);
        let filled = self.results.iter().filter(|result| result.object.table.rows() > 0);
        let tables = filled.map(|result| self.table_file(result));
        let files = Vec::from_iter(tables.chain(self.picture_files(&store)).chain(more));
        folder.replace(&files, &self.facts())?;
        Ok(folder.left_behind(&files))
    }

    /// For a run of some cases, which has no results but these.
    pub fn write_pictures(&self, folder: &ResultsFolder) -> Result<(), ResultsError> {
        folder.add(&Vec::from_iter(self.picture_files(&Store::open(&self.study.cache))))
    }

    /// The PNG of a case, unless the cache has lost it.
    pub fn picture(&self, stage: StageId, case: &str) -> Option<Vec<u8>> {
        let picture = self.pictures.iter().find(|it| it.stage == stage && *it.case == *case)?;
        Picture::png(&Store::open(&self.study.cache).get(picture.object)?.table)
    }

    /// `STAGE.TABLE`.
    pub fn name_of(&self, Published { stage, name, .. }: &Published) -> String {
        format!("{}.{name}", self.study.stages[stage.0].name)
    }

    /// Encodes afresh, since the cached bytes may have damage that only another reader would mind.
    fn table_file<'a>(&self, result: &'a Published) -> ResultFile<'a> {
        let (table, synthetic) = (&result.object.table, self.study.cohort.is_synthetic());
        let content =
            Digest::of("result").hash(result.object.hash).number(synthetic.into()).finish();
        ResultFile::lazy(self.name_of(result) + ".parquet", content, move || match synthetic {
            true => Some(parquet::encode(&table.clone().with_attribute("synthetic", true))),
            false => Some(parquet::encode(table)),
        })
    }

    fn picture_files<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = ResultFile<'a>> {
        self.pictures.iter().map(move |Picture { stage, case, object }| {
            let (name, title) = (&self.study.stages[stage.0].name, self.study.title(*stage));
            let stage = if title == *name { title } else { file_stem(&title) };
            let path = format!("{PICTURES}/{stage}/{}.png", file_stem(case));
            ResultFile::lazy(path, *object, move || Picture::png(&store.get(*object)?.table))
        })
    }

    fn facts(&self) -> Value {
        let notes = self
            .results
            .iter()
            .map(|it| (self.name_of(it), Vec::from_iter(it.object.table.notes())));
        let notes = BTreeMap::from_iter(notes.filter(|(_, notes)| !notes.is_empty()));
        let whole = self.results.iter().filter(|result| result.is_whole).count();
        let stages = self.study.written().into_iter().map(|ids| {
            let stage = &self.study.stages[ids[0].0];
            json!({"name": stage.name, "verb": stage.verb, "version": stage.version})
        });
        let sheet = self.study.cohort.sheet.name().rsplit(['/', '\\']).next().unwrap_or_default();
        json!({
            "pleura": env!("CARGO_PKG_VERSION"),
            "study": self.study.name,
            "synthetic": self.study.cohort.is_synthetic(),
            "seed": self.study.seed,
            "definition": self.study.definition,
            "cohort": sheet.replace('`', ""),
            "cases": self.study.cohort.sheet.ids().len(),
            "complete": self.is_complete() && whole == self.study.result_names().count(),
            "stages": stages.collect::<Vec<_>>(),
            "failures": self.problems_to_share(),
            "notes": notes,
            TEST_USE: self.test_use[1],
        })
    }
}
