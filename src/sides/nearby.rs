//! Guesses which tests a change can affect, from earlier proofs, from names and from imports. A guess
//! only decides what runs first, or what `--quick` leaves out.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::imports::module_of;
use super::inventory::{DefinedTests, Inventory};
use super::{Sides, Work};
use crate::model::is_prose;
use crate::runners::TestsInFile;

/// Tests that are further away are taken while all together are at most this share of the suite,
const SHARE: f64 = 0.15;
/// or take no longer than this.
const ALWAYS_MILLIS: f64 = 2000.0;
/// What a test is taken to cost while nothing is known.
const USUAL_MILLIS: f64 = 20.0;

/// The share of the suite's time that `--quick` gives to tests that are near, and not needed.
const SPARE_SHARE: f64 = 0.1;

/// The distance of a test that the change writes, or that names a changed function.
const OWN: usize = 0;
/// Of one that has executed a changed function, or whose file is changed or named after one that is.
const CLOSE: usize = 1;

/// How a test is known in a later proof.
type FileAndTitle = (Option<String>, String);

/// What earlier proofs have seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Known {
    /// For a file and a function in it, some tests that execute it.
    pub executed_by: BTreeMap<String, BTreeMap<String, BTreeSet<FileAndTitle>>>,
    /// How long the tests of each file take.
    pub millis: BTreeMap<String, u64>,
}

impl Known {
    /// Takes in the file and the time of each test of a whole run.
    pub fn note_times<'a>(&mut self, tests: impl Iterator<Item = (Option<&'a String>, u64)>) {
        let mut millis = BTreeMap::new();
        for (file, own) in tests.filter_map(|(file, millis)| Some((file?, millis))) {
            *millis.entry(file.clone()).or_default() += own;
        }
        self.millis.extend(millis.into_iter().filter(|it| it.1 > 0));
    }
}

/// The tests that are nearest to a change.
pub struct Nearby {
    pub tests: Vec<TestsInFile>,
    /// Those of them that the change writes, and the quickest that name or execute a changed function.
    pub needed: Vec<TestsInFile>,
    /// How long the others may take under `--quick`.
    pub spare_millis: u64,
}

/// One test in the source.
struct Placed<'a> {
    file: &'a String,
    name: &'a String,
    distance: Option<usize>,
    millis: f64,
    is_written: bool,
    /// It names a changed function, or has executed one.
    is_reaching: bool,
}

/// Finds them without a run.
pub fn nearby_tests(work: Work, sides: &Sides, inventory: &Inventory, known: &Known) -> Nearby {
    let tests = place_tests(work, sides, inventory, known);
    let suite: f64 = tests.iter().map(|it| it.millis).sum();
    let spare = (suite * SPARE_SHARE).max(ALWAYS_MILLIS);
    let furthest =
        furthest_within_share(&Vec::from_iter(tests.iter().map(|it| (it.distance, it.millis))));
    let is_near = |test: &Placed| test.distance.is_some() && test.distance <= furthest;

    let mut reaching = Vec::from_iter(tests.iter().filter(|it| it.is_reaching && is_near(it)));
    reaching.sort_by(|a, b| a.millis.total_cmp(&b.millis));
    let mut left = spare;
    let fitting = reaching.into_iter().take_while(|it| {
        left -= it.millis;
        left >= 0.0
    });
    let fitting: HashSet<_> = fitting.map(|it| (it.file, it.name)).collect();
    Nearby {
        needed: by_file(&tests, |it| it.is_written || fitting.contains(&(it.file, it.name))),
        tests: by_file(&tests, is_near),
        spare_millis: spare as u64,
    }
}

fn by_file(tests: &[Placed], is_chosen: impl Fn(&Placed) -> bool) -> Vec<TestsInFile> {
    let chosen = tests.chunk_by(|a, b| a.file == b.file).filter_map(|own| {
        let names = own.iter().filter(|it| is_chosen(it)).map(|it| it.name.clone());
        let tests = TestsInFile::named(own[0].file, names.collect());
        let is_whole = tests.is_whole || tests.names.len() == own.len();
        (!tests.names.is_empty()).then_some(TestsInFile { is_whole, ..tests })
    });
    chosen.collect()
}

