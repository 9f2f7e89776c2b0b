//! `alfred.toml`: finding it, reading it, and saying what is wrong with it.

mod keys;
mod span;
mod stricter;

use std::path::{Component, Path};

pub use keys::*;
pub use span::Span;
pub use stricter::Stricter;

use crate::model::{Code, Error, Level, Result, Rule};
use crate::sys::files;

/// The name of the settings file.
pub const FILE: &str = "alfred.toml";

impl Config {
    /// The settings of the checkout at `root`; the defaults when it has no file.
    pub fn load(root: &Path) -> Result<Self> {
        files::read(&root.join(FILE), files::MIB)?
            .map_or_else(|| Ok(Self::default()), |t| Self::parse(&t))
    }

    /// Reads and checks the text of a settings file.
    pub fn parse(text: &str) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|cause| explain(text, &cause))?;
        config.plans.dir = plain_directory(&config.plans.dir)?;
        config.git.check_templates()?;
        for (table, agent) in config.agents() {
            agent.check(table)?;
        }
        if config.agent.required {
            return Err(invalid(
                "`required` belongs under [reviewer], [tester] or [challenger], not [agent]".into(),
            ));
        }
        if let Some(Err(cause)) = config.test.name_pattern.as_deref().map(regex::Regex::new) {
            return Err(invalid(format!("[test] name_pattern: {cause}")));
        }
        for name in config.review.rules.keys() {
            if let Some((problem, advice)) = config.objection_to_rule(name) {
                return Err(invalid(format!("[review.rules]: {problem}")).hint(advice));
            }
        }
        Ok(config)
    }

    /// Each table that can name an agent.
    pub fn agents(&self) -> [(&'static str, &AgentSettings); 4] {
        [
            ("agent", &self.agent),
            ("reviewer", &self.reviewer),
            ("tester", &self.tester),
            ("challenger", &self.challenger),
        ]
    }

    /// Why a setting or a waiver cannot name this rule, and what to write instead.
    pub fn objection_to_rule(&self, name: &str) -> Option<(String, String)> {
        if let Some(rule) = Rule::named(name) {
            let problem = format!("'{name}' is part of what \"done\" means, and always holds");
            return rule.definition().fixed.then(|| (problem, format!("alfred explain {name}")));
        }
        let advice = match Rule::closest(name) {
            Some(meant) if strsim::damerau_levenshtein(name, meant.name()) <= 3 => {
                format!("did you mean '{meant}'?")
            }
            // A scanner has rules of its own, which alfred cannot list.
            _ if !self.security.scanner.is_empty() => return None,
            Some(meant) => format!("did you mean '{meant}'?"),
            None => "`alfred explain` lists the rules".to_owned(),
        };
        Some((format!("there is no rule '{name}'"), advice))
    }

    /// The level that `[review.rules]` gives a rule, if it names it.
    pub fn level_of(&self, rule: &str) -> Option<Level> {
        self.review.rules.get(rule).copied()
    }
}

impl AgentSettings {
    fn check(&self, table: &str) -> Result<()> {
        if self.preset.is_some() && self.command.is_some() {
            return Err(invalid(format!("[{table}] has both `preset` and `command`"))
                .hint("keep one of them"));
        }
        for next in &self.fallback {
            let name = format!("[{table}.fallback]");
            if !self.is_set() || !next.is_set() {
                return Err(invalid(format!(
                    "[{table}] and each [{name}] need a `preset` or a `command`"
                )));
            }
            if next.required || !next.fallback.is_empty() {
                return Err(invalid(format!("[{name}] takes neither `required` nor a `fallback`"))
                    .hint(format!("write one [{name}] after the other")));
            }
            next.check(&name)?;
        }
        Ok(())
    }
}

impl GitSettings {
    fn check_templates(&self) -> Result<()> {
        if let Some(commit) = &self.commit {
            check_template("commit", commit, &["{title}", "{type}", "{plan}", "{step}"])?;
        }
        check_template("branch", &self.branch, &["{plan}"])?;
        let forbidden = crate::regex!(r"[\s~^:?*\[\\]|\.\.|//|@\{|^[-/.]|/\.|[/.]$|\.lock(?:/|$)");
        if forbidden.is_match(&self.branch) {
            return Err(invalid(format!("[git] branch: git allows no branch '{}'", self.branch)));
        }
        Ok(())
    }
}

