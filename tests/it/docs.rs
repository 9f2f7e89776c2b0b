//! What is generated or documented must be what the binary does. `ALFRED_BLESS=1` rewrites it.

use std::path::{Path, PathBuf};

use alfred::internals::entries;
use clap_complete::Shell;

use crate::support::*;

#[track_caller]
fn assert_current(path: &Path, wanted: &str) {
    if std::env::var_os("ALFRED_BLESS").is_some() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, wanted).unwrap();
    }
    let found = std::fs::read_to_string(path).unwrap_or_default();
    let difference =
        similar::TextDiff::from_lines(found.as_str(), wanted).unified_diff().to_string();
    assert!(
        found == wanted,
        "{} is stale; run ALFRED_BLESS=1 cargo test\n{difference}",
        path.display()
    );
}

fn source(path: &str) -> PathBuf {
    Path::new(SOURCE).join(path)
}

#[test]
fn completions_and_man_pages_are_current() {
    for (shell, name) in
        [(Shell::Bash, "alfred.bash"), (Shell::Zsh, "_alfred"), (Shell::Fish, "alfred.fish")]
    {
        assert_current(
            &source("completions").join(name),
            &alfred::internals::completion_script(shell),
        );
    }
    let fresh = tempfile::tempdir().unwrap();
    clap_mangen::generate_to(alfred::internals::command(), fresh.path()).unwrap();
    for page in entries(fresh.path()) {
        assert_current(
            &source("man").join(page.file_name().unwrap()),
            &std::fs::read_to_string(&page).unwrap(),
        );
    }
    assert_eq!(entries(&source("man")).len(), entries(fresh.path()).len());
}

#[test]
fn every_help_has_an_example() {
    let mut commands = vec![alfred::internals::command()];
    while let Some(mut command) = commands.pop() {
        commands.extend(command.get_subcommands().cloned());
        assert!(
            command.render_long_help().to_string().contains("Example:"),
            "{}",
            command.get_name()
        );
    }
}

/// Without what differs from run to run: times, ids, dates and the temporary directory.
fn settled(text: &str) -> String {
    let masks = [
        (r" \([0-9.m ]+[sm]\)", ""),
        (r"(?m)(attempts?, |^ +)[0-9][0-9.m ]*[sm]$", "${1}0.5s"),
        (r"\b[0-9a-f]{8}\b", "1a2b3c4d"),
        (r"log: .*", "log: …"),
        (r"[0-9-]{10}T[0-9:]{8}Z", "2026-12-25T09:00:00Z"),
    ];
    masks.iter().fold(text.to_owned(), |text, (pattern, mask)| {
        regex::Regex::new(pattern).unwrap().replace_all(&text, *mask).into_owned()
    })
}

/// Each page's `console` blocks run in order, in a copy of the example project.
#[test]
fn transcripts_are_real() {
    let (mut count, blocks) = (0, regex::Regex::new("(?s)```console\n(.*?)```\n").unwrap());
    for page in entries(&source("docs"))
        .into_iter()
        .filter(|page| page.extension().is_some_and(|it| it == "md"))
        .chain([source("README.md")])
    {
        let project = Project::empty();
        project.sh(&format!("cp -R '{SOURCE}/examples/coupons/.' . && cargo generate-lockfile -q --offline && git add -A && git commit -qm 'Open the shop'"));
        let run = |line: &str| {
            Some(format!(
                "{line}\n{}",
                settled(
                    &project.try_sh(&format!("exec 2>&1; {}", line.strip_prefix("$ ")?)).stdout
                )
            ))
        };
        let text = std::fs::read_to_string(&page).unwrap();
        let replayed = blocks.replace_all(&text, |block: &regex::Captures| {
            count += 1;
            format!("```console\n{}```\n", block[1].lines().filter_map(run).collect::<String>())
        });
        assert_current(&page, &replayed);
    }
    assert!(count > 3);
}

#[test]
#[ignore = "slow"]
fn the_demo_catches_both_false_claims_and_merges() {
    let out = Project::new().try_sh(&format!("ALFRED='{ALFRED}' '{SOURCE}/examples/demo.sh'"));
    out.exits(0)
        .says("S2 is not done, whatever the agent says")
        .says("no test fails without this change")
        .says("did not before:\n  an_expired_coupon_gives_no_discount")
        .says("merged 2026-12-25-expired-coupons");
}

