//! The settings that a branch is judged by when nobody has pinned any: its base's, and whatever
//! the branch makes stricter.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{AgentSettings, Config};
use crate::model::{Level, Rule};

/// The stricter of two alfred.toml files, key by key.
#[derive(Debug)]
pub struct Stricter {
    pub settings: Config,
    /// Each key for which the branch asks less than the base, with both values.
    pub loosened: Vec<String>,
}

impl Stricter {
    /// Keys that decide no verdict, such as `[agent]` or a timeout, are the branch's.
    pub fn of(base: &Config, branch: &Config) -> Self {
        let mut settings = branch.clone();

        let (limits, allowed) = (&mut settings.review.limits, &base.review.limits);
        limits.function_length = limits.function_length.min(allowed.function_length);
        limits.condition_depth = limits.condition_depth.min(allowed.condition_depth);
        limits.cyclomatic_complexity =
            limits.cyclomatic_complexity.min(allowed.cyclomatic_complexity);
        limits.parameters = limits.parameters.min(allowed.parameters);
        keep_stricter_levels(&mut settings, base);

        if let Some(theirs) = &base.proof {
            settings.proof.get_or_insert_with(|| theirs.clone());
        }
        if let Some(ours) = &mut settings.proof {
            let theirs = base.proof.clone().unwrap_or_default();
            ours.require = ours.require.max(theirs.require);
            ours.network &= theirs.network;
            ours.sandbox = ours.sandbox.max(theirs.sandbox);
        }
        for command in &base.verify.always {
            if !settings.verify.always.contains(command) {
                settings.verify.always.push(command.clone());
            }
        }

        settings.review.exclude.retain(|path| base.review.exclude.contains(path));
        settings.security.allow.retain(|path| base.security.allow.contains(path));
        for scanner in &base.security.scanner {
            if !settings.security.scanner.contains(scanner) {
                settings.security.scanner.push(scanner.clone());
            }
        }
        settings.reviewer = stricter_agent(&base.reviewer, &branch.reviewer);
        settings.tester = stricter_agent(&base.tester, &branch.tester);
        settings.challenger = stricter_agent(&base.challenger, &branch.challenger);

        // Neither direction is plainly stricter for these: a new test path is guarded as a test
        // and no longer measured as code, a new code path the other way round, the ledger is no
        // part of any change, and neither is what came from the base branch.
        settings.git.base = base.git.base.clone();
        settings.test.paths = base.test.paths.clone();
        settings.test.code = base.test.code.clone();
        settings.ledger = base.ledger.clone();
        if base.test.command.is_some() {
            settings.test.command = base.test.command.clone();
        }

        let mut loosened = Vec::new();
        list_differences("", &json!(branch), &json!(settings), &mut loosened);
        Self { settings, loosened }
    }
}

fn stricter_agent(base: &AgentSettings, branch: &AgentSettings) -> AgentSettings {
    let named = if base.is_set() { base } else { branch };
    AgentSettings { required: base.required || branch.required, ..named.clone() }
}

fn keep_stricter_levels(settings: &mut Config, base: &Config) {
    let named = base.review.rules.keys().chain(settings.review.rules.keys());
    for name in named.cloned().collect::<BTreeSet<String>>() {
        // Unset, a rule stands between two levels: it does not always block, and may do more than warn.
        let rank = |level: Option<Level>| match level {
            Some(Level::Block) => 0,
            None => 1,
            Some(Level::Warn) => 2,
            Some(Level::Off) => 3,
        };
        let (theirs, ours) = (base.level_of(&name), settings.level_of(&name));
        let default = Rule::named(&name).filter(|rule| *rule != Rule::TestsBent);
        let default = default.map(Rule::default_level);
        if rank(theirs.or(default)) < rank(ours.or(default)) {
            match theirs {
                Some(level) => settings.review.rules.insert(name, level),
                None => settings.review.rules.remove(&name),
            };
        }
    }
}

