//! Reads a file whose name leaves its side open, in each version of the project that is compared.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use super::names::{Named, PathParts, signs_of_tests};
use crate::regex;
use crate::sys::files::{self, MIB};
use crate::sys::git::Git;

/// The project's files in a checkout, or in a commit.
#[derive(Debug)]
struct Version {
    git: Git,
    commit: Option<String>,
    /// What [`Self::is_test`] has found.
    answers: HashMap<String, Option<bool>>,
    /// The files that Rust code includes in its documentation.
    included: Option<BTreeSet<String>>,
    /// What [`Self::fixture_readers`] has found.
    fixture_readers: Option<Vec<String>>,
}

/// The versions that count, checkouts first since they are cheapest to read.
#[derive(Debug, Default)]
pub struct Versions(Mutex<Vec<Version>>);

impl Versions {
    /// Adds a commit, or with `None` a checkout as it is now.
    pub fn add(&self, git: &Git, commit: Option<&str>) {
        let mut all = self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let commit = commit.map(str::to_owned);
        if commit.is_none() {
            all.retain(|known| known.commit.is_some() || known.git.dir != git.dir);
        } else if all.iter().any(|known| known.commit == commit) {
            return;
        }
        let at = if commit.is_none() { 0 } else { all.len() };
        all.insert(
            at,
            Version {
                git: git.clone(),
                commit,
                answers: HashMap::new(),
                included: None,
                fixture_readers: None,
            },
        );
    }

    /// Whether a file is a test in any version. `None` if no version has any text in it.
    pub fn is_test(&self, path: &str) -> Option<bool> {
        let mut all = self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut found = None;
        for version in all.iter_mut() {
            found = found.max(version.is_test(path));
            if found == Some(true) {
                break;
            }
        }
        found
    }
}

impl Version {
    fn is_test(&mut self, path: &str) -> Option<bool> {
        if let Some(known) = self.answers.get(path) {
            return *known;
        }
        let file = PathParts::of(path);
        let answer = match file.extension {
            _ if file.named() == Named::Fixture => self.is_test_data(path, file.name),
            "md" => Some(self.is_doctest_file(path)),
            "rs" => self.text(path).map(|text| is_rust_tests(&text) || self.is_test_module(&file)),
            _ => self
                .text(path)
                .map(|text| holds_tests(&file, &text) || self.is_helper(&file, &text)),
        };
        self.answers.insert(path.to_owned(), answer);
        answer
    }

    /// `None` for a file that is missing, blank or unreadable.
    fn text(&self, path: &str) -> Option<String> {
        let text = match &self.commit {
            Some(commit) => String::from_utf8(self.git.file_in(commit, path).ok()??).ok()?,
            None => files::read(&self.git.dir.join(path), MIB).ok()??,
        };
        (!text.trim().is_empty()).then(|| text.trim_start_matches(files::BOM).replace('\r', "\n"))
    }

    fn names_in(&self, dir: &str) -> Vec<String> {
        let Some(commit) = &self.commit else {
            let entries = std::fs::read_dir(self.git.dir.join(dir)).into_iter().flatten();
            return entries.filter_map(|it| it.ok()?.file_name().into_string().ok()).collect();
        };
        let listing = self.git.call("ls-tree -z --name-only");
        let paths = listing.args([commit, "--", &format!("./{dir}")]).fields().unwrap_or_default();
        paths.iter().map(|path| PathParts::of(&path.to_string()).name.to_owned()).collect()
    }

    /// A `test_*` file without tests is a script that checks by itself, or a helper of the tests beside it.
    fn is_helper(&self, file: &PathParts, text: &str) -> bool {
        if !file.stem.starts_with("test_") || file.extension == "go" {
            return false;
        }
        let is_test_beside = |name: &String| {
            let other = PathParts::of(name);
            other.extension == file.extension
                && other.named() != Named::Code
                && self
                    .text(&format!("{}{name}", file.dir))
                    .is_some_and(|it| holds_tests(&other, &it))
        };
        regex!(r"\b(?:assert|exit\(|SystemExit|AssertionError|(?:pytest|unittest|doctest)\b)")
            .is_match(text)
            || self.names_in(file.dir).iter().any(is_test_beside)
    }

