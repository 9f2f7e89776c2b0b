//! Where plans live, and which one a user means.

use std::path::{Path, PathBuf};

use crate::model::text::{self, fold, shell_word};
use crate::model::{Code, Error, PlanKey, Result};
use crate::sys::files;
use crate::sys::prefix::Prefix;

/// The name of a plan's file.
pub const PLAN_FILE: &str = "plan.md";
/// The name of a checklist's file.
pub const CHECKLIST_FILE: &str = "checklist.json";

/// A plan's directory. It may hold a plan, a checklist, or both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlanRef {
    pub name: String,
    pub key: PlanKey,
    pub dir: PathBuf,
    /// From the project's root; absolute when it lies outside.
    pub relative: String,
}

impl PlanRef {
    /// Where its plan.md is, or would be.
    pub fn plan_file(&self) -> PathBuf {
        self.dir.join(PLAN_FILE)
    }

    /// Where its checklist.json is, or would be.
    pub fn checklist_file(&self) -> PathBuf {
        self.dir.join(CHECKLIST_FILE)
    }

    /// One of its files, as git and messages name it.
    pub fn shown(&self, file: &str) -> String {
        Path::new(&self.relative).join(file).to_string_lossy().into_owned()
    }

    /// For a command line in a hint.
    pub fn arg(&self) -> String {
        shell_word(self.key.split().1)
    }

    /// The text of its plan.md, exactly as on disk.
    pub fn read(&self) -> Result<String> {
        files::read_exact(&self.plan_file(), super::SIZE_LIMIT)?.ok_or_else(|| {
            Error::new(Code::UnknownPlan, format!("there is no {}", self.shown(PLAN_FILE)))
                .hint("write a plan: alfred plan new TITLE")
        })
    }
}

/// The directory that holds a checkout's plans.
#[derive(Clone, Debug)]
pub struct Catalog {
    root: PathBuf,
    prefix: Prefix,
    pub dir: PathBuf,
}

impl Catalog {
    /// The plans under `plans_dir` in the project at `root`.
    pub fn new(root: &Path, prefix: &Prefix, plans_dir: &str) -> Self {
        let dir = files::resolve(&root.join(plans_dir));
        Self { root: root.to_owned(), prefix: prefix.clone(), dir }
    }

    /// Whether a plan is this project's. Branches and commits are shared with the repository's others.
    pub fn owns(&self, key: &PlanKey) -> bool {
        key.split().0 == self.prefix.as_str()
    }

    /// The plan in this directory.
    pub fn at(&self, dir: PathBuf) -> PlanRef {
        let name = files::name_of(&dir);
        let relative = dir.strip_prefix(&self.root).unwrap_or(&dir).to_string_lossy().into_owned();
        let own = if dir.parent() == Some(&self.dir) {
            name.clone()
        } else {
            Path::new(".").join(&relative).to_string_lossy().into_owned()
        };
        let key = PlanKey::new(format!("{}{own}", self.prefix.as_str()));
        PlanRef { name, key, dir, relative }
    }

    /// The plan whose state is stored under this key, whether or not its files are here.
    pub fn by_key(&self, key: &PlanKey) -> PlanRef {
        let (_, key) = key.split();
        if key.contains('/') {
            self.at(files::resolve(&self.root.join(key)))
        } else {
            self.at(self.dir.join(key))
        }
    }

    /// Every directory that holds `file`, oldest name first.
    pub fn holding(&self, file: &str) -> Result<Vec<PlanRef>> {
        // One that cannot be looked into is listed, so that reading it says why.
        let may_hold = |dir: &PathBuf| match dir.join(file).metadata() {
            Ok(_) => true,
            Err(cause) => !files::is_absent(&cause),
        };
        let dirs = files::list(&self.dir)?.into_iter().filter(may_hold);
        Ok(dirs.map(|dir| self.at(dir)).collect())
    }

