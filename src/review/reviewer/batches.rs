//! Divides a change that is too large for one prompt, so that what belongs together is read together.

use std::collections::{BTreeMap, HashMap};

use crate::model::{Result, text};
use crate::workspace::{Diffs, FileDiff, FilePair};

/// The characters of diff that one prompt holds.
pub const BATCH_CHARS: usize = 100_000;
/// A word that more files have says nothing of any two of them.
const COMMON: usize = 8;
/// What it counts that one file's diff names another file, against one word that both have.
const NAMED: usize = 20;

/// What is known of one file's diff.
struct Sketch {
    chars: usize,
    /// Hashes of the words in it.
    words: Vec<u64>,
    /// The hash of its file's name, without the ending and any mark of a test.
    name: u64,
}

impl Sketch {
    fn new(path: &str, diff: &str) -> Self {
        let file = path.rsplit('/').next().unwrap_or(path);
        let name = crate::regex!(r"^test_|(?:_test|_spec|Tests?)?\..*").replace_all(file, "");
        let words = crate::lang::words(diff).into_iter().filter(|it| it.len() > 2 && **it != *name);
        let name = text::quick_hash(&*name);
        let words = words.map(text::quick_hash).chain([name]).collect();
        Self { chars: diff.chars().count(), words, name }
    }
}

/// The files of each prompt. `shown` gives a file's diff as a prompt has it.
pub fn divide(diffs: &Diffs, shown: fn(&FileDiff) -> String) -> Result<Vec<Vec<FilePair>>> {
    let sketches = diffs.map(|diff| Sketch::new(&diff.path, &shown(diff)))?;
    let files = |batch: Vec<usize>| batch.into_iter().map(|at| diffs.files[at].clone()).collect();
    Ok(pack(&sketches, BATCH_CHARS).into_iter().map(files).collect())
}

/// Joins the closest files first, as far as they fit, and then fills each batch up with whole groups.
fn pack(files: &[Sketch], limit: usize) -> Vec<Vec<usize>> {
    let size = |group: &[usize]| group.iter().map(|at| files[*at].chars).sum::<usize>();
    let mut groups = Vec::from_iter((0..files.len()).map(|at| vec![at]));
    let mut group_of = Vec::from_iter(0..files.len());
    for (one, other) in closest_first(files) {
        let (kept, gone) = (group_of[one], group_of[other]);
        if kept != gone && size(&groups[kept]) + size(&groups[gone]) <= limit {
            let moved = std::mem::take(&mut groups[gone]);
            moved.iter().for_each(|at| group_of[*at] = kept);
            groups[kept].extend(moved);
        }
    }
    let mut batches: Vec<(usize, Vec<usize>)> = Vec::new();
    for group in groups.into_iter().filter(|it| !it.is_empty()) {
        let chars = size(&group);
        match batches.iter_mut().find(|(filled, _)| filled + chars <= limit) {
            Some((filled, batch)) => {
                *filled += chars;
                batch.extend(group);
            }
            None => batches.push((chars, group)),
        }
    }
    batches.into_iter().map(|(_, batch)| batch).collect()
}

/// The pairs of files that have rare words in common.
fn closest_first(files: &[Sketch]) -> Vec<(usize, usize)> {
    let mut having: HashMap<u64, Vec<usize>> = HashMap::new();
    for (at, file) in files.iter().enumerate() {
        file.words.iter().for_each(|word| having.entry(*word).or_default().push(at));
    }
    let mut closeness: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for (word, own) in having.iter().filter(|(_, own)| own.len() <= COMMON) {
        for (place, one) in own.iter().enumerate() {
            for other in &own[place + 1..] {
                let is_a_name = [one, other].iter().any(|at| files[**at].name == *word);
                let weight = if is_a_name { NAMED } else { 1 } * 100 / own.len();
                *closeness.entry((*one, *other)).or_default() += weight;
            }
        }
    }
    let mut pairs = Vec::from_iter(closeness);
    pairs.sort_by_key(|(_, closeness)| std::cmp::Reverse(*closeness));
    pairs.into_iter().map(|(pair, _)| pair).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_stays_with_its_view_and_a_test_with_its_code() {
        let files = [
            ("app/tax.py", "rate"),
            ("app/views.py", "render('profile.html', bio=clean(bio))"),
            ("app/words.py", "greeting"),
            ("templates/profile.html", "{{ bio|safe }}"),
            ("tests/test_tax.py", "assert"),
        ];
        let sketch = |(path, diff)| Sketch { chars: 10, ..Sketch::new(path, diff) };
        for (limit, batches) in [
            (50, vec![vec![0, 4, 1, 3, 2]]),
            (30, vec![vec![0, 4, 2], vec![1, 3]]),
            (20, vec![vec![0, 4], vec![1, 3], vec![2]]),
            (5, vec![vec![0], vec![1], vec![2], vec![3], vec![4]]),
        ] {
            assert_eq!(pack(&files.map(sketch), limit), batches, "{limit}");
        }
    }
}