    /// Whether the module above a Rust file declares it under `#[cfg(test)]`.
    fn is_test_module(&self, file: &PathParts) -> bool {
        let declaration = regex!(
            r#"(?x) \#\[cfg\((?:all\(|any\()?test\b[^\]]*\] (?:\s*(?:\#\[[^\]]*\]|//.*))*
            \s*(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*;"#
        );
        let by_path = format!("\"{}\"", file.name);
        let declares = |text: String| {
            let mut found = declaration.captures_iter(&text);
            found.any(|it| &it[1] == file.stem || it[0].contains(&by_path))
        };
        let inside = ["mod.rs", "lib.rs", "main.rs"].map(|name| format!("{}{name}", file.dir));
        let beside = format!("{}.rs", file.dir.trim_end_matches('/'));
        inside.iter().chain([&beside]).filter_map(|parent| self.text(parent)).any(declares)
    }

    /// A fixture is the product's own data if its code names the file, and no test the folder.
    fn is_test_data(&mut self, path: &str, name: &str) -> Option<bool> {
        if self.fixture_readers.is_none() {
            self.fixture_readers = Some(self.fixture_readers());
        }
        let quoted = ['"', '\'', '`'].map(|quote| format!("{name}{quote}"));
        let mut readers = self.fixture_readers.iter().flatten();
        let is_read = readers.any(|text| quoted.iter().any(|it| text.contains(it)));
        if is_read { self.text(path).map(|_| false) } else { Some(true) }
    }

    /// The texts of the programs that name the folder `fixtures`; none if one of them is a test.
    fn fixture_readers(&self) -> Vec<String> {
        let search = ["-I", "-e", r#"fixtures[/"'`]"#];
        let hits = self.git.files_with(&search, self.commit.as_deref(), &[]).unwrap_or_default();
        let mut texts = Vec::new();
        for path in &hits {
            let file = PathParts::of(path);
            let is_program = signs_of_tests(file.extension).is_some();
            let text = is_program.then(|| self.text(path)).flatten();
            if file.named() == Named::Test || text.as_ref().is_some_and(|it| holds_tests(&file, it))
            {
                return Vec::new();
            }
            texts.extend(text);
        }
        texts
    }

    fn is_doctest_file(&mut self, path: &str) -> bool {
        // Most projects have no crate, and are spared the search.
        let mut dirs = std::path::Path::new(path).ancestors().skip(1);
        if !dirs.any(|dir| self.git.dir.join(dir).join("Cargo.toml").exists()) {
            return false;
        }
        if self.included.is_none() {
            self.included = Some(self.included_in_documentation());
        }
        self.included.as_ref().is_some_and(|all| all.contains(path))
            && self.text(path).is_some_and(|text| text.contains("```") || text.contains("~~~"))
    }

    fn included_in_documentation(&self) -> BTreeSet<String> {
        let search =
            self.git.call("grep --no-color --no-line-number --no-column --no-full-name -z -E -e");
        let place = self.commit.as_deref().unwrap_or("--untracked");
        let hits = search.args(["doc *= *include_str!", place, "--", "*.rs"]).answer();
        let included = |hit: &str| {
            let (file, line) = hit.split_once('\0')?;
            let file = file.strip_prefix(&format!("{place}:")).unwrap_or(file);
            let written = &regex!(r#"^\s*[^/\s].*include_str!.*"([^"]+\.md)""#).captures(line)?[1];
            let dir = PathParts::of(file).dir;
            let from_crate = line.contains("CARGO_MANIFEST_DIR");
            let dir = if from_crate { dir.rsplit_once("src/")?.0 } else { dir };
            Some(without_dots(&format!("{dir}{written}")))
        };
        hits.ok().flatten().unwrap_or_default().lines().filter_map(included).collect()
    }
}

fn holds_tests(file: &PathParts, text: &str) -> bool {
    signs_of_tests(file.extension).is_some_and(|signs| signs.is_match(text))
}

/// Any Rust file may hold tests. One that holds nothing else has no public item, and no item
/// outside its test module if it has one.
fn is_rust_tests(text: &str) -> bool {
    let product = if regex!(r"(?m)^#\[cfg\(test\)\]").is_match(text) {
        regex!(r"(?m)^(?:pub|fn|impl|struct|enum|trait)\b")
    } else {
        regex!(r"(?m)^pub\b")
    };
    regex!(r"(?m)^#!\[cfg\(test\)\]").is_match(text)
        || (signs_of_tests("rs").is_some_and(|it| it.is_match(text)) && !product.is_match(text))
}

fn without_dots(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}