/// A template must have the first of the `known` placeholders, and may have the others.
fn check_template(key: &str, template: &str, known: &[&str]) -> Result<()> {
    let mut used = crate::regex!(r"\{\w*\}").find_iter(template).map(|found| found.as_str());
    if let Some(unknown) = used.find(|name| !known.contains(name)) {
        return Err(invalid(format!("[git] {key}: there is no {unknown}"))
            .hint(format!("it may have {}", known.join(", "))));
    }
    if !template.contains(known[0]) {
        return Err(invalid(format!("[git] {key} needs {}", known[0])));
    }
    Ok(())
}

fn invalid(message: String) -> Error {
    Error::new(Code::Config, format!("{FILE}: {message}"))
}

/// The directory as git would spell it.
fn plain_directory(dir: &str) -> Result<String> {
    let parts = Path::new(dir).components().filter(|part| *part != Component::CurDir);
    let names: Option<Vec<&str>> = parts
        .map(|part| if let Component::Normal(name) = part { name.to_str() } else { None })
        .collect();
    let names = names.filter(|names| !names.is_empty());
    names.map(|names| names.join("/")).ok_or_else(|| {
        invalid(format!("[plans] dir must be a directory inside the repository, not '{dir}'"))
    })
}

fn explain(text: &str, cause: &toml::de::Error) -> Error {
    let offset = cause.span().map_or(0, |span| span.start);
    let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
    let message = cause.message().replace("unknown field", "unknown key");
    let source =
        crate::model::text::clip(text.lines().nth(line - 1).unwrap_or_default().trim(), 100);
    let error = Error::new(
        Code::Config,
        format!("{FILE}:{line}: {message}\n  {}", crate::model::secret::redact(&source)),
    );
    // serde quotes the unknown name first, then the known ones.
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(typed) if message.starts_with("unknown") => error.suggest(typed, quoted),
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_hold_known_placeholders() {
        for (line, error) in [
            ("commit = 'ABC-1 {type}({plan}): {title} {step}'", None),
            ("branch = 'feature/{plan}-x'", None),
            ("commit = '{kind}: {title}'", Some("[git] commit: there is no {kind}")),
            ("commit = '{type}'", Some("[git] commit needs {title}")),
            ("branch = 'work'", Some("[git] branch needs {plan}")),
            ("branch = '-{plan}'", Some("[git] branch: git allows no branch '-{plan}'")),
            ("branch = 'my {plan}'", Some("[git] branch: git allows no branch 'my {plan}'")),
        ] {
            let message = Config::parse(&format!("[git]\n{line}")).err().map(|it| it.message);
            assert_eq!(message, error.map(|it| format!("alfred.toml: {it}")), "{line}");
        }
    }

    #[test]
    fn a_fallback_is_one_whole_agent() {
        let first = "agent.command = 'a'\n";
        for (before, keys, error) in [
            (first, "preset = 'codex'\nmodel = 'm'", None),
            ("", "preset = 'codex'", Some("[agent] and each [[agent.fallback]] need")),
            (first, "model = 'm'", Some("[agent] and each [[agent.fallback]] need")),
            (first, "preset = 'codex'\ncommand = 'b'", Some("[[agent.fallback]] has both")),
            (first, "command = 'b'\nfallback = [{command = 'c'}]", Some("takes neither")),
            (first, "comand = 'b'", Some("unknown key `comand`")),
        ] {
            let parsed = Config::parse(&format!("{before}[[agent.fallback]]\n{keys}"));
            match (parsed, error) {
                (Err(said), Some(error)) => assert!(said.message.contains(error), "{said}"),
                (parsed, error) => assert!(parsed.is_ok() && error.is_none(), "{keys}"),
            }
        }
    }

    #[test]
    fn levels_name_rules_that_can_be_set() {
        let scanner = "[[security.scanner]]\ncommand = 'scan'\n";
        for (before, line, error) in [
            ("", "function_length = 'warn'", None),
            ("", "test-removed = 'off'", None),
            ("", "function-length = 'warn'", Some("did you mean 'function_length'?")),
            ("", "stub = 'blok'", Some("did you mean 'block'?")),
            ("", "condition-failed = 'off'", Some("alfred explain condition-failed")),
            ("", "S102 = 'off'", Some("`alfred explain` lists the rules")),
            (scanner, "S102 = 'off'", None),
            (scanner, "test-remove = 'off'", Some("did you mean 'test-removed'?")),
        ] {
            let parsed = Config::parse(&format!("{before}[review.rules]\n{line}"));
            assert_eq!(parsed.err().and_then(|error| error.hint).as_deref(), error, "{line}");
        }
    }
}