    /// The Markdown files that lie directly among the plans, where other tools put theirs. The newest
    /// name comes first.
    pub fn loose_files(&self) -> Vec<String> {
        let is_loose = |path: &PathBuf| {
            let name = files::name_of(path).to_lowercase();
            name.ends_with(".md")
                && !crate::regex!("^(?:readme|index|agents|claude)\\.|template").is_match(&name)
                && path.is_file()
                // `plan import` gives its plan this name.
                && !path.with_extension("").exists()
        };
        let loose = files::entries(&self.dir).into_iter().rev().filter(is_loose);
        loose.map(|path| self.at(path).relative).collect()
    }

    /// A directory, a file in it, a name, or a unique part of a name.
    pub fn find(&self, typed: &str) -> Result<PlanRef> {
        if let Some(found) = self.by_path(typed) {
            return Ok(found);
        }
        let known = files::list(&self.dir)?.into_iter().filter(|dir| holds_plan(dir));
        let known: Vec<PlanRef> = known.map(|dir| self.at(dir)).collect();
        let part = fold(typed);
        let exact =
            known.iter().find(|plan| fold(&plan.name) == part || fold(slug_of(&plan.name)) == part);
        let close: Vec<&PlanRef> =
            known.iter().filter(|plan| fold(&plan.name).contains(&part)).collect();
        let same_slug = close.iter().filter(|plan| fold(slug_of(&plan.name)) == part).count();
        match (exact, &close[..]) {
            (Some(plan), _) if same_slug <= 1 => Ok(plan.clone()),
            (_, [plan]) if !part.is_empty() => Ok((*plan).clone()),
            (_, []) => Err(unknown(typed, &known)),
            (_, many) => {
                Err(ambiguous(&format!("'{typed}' fits several plans"), many.iter().copied()))
            }
        }
    }

    /// As [`Self::find`], but any directory will do, even one that is not there yet.
    pub fn find_or_place(&self, typed: &str) -> Result<PlanRef> {
        self.find(typed).or_else(|error| match Path::new(typed) {
            dir if dir.is_dir() || (typed.contains('/') && !dir.exists()) => {
                Ok(self.at(files::resolve(dir)))
            }
            _ => Err(error),
        })
    }

    fn by_path(&self, typed: &str) -> Option<PlanRef> {
        let dir_of = |path: PathBuf| match files::name_of(&path).as_str() {
            PLAN_FILE | CHECKLIST_FILE => path.parent().map(|dir| dir.join(".")),
            _ => Some(path),
        };
        let name = typed.strip_prefix(self.prefix.as_str()).unwrap_or(typed);
        let places = [PathBuf::from(typed), self.root.join(typed), self.dir.join(name)];
        let dir = places
            .into_iter()
            .filter_map(dir_of)
            .find(|dir| !typed.is_empty() && holds_plan(dir))?;
        Some(self.at(files::resolve(&dir)))
    }
}

fn holds_plan(dir: &Path) -> bool {
    dir.join(PLAN_FILE).exists()
        || dir.join(CHECKLIST_FILE).is_symlink()
        || dir.join(CHECKLIST_FILE).exists()
}

/// A name without its date.
fn slug_of(name: &str) -> &str {
    let dated = name.get(..10).is_some_and(|date| date.parse::<jiff::civil::Date>().is_ok());
    if dated { name.get(11..).unwrap_or(name) } else { name }
}

fn unknown(typed: &str, known: &[PlanRef]) -> Error {
    let word = shell_word(typed);
    if Path::new(typed).is_file() {
        return Error::new(Code::UnknownPlan, format!("{typed} is not an alfred plan"))
            .hint(format!("if another tool wrote it: alfred plan import {word}"));
    }
    let error =
        Error::new(Code::UnknownPlan, format!("there is no plan '{}'", text::clip(typed, 80)));
    let names = known.iter().flat_map(|plan| [plan.name.as_str(), slug_of(&plan.name)]);
    error
        .suggest(typed, names)
        .hint(format!("`alfred plan list` shows the plans; to write one: alfred plan new {word}"))
}

/// The error for a choice that fits several plans.
pub fn ambiguous<'a>(what: &str, plans: impl IntoIterator<Item = &'a PlanRef>) -> Error {
    let names = text::listed(plans.into_iter().map(|plan| &plan.name));
    Error::new(Code::Usage, format!("{what}: {names}")).hint("name one of them")
}
