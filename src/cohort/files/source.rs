//! The content of a file, read a part at a time so that a large one is never held whole.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::MOST_BYTES;
use crate::panics::lock;

trait Store: Read + Seek + Send {}

impl<T: Read + Seek + Send> Store for T {}

/// Each copy reads on from a place of its own.
#[derive(Clone)]
pub struct Source {
    store: Arc<Mutex<dyn Store>>,
    place: u64,
    pub length: u64,
}

impl Source {
    /// A gzipped file is unpacked, and a pipe is drained.
    pub fn open(path: &Path) -> io::Result<Self> {
        let (metadata, file) = (fs::metadata(path)?, File::open(path)?);
        let source = match metadata.is_file() {
            true => Self::new(file, metadata.len())?,
            false => Self::in_memory(file)?,
        };
        match source.part(0, 2)?.as_slice() {
            b"\x1f\x8b" => Self::in_memory(flate2::read::MultiGzDecoder::new(source)),
            _ => Ok(source),
        }
    }

    fn new(store: impl Store + 'static, length: u64) -> io::Result<Self> {
        if length > MOST_BYTES {
            return Err(io::Error::other(format!(
                "it passes the limit of {} GiB",
                MOST_BYTES >> 30
            )));
        }
        Ok(Self { store: Arc::new(Mutex::new(store)), place: 0, length })
    }

    fn in_memory(content: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        let length = content.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
        Self::new(io::Cursor::new(bytes), length as u64)
    }

    pub fn from(&self, place: u64) -> BufReader<Self> {
        BufReader::new(Self { place, ..self.clone() })
    }

    /// Shorter where the file ends.
    pub fn part(&self, place: u64, length: u64) -> io::Result<Vec<u8>> {
        let length = length.min(self.length.saturating_sub(place));
        let (mut bytes, mut store) = (Vec::with_capacity(length as usize), lock(&self.store));
        store.seek(SeekFrom::Start(place))?;
        // Unlike `read_exact`, this needs no zeros written first.
        match (&mut *store).take(length).read_to_end(&mut bytes)? as u64 == length {
            true => Ok(bytes),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    pub fn whole(&self) -> Result<Vec<u8>, String> {
        self.part(0, self.length).map_err(|cause| cause.to_string())
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut store = lock(&self.store);
        store.seek(SeekFrom::Start(self.place))?;
        let room = self.length.saturating_sub(self.place).min(buffer.len() as u64);
        let length = store.read(&mut buffer[..room as usize])?;
        self.place += length as u64;
        Ok(length)
    }
}
