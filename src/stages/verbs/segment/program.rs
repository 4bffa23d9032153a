//! Another program as a way to segment.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::tool::Tool;
use crate::formats;
use crate::image::Scan;
use crate::panics::lock;
use crate::stages::imaging::labels::{Expect, Labels};
use crate::stages::imaging::regions::Made;
use crate::with_volume;

const IMAGE: &str = "{image}";
const MASK: &str = "{mask}";
const FOLDER: &str = "{folder}";

/// A program that reads a scan and writes a mask. It runs only with `--allow-programs`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// The program and its arguments. `{image}` stands for the scan as NIfTI, `{mask}` for the
    /// file to write, and `{folder}` for an empty folder.
    run: Arguments,
    /// The mask's path inside `{folder}`, for a program that names its output itself.
    output: Option<PathBuf>,
    /// Any text. Change it when the program is updated, so that its masks are made again.
    version: Option<String>,
    /// Files and folders that the program reads, such as weights. Their content enters the key.
    #[serde(default)]
    files: Vec<PathBuf>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
struct Arguments(Vec<String>);

impl TryFrom<Vec<String>> for Arguments {
    type Error = String;

    fn try_from(words: Vec<String>) -> Result<Self, String> {
        let has = |mark: &str| words.iter().skip(1).any(|word| word.contains(mark));
        if has(IMAGE) && (has(MASK) || has(FOLDER)) {
            return Ok(Self(words));
        }
        Err(format!(
            "list the program and each argument, with the scan and the mask among them, such as \
             `[tool, -i, \"{IMAGE}\", -o, \"{MASK}\"]`"
        ))
    }
}

impl Tool for Program {
    fn parameters(&self) -> serde_json::Value {
        json!({"run": self.run.0, "output": self.output, "version": self.version})
    }

    /// An argument that names a file, such as a script, counts without being listed.
    fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let named = self.run.0.iter().map(|word| folder.join(word)).filter(|path| path.is_file());
        named.chain(self.files.iter().map(|file| folder.join(file))).collect()
    }

    fn command(&self) -> Option<&[String]> {
        Some(&self.run.0)
    }

    fn run(&self, scan: &Scan, labels: &Labels, folder: &Path) -> Result<Made, String> {
        let name = &self.run.0[0];
        let no_room = |cause| format!("cannot write a temporary file for `{name}`: {cause}");
        let scratch = tempfile::Builder::new().prefix("pleura-").tempdir().map_err(no_room)?;
        let root = std::path::absolute(scratch.path()).map_err(no_room)?;
        let (image, outputs) = (root.join("scan.nii.gz"), root.join("output"));
        let mask = outputs.join(self.output.as_deref().unwrap_or("mask.nii.gz".as_ref()));
        let bytes = with_volume!(scan, volume => formats::encode_nifti(volume, true));
        fs::write(&image, bytes).and_then(|()| fs::create_dir(&outputs)).map_err(no_room)?;
        let log = tempfile::tempfile().map_err(no_room)?;

        let status = self.call([(IMAGE, &image), (MASK, &mask), (FOLDER, &outputs)], folder, &log);
        let status = status.map_err(|cause| format!("cannot start `{name}`: {cause}"))?;
        if !status.success() {
            return Err(format!("`{name}` failed ({status}){}", last_words(log)));
        }
        if !mask.is_file() {
            let wanted = match &self.output {
                Some(output) => format!("no `{}` in `{FOLDER}`", output.display()),
                None => {
                    format!("no file `{MASK}`; if it names its mask itself, give that as `output`")
                }
            };
            return Err(format!("`{name}` wrote {wanted}{}", last_words(log)));
        }
        let mask = formats::MaskFile::read(&mask).map_err(|cause| cause.to_string());
        let made = mask.and_then(|mask| labels.read(&mask, &(*scan.grid()).into(), Expect::Any));
        made.map_err(|cause| format!("the mask from `{name}`: {cause}"))
    }
}

impl Program {
    fn call(
        &self,
        paths: [(&str, &PathBuf); 3],
        folder: &Path,
        log: &File,
    ) -> io::Result<std::process::ExitStatus> {
        // Such programs tend to take all cores or the whole graphics card.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let folder = std::path::absolute(folder.join("."))?;
        let (name, arguments) = (Path::new(&self.run.0[0]), &self.run.0[1..]);
        let is_path = name.components().count() > 1;
        let filled = |word: &String| -> OsString {
            let fill = |word: String, (mark, path): &(&str, &PathBuf)| {
                word.replace(mark, &path.to_string_lossy())
            };
            paths.iter().fold(word.clone(), fill).into()
        };
        let _turn = lock(&ONE_AT_A_TIME);
        Command::new(if is_path { folder.join(name) } else { name.to_owned() })
            .args(arguments.iter().map(filled))
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .status()
    }
}

/// Shows the user exactly what `who` would start.
pub fn refusal_of_program(who: &str, command: &[String]) -> String {
    format!(
        "{who} would start the program {command:?}\nhint: if you trust that, add `--allow-programs`"
    )
}

/// The end of what a program printed, which is where it says what went wrong.
fn last_words(mut log: File) -> String {
    const LINES: usize = 8;
    let mut bytes = Vec::new();
    let _ = log.seek(SeekFrom::End(-4096)).or_else(|_| log.seek(SeekFrom::Start(0)));
    let _ = log.read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let lines = Vec::from_iter(text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()));
    let shown = |line: &&str| format!("\n  | {}", line.replace(char::is_control, " "));
    lines[lines.len().saturating_sub(LINES)..].iter().map(shown).collect()
}
