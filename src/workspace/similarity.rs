//! How many lines two files share, from a sample that is small whatever their size.

use std::collections::BTreeSet;

use crate::model::text;

const SAMPLE: usize = 512;

/// The smallest hashes of a file's distinct lines. Two files sample the same lines this way, and
/// a file of up to [`SAMPLE`] lines is whole.
pub struct Sketch(Vec<u64>);

impl Sketch {
    /// The sample of a text; indentation and blank lines do not count.
    pub fn of(text: &str) -> Self {
        let mut hashes = BTreeSet::new();
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            hashes.insert(text::quick_hash(line));
            if hashes.len() > SAMPLE {
                hashes.pop_last();
            }
        }
        Self(hashes.into_iter().collect())
    }

    /// The shared lines, as a percentage of those of the longer file.
    pub fn percent_shared(&self, other: &Self) -> usize {
        let highest = self.complete_up_to().min(other.complete_up_to());
        let (own, theirs) = (self.up_to(highest), other.up_to(highest));
        let shared = own.iter().filter(|hash| theirs.binary_search(hash).is_ok()).count();
        shared * 100 / own.len().max(theirs.len()).max(1)
    }

    fn complete_up_to(&self) -> u64 {
        self.0.get(SAMPLE - 1).copied().unwrap_or(u64::MAX)
    }

    fn up_to(&self, highest: u64) -> &[u64] {
        &self.0[..self.0.partition_point(|hash| *hash <= highest)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_files_are_compared_exactly_and_large_ones_closely() {
        let lines = |range: std::ops::Range<u32>| {
            Sketch::of(&range.map(|number| format!("line {number}\n")).collect::<String>())
        };
        for (one, other, percent) in [
            (0..10, 0..10, 100..=100),
            (0..10, 5..15, 50..=50),
            (0..10, 0..0, 0..=0),
            (0..20_000, 4_000..24_000, 72..=88),
            (0..20_000, 0..100, 0..=3),
        ] {
            let found = lines(one.clone()).percent_shared(&lines(other));
            assert!(percent.contains(&found), "{one:?}: {found}");
        }
    }
}