/// A copy of `src`, since the tests may run from an archive that is no repository. With the
/// settings that `init` writes, a size limit only warns: code is not to be bent to fit one.
#[test]
fn the_source_passes_its_own_review() {
    let project = Project::new();
    project.sh(&format!("cp -R '{SOURCE}/src' . && alfred init --yes"));
    let feedback = project.json("review --all", 0)["feedback"].take();
    let is_size =
        |rule: &str| alfred::internals::Rule::SIZE_LIMITS.iter().any(|it| it.name() == rule);
    let all = feedback.as_array().unwrap().iter();
    let others: Vec<_> =
        all.filter(|finding| !is_size(finding["rule"].as_str().unwrap())).collect();
    assert!(others.is_empty(), "{others:#?}");
}

/// The rows of the table in `src/lib.rs`, from the top.
fn layers() -> Vec<Vec<String>> {
    let module = regex::Regex::new(r"`(\w+)`").unwrap();
    let text = std::fs::read_to_string(source("src/lib.rs")).unwrap();
    let row = |cell| module.captures_iter(cell).map(|found| found[1].to_owned()).collect();
    let rows = text.lines().filter(|line| line.starts_with("//! | `"));
    rows.filter_map(|line| line.split('|').nth(1)).map(row).collect()
}

#[test]
fn modules_import_only_downwards() {
    let (project, rows) = (Project::new(), layers());
    assert_eq!(
        rows.concat().len(),
        entries(&source("src")).len() - ["lib.rs", "main.rs", "plugin"].len()
    );
    for (depth, row) in rows.iter().enumerate().skip(1) {
        let above = rows[..depth].concat().join("|");
        for module in row {
            let search = format!(
                r"grep -rnE 'crate::(\{{(.*, )?)?({above})\b' '{SOURCE}'/src --include '*.rs' | grep -E '^[^:]*/src/{module}[/.]'"
            );
            assert_eq!(project.try_sh(&search).exits(1).stdout, "");
        }
    }
}

#[test]
fn the_experiments_know_no_plan_no_runner_and_no_language() {
    let names = "pytest|unittest|jest|vitest|mocha|nextest|rspec|cargo|python|rust|ruby|javascript";
    let search = format!(r"grep -rnwiE 'crate::plan|{names}' '{SOURCE}'/src/proof");
    assert_eq!(Project::new().try_sh(&search).exits(1).stdout, "");
}

#[test]
fn sibling_files_do_not_import_each_other_in_a_circle() {
    let named = regex::Regex::new(r"super::(\w+|\{[^;]*\})").unwrap();
    for module in layers().concat() {
        let mut files = entries(&source("src").join(&module));
        files.retain(|path| !path.ends_with("mod.rs"));
        let mut texts = Vec::new();
        for path in &files {
            let file = if path.is_dir() { path.join("mod.rs") } else { path.clone() };
            let text = std::fs::read_to_string(file).unwrap_or_default();
            texts.push((path.file_stem().unwrap().to_str().unwrap(), text));
        }
        let mut imports = Vec::new();
        for (name, text) in &texts {
            let paths = named.captures_iter(text).map(|found| found.get(1).unwrap().as_str());
            let words =
                paths.flat_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_'));
            imports.push((*name, words.filter(|word| word != name).collect()));
        }
        assert_eq!(alfred::internals::sorted(&imports).err(), None, "in src/{module}");
    }
}

#[test]
#[ignore = "needs zsh, fish and tmux"]
fn plan_names_and_item_ids_complete_in_the_real_shells() {
    let project = Project::new();
    project
        .write("docs/plans/coupons/plan.md", &plan_text(STEPS, DONE))
        .sh("alfred checklist init");
    let shells = [
        ("bash --norc", format!("source '{SOURCE}/completions/alfred.bash'")),
        ("zsh -f", format!("fpath+=('{SOURCE}/completions'); autoload compinit; compinit -u")),
        ("fish -N", format!("source '{SOURCE}/completions/alfred.fish'")),
    ];
    for (shell, load) in shells {
        let tmux = format!("tmux -S ~/tmux-{}", &shell[..3]);
        project.sh(&format!(
            "{tmux} new -d -x 200 '{shell}' && {tmux} send-keys \"{load}; touch ~/loaded\" Enter"
        ));
        project.wait_for("rm ~/loaded");
        project.sh(&format!("{tmux} send-keys 'alfred checkl' Tab 'compl' Tab 'cou' Tab 'C' Tab"));
        project.wait_for(&format!(
            "{tmux} capture-pane -p | grep -q 'alfred checklist complete coupons C1'"
        ));
        project.sh(&format!("{tmux} kill-server"));
    }
}
