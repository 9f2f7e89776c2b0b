//! Says what a rule is for, and how to settle it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::config::Config;
use crate::model::{Category, Code, Error, Level, Result, Rule, Severity};

/// One rule, as `alfred explain` shows it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Explanation {
    pub name: &'static str,
    pub category: Category,
    /// Of its findings, when `[review.rules]` does not name it.
    pub severity: Severity,
    /// What `[review.rules]` sets it to here; null when that does not name it.
    pub level: Option<Level>,
    /// Whether `[review.rules]` and waivers can change it.
    pub adjustable: bool,
    /// Whether `dev` hands its findings to an agent.
    pub agent_can_mend: bool,
    pub purpose: &'static str,
    pub example: &'static str,
    pub remedy: &'static str,
}

/// The result of `alfred explain`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Explained {
    /// The one that was asked for, or all of them.
    pub rules: Vec<Explanation>,
}

/// Explains the rule with this name, however its words are joined; without one, lists them all.
pub fn explain(config: &Config, typed: Option<&str>) -> Result<Explained> {
    let plain = |name: &str| name.to_lowercase().replace(['_', ' '], "-");
    let mut rules: Vec<Rule> = Rule::all().collect();
    if let Some(typed) = typed {
        rules.retain(|rule| plain(rule.name()) == plain(typed));
        if rules.is_empty() {
            return Err(Error::new(Code::Usage, format!("there is no rule '{typed}'"))
                .suggest(typed, Rule::all().map(Rule::name))
                .hint(
                    "`alfred explain` lists them; a scanner's or a reviewer's rules are their own",
                ));
        }
    }
    let explain = |rule: Rule| {
        let definition = rule.definition();
        Explanation {
            name: rule.name(),
            category: definition.category,
            severity: definition.severity,
            level: config.level_of(rule.name()),
            adjustable: !definition.fixed,
            agent_can_mend: !definition.needs_person,
            purpose: definition.purpose,
            example: definition.example,
            remedy: definition.remedy,
        }
    };
    Ok(Explained { rules: rules.into_iter().map(explain).collect() })
}
