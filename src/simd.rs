//! The vector instructions that kernels run on.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The processor's best, unless `PLEURA_VECTORS` is `avx2` or `portable`. No result depends on it.
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> =
        LazyLock::new(|| match std::env::var("PLEURA_VECTORS").as_deref() {
            Ok("portable") => Level::baseline(),
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
            _ => Level::new(),
        });
    *LEVEL
}
