//! Users, signals and permissions. Slurm runs only on Unix, so elsewhere these need only compile.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// While this lives, the first Ctrl-C is only noted. A second one ends the process.
pub struct Interrupts;

impl Interrupts {
    pub fn catch() -> Self {
        on_interrupt(true);
        Self
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        on_interrupt(false);
    }
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

#[cfg(unix)]
fn on_interrupt(note: bool) {
    extern "C" fn noted(_: libc::c_int) {
        INTERRUPTED.store(true, Ordering::Relaxed);
        on_interrupt(false);
    }
    let handler = if note { noted as *const () as libc::sighandler_t } else { libc::SIG_DFL };
    // SAFETY: the handler only stores to an atomic and calls `signal`, and both are allowed there.
    unsafe { libc::signal(libc::SIGINT, handler) };
}

#[cfg(not(unix))]
fn on_interrupt(_: bool) {}

#[cfg(unix)]
pub fn user() -> u32 {
    // SAFETY: `getuid` only returns a number.
    unsafe { libc::getuid() }
}

#[cfg(not(unix))]
pub fn user() -> u32 {
    0
}

/// Keeps the terminal's Ctrl-C from a command, so that no submission is left half made.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn shield(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Makes a folder that only its owner can enter, in parents that follow the umask.
pub fn make_private_folder(path: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(path.with_file_name(""))?;
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
