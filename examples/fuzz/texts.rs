//! Sheets and study files, read as far as a cohort.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pleura::cohort::{Cohort, ReadHeader, Rules, Sheet, Spec};
use pleura::formats::read_header;
use pleura::yaml::{Document, Entries, Fault, Located, Node};
use serde::Deserialize;

use crate::parsers::DATA;

pub const SHEET_WORDS: &str = "`,`;`\t`|`\n`\r`\r\n`\"`\"\"`\",\"`\"\n\"` `\u{a0}`\u{feff}`\u{200b}`id`ID`\
    NA`.`#N/A`#DIV/0!`TRUE`false`\"1,234\"`1.234`\"1.234,5\"`1.234.567`1 234`1'000`−1`-0`+.5`1e`\
    -inf`\"0,5\"`2021-02-30`e\u{301}`İ`\u{1f}`sep=;`patient`fvc`header.kvp`*";
pub const YAML_WORDS: &str = "`[`]`{`}`[]`{}`,`: `- `? `\n`\n  `\n- `\r`\t`\"`'`\"\\u00e9\"`#`|`>-`\
    &a `*a`*rule`&rule `<<`!!int `!!binary `!x `---`...`%YAML 1.2`~`null`yes`.inf`.nan`0x1f`007`$`$$`\
    $size`$rule`'*'`'?*_*'`<=1`≤`é`\u{feff}`\u{a0}`\u{85}`😀`phantom`{cases: 2}`header.kernel`total";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Study {
    cohort: Located<Spec>,
    designs: Entries<Node>,
    stages: Entries<Node>,
}

pub fn sheet(path: &Path) -> Result<(), String> {
    static STUDY: LazyLock<Study> =
        LazyLock::new(|| Document::read(&sound("clinic.yaml")).unwrap().parse().unwrap());
    let sheet = Sheet::read(path, "id")?;
    let columns = sheet.columns().iter().map(|it| sheet.levels(it).and(sheet.typed(it)).map(drop));
    let read = columns.fold(Ok(()), Result::and);
    load(&STUDY, path).map_err(|fault| fault.message).or(read)
}

pub fn study(path: &Path) -> Result<(), String> {
    let document = Document::read(path)?;
    let read = document.parse().and_then(|study: Study| {
        let stages = study.stages.0.iter().map(|(_, stage)| fill(stage, &study.designs));
        stages.fold(load(&study, &sound("clinic.csv")), Result::and)
    });
    read.map_err(|fault| document.explain(&fault))
}

fn fill(stage: &Node, designs: &Entries<Node>) -> Result<(), Fault> {
    let filled = stage.filled(&mut |name| {
        let axis = designs.0.iter().find(|(axis, _)| axis.value == name.value);
        axis.map(|(_, values)| values.clone()).ok_or_else(|| name.fault("no such axis"))
    })?;
    std::hint::black_box((filled.identity(), filled.to_json(), filled.parse::<Rules>().is_ok()));
    filled.parse::<Node>().map(drop)
}

/// Paths in the files are not followed: `sheet` gives the cases, and all have one header.
fn load(study: &Study, sheet: &Path) -> Result<(), Fault> {
    static HEADERS: LazyLock<ReadHeader> = LazyLock::new(|| {
        let header = read_header(&Path::new(DATA).join("inputs/series")).unwrap();
        Arc::new(move |_| Ok(header.clone()))
    });
    Cohort::load(&study.cohort, Path::new(""), Some(sheet), 1, &HEADERS).map(drop)
}

fn sound(name: &str) -> PathBuf {
    Path::new(DATA).join("sheets").join(name)
}
