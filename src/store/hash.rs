//! How values become hash input. Everything of varying length carries its length, so that no two
//! different values give the same bytes.

use rayon::prelude::*;

use crate::table::{Column, Table};

pub type Hash = blake3::Hash;

pub struct Digest(blake3::Hasher);

impl Digest {
    /// `domain` keeps hashes of different kinds of thing apart.
    pub fn of(domain: &str) -> Self {
        let mut digest = Self(blake3::Hasher::new());
        digest.text(domain);
        digest
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as u64).0.update(bytes);
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.0.update(&number.to_le_bytes());
        self
    }

    pub fn hash(&mut self, hash: Hash) -> &mut Self {
        self.0.update(hash.as_bytes());
        self
    }

    pub fn hashes(&mut self, hashes: &[Hash]) -> &mut Self {
        hashes.iter().fold(self.number(hashes.len() as u64), |digest, &hash| digest.hash(hash))
    }

    pub fn finish(&self) -> Hash {
        self.0.finalize()
    }

    /// The first 64 bits of the hash.
    pub fn seed(&self) -> u64 {
        let mut bytes = [0; 8];
        self.0.finalize_xof().fill(&mut bytes);
        u64::from_le_bytes(bytes)
    }
}

/// The hash of a table's names and values, which unlike its Parquet bytes no library can change.
pub fn content_hash(table: &Table) -> Hash {
    let columns: Vec<_> = table.columns().collect();
    let groups = columns.par_chunks(columns_a_group(table.rows()));
    hash_of_groups(table, &groups.map(group_hash).collect::<Vec<_>>())
}

/// Of the table with the attributes of `like`, whose groups of columns have these hashes.
pub(super) fn hash_of_groups(like: &Table, groups: &[Hash]) -> Hash {
    let mut digest = Digest::of("table");
    digest.number(like.attributes.len() as u64);
    for (name, value) in &like.attributes {
        digest.text(name).text(value);
    }
    digest.hashes(groups).finish()
}

/// BLAKE3 runs on vectors only over long inputs, so short columns are hashed together.
pub(super) fn columns_a_group(rows: usize) -> usize {
    const VALUES: usize = 1 << 14;
    (VALUES / rows.max(1)).max(1)
}

pub(super) fn group_hash(columns: &[(&str, &Column)]) -> Hash {
    let mut bytes = Vec::with_capacity(8 * columns.len() * (columns[0].1.rows() + 16));
    let text = |bytes: &mut Vec<u8>, text: &str| {
        bytes.extend((text.len() as u64).to_le_bytes());
        bytes.extend(text.as_bytes());
    };
    for (name, column) in columns {
        text(&mut bytes, name);
        bytes.extend((column.rows() as u64).to_le_bytes());
        match column {
            Column::Number(values) => {
                // Every NaN is the one missing value, whatever its sign or payload.
                let bits = |value: &f64| if value.is_nan() { u64::MAX } else { value.to_bits() };
                text(&mut bytes, "number");
                bytes.extend(values.iter().flat_map(|value| bits(value).to_le_bytes()));
            }
            Column::Whole(values) => {
                text(&mut bytes, "whole");
                let wide = |value: &Option<i32>| value.map_or(i64::MAX, i64::from).to_le_bytes();
                bytes.extend(values.iter().flat_map(wide));
            }
            Column::Text(values) => {
                text(&mut bytes, "text");
                values.iter().for_each(|value| text(&mut bytes, value));
            }
        }
    }
    blake3::hash(&bytes)
}
