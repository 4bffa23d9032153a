//! Prints the seconds that it takes to read a sheet and turn each column into numbers, and the sum
//! of those. `benches/sheets.py` runs it beside pandas and pyarrow.

use std::path::PathBuf;
use std::time::Instant;

use pleura::cohort::Sheet;
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), String> {
    // As in the program, where the calling thread works too.
    rayon::ThreadPoolBuilder::new()
        .use_current_thread()
        .build_global()
        .map_err(|it| it.to_string())?;
    for path in std::env::args().skip(1).filter(|word| word != "--bench").map(PathBuf::from) {
        let start = Instant::now();
        let sheet = Sheet::read(&path, "id")?;
        let columns = sheet.columns().par_iter().map(|column| sheet.numbers(column));
        let columns: Vec<_> = columns.collect::<Result<_, _>>()?;
        let seconds = start.elapsed().as_secs_f64();
        println!("{seconds} {}", columns.iter().flatten().sum::<f64>());
    }
    Ok(())
}