fn list_differences(key: &str, wanted: &Value, held: &Value, found: &mut Vec<String>) {
    if wanted == held {
        return;
    }
    let (Some(wanted_table), Some(held_table)) = (wanted.as_object(), held.as_object()) else {
        found.push(format!("{key} = {}, where {} holds", shown(wanted), shown(held)));
        return;
    };
    for name in wanted_table.keys().chain(held_table.keys()).collect::<BTreeSet<_>>() {
        let inner = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
        list_differences(&inner, &wanted[name], &held[name], found);
    }
}

fn shown(value: &Value) -> String {
    if value.is_null() { "the default".to_owned() } else { value.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The base's file, the branch's, what holds, and the key that is reported as loosened.
    #[test]
    fn the_stricter_value_holds_and_a_looser_one_is_named() {
        let scanner = "security.scanner = [{command = 'scan'}]";
        for (base, branch, holds, loosened) in [
            ("", "review.exclude = ['tests']", "", "review.exclude"),
            ("review.exclude = ['gen']", "", "", ""),
            (
                "review.exclude = ['gen']",
                "review.exclude = ['gen', 'x']",
                "review.exclude = ['gen']",
                "review.exclude",
            ),
            ("", "security.allow = ['src']", "", "security.allow"),
            ("", "review.limits.parameters = 9", "", "review.limits.parameters"),
            ("", "review.limits.parameters = 2", "review.limits.parameters = 2", ""),
            ("", "review.rules.test-removed = 'warn'", "", "review.rules.test-removed"),
            ("", "review.rules.tests-bent = 'warn'", "", "review.rules.tests-bent"),
            ("", "review.rules.stub = 'block'", "review.rules.stub = 'block'", ""),
            ("", "review.rules.stub = 'warn'", "review.rules.stub = 'warn'", ""),
            ("review.rules.stub = 'block'", "", "review.rules.stub = 'block'", "review.rules.stub"),
            ("review.rules.parameters = 'warn'", "", "", ""),
            (scanner, "", scanner, "security.scanner"),
            ("", scanner, scanner, ""),
            ("reviewer.required = true", "", "reviewer.required = true", "reviewer.required"),
            (
                "reviewer.command = 'a'",
                "reviewer.command = 'b'",
                "reviewer.command = 'a'",
                "reviewer.command",
            ),
            ("tester.command = 'a'", "", "tester.command = 'a'", "tester.command"),
            ("challenger.command = 'a'", "", "challenger.command = 'a'", "challenger.command"),
            ("[proof]", "", "[proof]", "proof"),
            ("[proof]", "proof.require = 'nothing'", "[proof]", "proof.require"),
            ("", "proof.require = 'requirements'", "proof.require = 'requirements'", ""),
            ("", "proof.network = true", "[proof]", "proof.network"),
            ("[proof]", "proof.sandbox = 'off'", "[proof]", "proof.sandbox"),
            ("proof.network = true", "proof.network = true", "proof.network = true", ""),
            ("proof.sandbox = 'off'", "[proof]", "[proof]", ""),
            ("verify.always = ['lint']", "", "verify.always = ['lint']", "verify.always"),
            ("", "test.paths = ['src']", "", "test.paths"),
            ("", "test.code = ['tests']", "", "test.code"),
            ("test.code = ['a']", "test.code = ['a', 'b']", "test.code = ['a']", "test.code"),
            ("test.code = ['a']", "test.code = ['a']", "test.code = ['a']", ""),
            ("", "ledger.path = 'tests/a.py'", "", "ledger.path"),
            ("", "git.base = 'work'", "", "git.base"),
            ("", "verify.timeout = '1h'", "verify.timeout = '1h'", ""),
        ] {
            let parse = |text| Config::parse(text).unwrap();
            let stricter = Stricter::of(&parse(base), &parse(branch));
            assert_eq!(stricter.settings, parse(holds), "{base} / {branch}");
            let keys: Vec<_> =
                stricter.loosened.iter().filter_map(|line| line.split(' ').next()).collect();
            assert_eq!(keys.join(" "), loosened, "{base} / {branch}");
        }
    }
}
