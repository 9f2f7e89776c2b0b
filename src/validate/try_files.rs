//! `alfred try`: some files of tests on the base and on the change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::prove;
use crate::judge::{self, Case, Terms, challenge};
use crate::lang::Language;
use crate::model::{Code, Ctx, Error, Result, text};
use crate::outside::{self, TestFiles, Tried, free_name, relay};
use crate::sides::{Files, NewSide, Work};
use crate::sys::files;
use crate::workspace::{Change, Repo, Snapshot, Tree};

/// What `alfred try` is asked to do.
#[derive(Default)]
pub struct Options {
    pub files: Vec<PathBuf>,
    pub base: Option<String>,
    pub verify: Vec<String>,
    pub network: bool,
    /// Write the challenger's files among them into the checkout.
    pub keep: bool,
}

/// Runs the files. Under an agent that writes outside tests, the alfred that has started it does.
pub fn try_files(
    open: impl FnOnce() -> Result<Repo>,
    ctx: &Ctx,
    options: &Options,
) -> Result<Tried> {
    if let Some(copy) = relay::copy_around() {
        return relay::ask(&copy, ctx, &options.files);
    }
    let repo = &open()?;
    let experiments = judge::Options { network: options.network, ..Default::default() };
    let (verify, base) = (options.verify.clone(), options.base.clone());
    let mut asked = prove::Options { verify, base, experiments, ..Default::default() };
    let snapshot = &Snapshot::take(repo)?;
    if snapshot.head.is_none() {
        return Err(judge::no_commit_yet());
    }
    let (mut texts, mut kept) = (Files::new(), Files::new());
    for path in &options.files {
        match kept_in_place_of(repo, path, &mut asked)? {
            Some(files) => kept.extend(files),
            None => texts.extend([read(repo, ctx, (&snapshot.files, &texts), path)?]),
        }
    }
    texts.extend(kept.clone());

    let Terms { repo, policy, base, .. } = &prove::terms(repo, ctx, &asked)?;
    let plan = policy.plan.as_ref().map(|plan| &plan.at.key);
    let change = &Change::since(repo, base.clone(), snapshot, plan)?.frozen(repo, snapshot)?;
    let work = Work { repo, change, files: NewSide::Checkout(snapshot) };
    let case = Case { work, ctx, policy, options: &asked.experiments };
    let mut terms = challenge::terms_for_strangers(case)?;
    if kept.is_empty() {
        terms = outside::Terms { access: judge::access_of(case)?, ..terms };
    }
    if terms.commands().is_empty() {
        return Err(prove::no_test_command("try FILE"));
    }
    let compared = terms.with_bench(|bench| bench.compare_all(&TestFiles::new(texts)))?;
    let mut tried = Tried::of(base.clone(), compared);
    for (path, text) in kept.into_iter().filter(|_| options.keep) {
        if files::metadata(&repo.root.join(&path))?.is_none() {
            files::write(&repo.root.join(&path), &text)?;
            tried.written.push(path);
        } else if files::read_exact(&repo.root.join(&path), files::MIB)? != Some(text) {
            ctx.warn(format!("your {path} was left as it is, and the test may need what the challenger wrote under that name"));
        }
    }
    Ok(tried)
}

/// For a path that is not there: the challenger's file of that name. It runs as it did then.
fn kept_in_place_of(repo: &Repo, path: &Path, asked: &mut prove::Options) -> Result<Option<Files>> {
    if files::metadata(path)?.is_some() {
        return Ok(None);
    }
    let plan = crate::select::pinned(repo)?;
    for name in repo.relative(path).into_iter().chain([path.to_string_lossy().into_owned()]) {
        if let Some(kept) = challenge::kept_file(repo, plan.as_ref(), &name)? {
            asked.base = asked.base.take().or(kept.base.map(|it| it.to_string()));
            if asked.verify.is_empty() && plan.is_none() {
                asked.verify = kept.commands;
            }
            return Ok(Some(kept.files));
        }
    }
    Ok(None)
}

/// A file's path in the project, which is none of `taken`, and its text.
fn read(
    repo: &Repo,
    ctx: &Ctx,
    (tree, taken): (&Tree, &Files),
    path: &Path,
) -> Result<(String, String)> {
    let whole = |error: Error| error.hint("name whole files of tests, one by one");
    let Some(text) = files::read_exact(path, 16 * files::MIB).map_err(whole)? else {
        return Err(whole(Error::new(
            Code::BadInput,
            format!("there is no file {}", path.display()),
        )));
    };
    let inside = repo.relative(path).filter(|it| !it.split('/').any(|part| part == ".git"));
    let Some(name) = inside else {
        let name = place_for(&files::name_of(path), &text, repo, tree)?;
        let name = free_name(&name, |it| tree.get(it).is_some() || taken.contains_key(it));
        ctx.note(format!("{} runs as {name}", path.display()));
        return Ok((name, text));
    };
    let has_tests =
        || TestFiles::new([(name.clone(), text.clone())].into()).seems_to_hold_tests(&name);
    let is_code = repo.git.entry_in("HEAD", &name)?.is_some()
        || (Language::of(&name).is_some() && !has_tests());
    if is_code && !repo.test_side.holds(&name) {
        let message = format!("{name} is code, and on the base it would take the old code's place");
        return Err(
            Error::new(Code::BadInput, message).hint("put the tests into a file of their own")
        );
    }
    Ok((name, text))
}

/// Where a file from elsewhere goes: to its Go package, to Rust's `tests`, or else among most of its like.
fn place_for(name: &str, text: &str, repo: &Repo, tree: &Tree) -> Result<String> {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_script = |path: &str| crate::regex!(r"\.[cm]?[jt]sx?$").is_match(path);
    let mut name = name.to_owned();
    let mut peers = Vec::from_iter(tree.0.keys().map(ToString::to_string));
    if extension == "go" {
        let package = crate::regex!(r"(?m)^package (\w+?)(?:_test)?\b").captures(text);
        let line =
            format!("^package {}[[:space:]]*$", package.as_ref().map_or("main", |it| &it[1]));
        peers = repo
            .git
            .call("grep -l -E -e")
            .args([&line, "--", "*.go"])
            .answer()?
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect();
        name = format!("{}_test.go", stem.trim_end_matches("_test"));
    } else if extension == "rs" {
        peers = vec!["tests/any.rs".to_owned()];
    } else {
        let is_alike = |it: &str| {
            it.ends_with(&format!(".{extension}")) || (is_script(it) && is_script(&name))
        };
        peers.retain(|it| is_alike(it) && repo.test_side.holds(it) && !it.starts_with(".."));
    }
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for path in &peers {
        *counts.entry(path.rfind('/').map_or("", |at| &path[..=at])).or_default() += 1;
    }
    let dir = counts.into_iter().max_by_key(|(dir, count)| (*count, std::cmp::Reverse(*dir)));
    Ok(format!("{}{}", dir.map_or("", |it| it.0), text::printable(&name)))
}
