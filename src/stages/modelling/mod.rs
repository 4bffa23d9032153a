//! What the verbs that fit and judge models share.

pub mod evaluation;
pub mod fitting;
pub mod resample;
pub mod scorer;