fn place_tests<'a>(
    work: Work,
    sides: &Sides,
    inventory: &'a Inventory,
    known: &Known,
) -> Vec<Placed<'a>> {
    // Code may open a document by its name, as a template or as the expected output.
    let with_prose: Vec<String> = work.change.paths().collect();
    let imports = inventory.imports.users_of(&with_prose);
    let changed: Vec<String> = work.change.paths().filter(|it| !is_prose(it)).collect();
    let stems: HashSet<String> = changed.iter().map(|it| subject_of(it)).collect();
    let written = sides.new_and_edited_tests();
    let (telling, executing) = (telling_names(inventory), executing(sides, known));

    let (mut tests, timed) = (Vec::new(), usual_millis(inventory, known));
    for DefinedTests { file, is_changed, tests: own, .. } in &inventory.files {
        let is_close = *is_changed || changed.contains(file) || stems.contains(&subject_of(file));
        let of_file = if is_close { Some(CLOSE) } else { imports.get(file).map(|it| CLOSE + it) };
        let millis = known.millis.get(file).map_or(timed, |it| *it as f64 / own.len() as f64);
        for (name, functions) in own {
            let is_written = written.iter().any(|it| it.file == *file && it.names.contains(name));
            let has_executed =
                [Some(&**file), None].iter().any(|it| executing.contains(&(*it, name)));
            let names_one = functions.iter().any(|it| telling.contains(&**it));
            let distance = match () {
                _ if is_written || names_one => Some(OWN),
                _ if has_executed => Some(CLOSE),
                _ => of_file,
            };
            let is_reaching = names_one || has_executed;
            tests.push(Placed { file, name, distance, millis, is_written, is_reaching });
        }
    }
    tests
}

/// For tests with these distances and times: the greatest distance that is taken. The least always is.
fn furthest_within_share(tests: &[(Option<usize>, f64)]) -> Option<usize> {
    let limit = (tests.iter().map(|it| it.1).sum::<f64>() * SHARE).max(ALWAYS_MILLIS);
    let distances: BTreeSet<usize> = tests.iter().filter_map(|it| it.0).collect();
    let fits = |furthest: &&usize| {
        let near = tests.iter().filter(|it| it.0.is_some_and(|own| own <= **furthest));
        near.map(|it| it.1).sum::<f64>() <= limit
    };
    distances.iter().rfind(fits).or(distances.first()).copied()
}

/// The time of a test in a file that has not been timed.
fn usual_millis(inventory: &Inventory, known: &Known) -> f64 {
    let timed =
        inventory.files.iter().filter_map(|it| Some((known.millis.get(&it.file)?, it.tests.len())));
    let (millis, count) = timed.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    if millis == 0 { USUAL_MILLIS } else { millis as f64 / count as f64 }
}

/// The names of the changed functions, without those that too many tests have in them, such as `get`.
fn telling_names(inventory: &Inventory) -> HashSet<&str> {
    let tests = || inventory.files.iter().flat_map(|it| &it.tests);
    let mut counts: HashMap<&str, usize> = HashMap::new();
    tests().flat_map(|it| &it.1).for_each(|name| *counts.entry(name).or_default() += 1);
    let most = (tests().count() / 10).max(10);
    counts.into_iter().filter(|it| it.1 <= most).map(|it| it.0).collect()
}

/// The tests that executed a changed function in an earlier proof.
fn executing<'a>(sides: &Sides, known: &'a Known) -> HashSet<(Option<&'a str>, &'a String)> {
    let functions = sides.sources.iter().flat_map(|source| {
        let own = known.executed_by.get(&source.path);
        source.functions.iter().filter_map(move |it| own?.get(&it.target.name))
    });
    functions.flatten().map(|(file, title)| (file.as_deref(), title)).collect()
}

/// What a file is about: `cart` for both `Cart.tsx` and `test_cart.py`.
fn subject_of(path: &str) -> String {
    let stem = path.rsplit('/').next().and_then(|it| it.split('.').next()).unwrap_or(path);
    let name = if path.ends_with(".go") { stem } else { module_of(path) };
    crate::regex!(r"^tests?_|_tests?$|[_-]").replace_all(name, "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_tests_is_about_what_it_is_named_after() {
        for (one, other, is_same) in [
            ("shop/cart.py", "tests/test_cart.py", true),
            ("src/Cart/index.tsx", "src/cart.spec.ts", true),
            ("shop/cart.go", "shop/cart_test.go", true),
            ("shop/cart.go", "shop/tax_test.go", false),
            ("src/cart/mod.rs", "src/cart/tests.rs", true),
        ] {
            assert_eq!(subject_of(one) == subject_of(other), is_same, "{one} {other}");
        }
    }

    #[test]
    fn further_tests_are_taken_while_they_are_a_small_share() {
        for (tests, furthest) in [
            (&[(Some(0), 10.0), (Some(3), 10.0), (None, 10.0)][..], Some(3)),
            (&[(Some(0), 1e3), (Some(1), 9e3), (Some(2), 9e4)], Some(1)),
            (&[(Some(2), 9e4), (Some(3), 9e4)], Some(2)),
            (&[(None, 10.0)], None),
        ] {
            assert_eq!(furthest_within_share(tests), furthest, "{tests:?}");
        }
    }
}
