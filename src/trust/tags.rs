//! Trackable: `@SPEC:ID`, `@TEST:ID`, `@CODE:ID` and `@DOC:ID` should form chains.

use std::collections::BTreeMap;

use super::Assessment;
use crate::lang::is_vendored;
use crate::model::{Finding, Result, Rule, order, text};
use crate::regex;
use crate::workspace::{Content, Repo};

const KINDS: [&str; 4] = ["SPEC", "TEST", "CODE", "DOC"];

/// Where each kind of one id stands, in the order of [`KINDS`].
#[derive(Default)]
struct Chain {
    places: [Option<(String, usize)>; 4],
    depends_on: Vec<String>,
}

/// The kind that counts in a file: specs mention their own tests and code in prose.
fn home(repo: &Repo, path: &str) -> Option<usize> {
    let is_prose = crate::model::is_prose(path) || path.ends_with(".txt");
    if is_vendored(path) {
        None
    } else if is_prose && (path.contains("specs/") || path.contains("SPEC-")) {
        Some(0)
    } else if repo.test_side.holds(path) {
        Some(1)
    } else {
        Some(if is_prose || path.starts_with("docs/") { 3 } else { 2 })
    }
}

/// Follows the tags in these files.
pub(super) fn check<'a>(repo: &Repo, paths: impl Iterator<Item = &'a str>) -> Result<Assessment> {
    let mut chains: BTreeMap<String, Chain> = BTreeMap::new();
    for path in paths {
        if let Some(kind) = home(repo, path) {
            collect(&mut chains, path, kind, &Content::on_disk(repo, path.as_bytes())?.text);
        }
    }
    if chains.is_empty() {
        return Ok(Assessment::skipped("no tags"));
    }
    let whole =
        chains.values().filter(|chain| chain.places[..3].iter().all(Option::is_some)).count();
    let findings = chains.iter().filter_map(|(id, chain)| gap(id, chain)).chain(cycle(&chains));
    let detail = format!("{whole} of {} whole", text::plural(chains.len(), "tag chain"));
    Ok(Assessment::of(detail, findings.collect()))
}

fn collect(chains: &mut BTreeMap<String, Chain>, path: &str, home: usize, text: &str) {
    let tag =
        regex!(r"@(SPEC|TEST|CODE|DOC):([A-Z][A-Z0-9]*(?:-[A-Z][A-Z0-9]*)*-[0-9]{3})(?-u:\b)");
    let own = path.split('/').find_map(|name| name.strip_prefix("SPEC-"));
    for found in tag.captures_iter(text) {
        // Rust keeps unit tests beside the code.
        let fits =
            |kind: &usize| *kind == home || (*kind == 1 && home == 2 && path.ends_with(".rs"));
        let Some(kind) = KINDS.iter().position(|kind| *kind == &found[1]).filter(fits) else {
            continue;
        };
        if kind == 0 && own.is_some_and(|own| !own.starts_with(&found[2])) {
            continue;
        }
        let chain = chains.entry(found[2].to_owned()).or_default();
        let line = text[..found.get_match().start()].matches('\n').count() + 1;
        chain.places[kind].get_or_insert((path.to_owned(), line));
        if kind == 0 {
            chain.depends_on.extend(dependencies(text));
        }
    }
}

fn dependencies(spec: &str) -> Vec<String> {
    let listed = regex!(r"(?m)^depends_on:.*(?:\n[ \t]*-[ \t].*)*")
        .find(spec)
        .map_or("", |found| found.as_str());
    let ids = regex!(r"[A-Z][A-Z0-9-]*-[0-9]{3}").find_iter(listed);
    ids.map(|id| id.as_str().trim_start_matches("SPEC-").to_owned()).collect()
}

fn gap(id: &str, chain: &Chain) -> Option<Finding> {
    let (rule, missing) = match chain.places.each_ref().map(Option::is_some) {
        [false, ..] => (Rule::OrphanTag, "SPEC"),
        [_, _, false, _] => (Rule::OrphanTag, "CODE"),
        [_, false, ..] => (Rule::BrokenChain, "TEST"),
        [.., false] => (Rule::UndocumentedTag, "DOC"),
        _ => return None,
    };
    let (file, line) = chain.places.iter().flatten().next()?;
    let finding = Finding::new(rule, format!("{id} has no @{missing} tag"));
    Some(finding.at(file, *line).suggest(format!("add @{missing}:{id} where it belongs")))
}

fn cycle(chains: &BTreeMap<String, Chain>) -> Option<Finding> {
    let edges: Vec<_> = chains
        .iter()
        .map(|(id, chain)| (id.as_str(), chain.depends_on.iter().map(String::as_str).collect()))
        .collect();
    let cycle = order::sorted(&edges).err()?;
    let (file, line) = chains.get(*cycle.first()?)?.places[0].as_ref()?;
    let finding = Finding::new(
        Rule::SpecCycle,
        format!("specs depend on each other in a cycle: {}", cycle.join(" → ")),
    );
    Some(finding.at(file, *line))
}
