//! What a change is judged by: checks, ownership, waivers and settings. Every guard asks the
//! policy, so each works the same whether that comes from a plan, from flags or from the base.

mod base;
mod ownership;

use std::sync::Arc;

pub use base::{BaseSettings, base_of_pull_request, waivers_since};
pub use ownership::Ownership;

use crate::check::{Check, Origin};
use crate::checklist::{Checklist, Ties};
use crate::config::{Config, Require};
use crate::model::{Code, Error, Finding, Kind, Level, Result, Rule, Severity};
use crate::plan::results::Attestation;
use crate::plan::{Plan, Requirement};
use crate::workspace::Repo;

/// The terms of one judgement.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Says who owns which file, what is waived, and what a person must vouch for.
    pub plan: Option<Plan>,
    /// Everything that must pass, with the final checks last.
    pub checks: Vec<Check>,
    /// What the work claims to be.
    pub kind: Option<Kind>,
    /// The clone lacks some of the commits whose subjects may claim a kind.
    pub is_history_cut: bool,
    /// Who has said, with `--accept`, that whatever would wait for a person is meant.
    pub accepted_by: Option<String>,
    /// The plan's waivers that its base does not have, and that no pin vouches for.
    pub new_waivers: Vec<String>,
    /// Whether evidence is needed whatever the kind, as with `validate --prove`.
    pub demands_evidence: bool,
    /// The plan's, each with the tests that anyone has named for it.
    pub requirements: Vec<Requirement>,
    /// What people have vouched for.
    pub attestations: Vec<Attestation>,
    pub settings: Arc<Config>,
    /// The size limits block whatever `[review.rules]` says, as the TDD stages and `trust` want.
    pub enforces_limits: bool,
}

impl Policy {
    /// The settings alone: nothing to run, nothing owned and nothing waived.
    pub fn of_settings(repo: &Repo) -> Self {
        Self {
            plan: None,
            checks: Vec::new(),
            kind: None,
            is_history_cut: false,
            accepted_by: None,
            new_waivers: Vec::new(),
            demands_evidence: false,
            requirements: Vec::new(),
            attestations: Vec::new(),
            settings: repo.config.clone(),
            enforces_limits: false,
        }
    }

    /// A plan's terms: its own checks, then those that only its checklist holds.
    pub fn of_plan(repo: &Repo, plan: &Plan) -> Result<Self> {
        let own = plan.checks(&repo.config);
        let items = Checklist::load(&plan.at)?.map_or(Vec::new(), |list| list.0);
        let others: Vec<Check> = items.iter().map(|item| item.check(&[])).collect();
        let policy = Self {
            plan: Some(plan.clone()),
            checks: own,
            requirements: Ties::requirements(repo, plan)?,
            ..Self::of_settings(repo)
        };
        Ok(policy.with_checks(&others).claiming(plan.kind()))
    }

    /// The same for work of this kind, with the checks and the tests that the project asks of all work.
    pub fn claiming(mut self, kind: Option<Kind>) -> Self {
        self.kind = kind;
        let mut always = Vec::new();
        for (number, command) in (1..).zip(&self.settings.verify.always) {
            always.push(Check {
                origin: Origin::Always,
                ..Check::new(format!("A{number}"), command)
            });
        }
        let suite = self.settings.test.command.as_deref();
        always.extend(
            suite.map(|command| Check { origin: Origin::Suite, ..Check::new("tests", command) }),
        );
        self.with_checks(&always)
    }

    /// Whether each requirement is to be tied to a test. That costs an agent's turn, so it has to
    /// be asked for: by a kind, a tester or `[proof]`.
    pub fn ties_requirements(&self) -> bool {
        let settings = &self.settings;
        self.kind.is_some()
            || self.demands_evidence
            || settings.proof.is_some()
            || settings.tester.is_set()
    }

    /// What `[proof]` asks for.
    pub fn require(&self) -> Require {
        self.settings.proof.as_ref().map_or(Require::default(), |proof| proof.require)
    }

    /// Whether the work fails without evidence.
    pub fn needs_evidence(&self) -> bool {
        self.demands_evidence
            || (self.kind.is_some_and(Kind::needs_evidence) && self.require() != Require::Nothing)
    }

    /// A plan's terms if there is one, and otherwise the settings alone.
    pub fn of(repo: &Repo, plan: Option<&Plan>) -> Result<Self> {
        match plan {
            Some(plan) => Self::of_plan(repo, plan),
            None => Ok(Self::of_settings(repo)),
        }
    }

    /// The commands of `--verify`, for a change without a plan.
    pub fn of_commands(repo: &Repo, commands: &[String]) -> Result<Self> {
        let mut checks = Vec::new();
        for (number, command) in (1..).zip(commands) {
            let check = Check::new(format!("C{number}"), command);
            if check.command.cannot_fail() {
                let message = format!("`{command}` cannot fail, so it proves nothing");
                return Err(Error::new(Code::Usage, message)
                    .hint("give a command that fails without the change"));
            }
            checks.push(check);
        }
        Ok(Self { checks, ..Self::of_settings(repo) })
    }

    /// Adds, before the final checks, those of `more` whose command it does not run already.
    pub fn with_checks(mut self, more: &[Check]) -> Self {
        let mut scripts: Vec<String> =
            self.checks.iter().map(|check| check.command.script()).collect();
        for check in more {
            let script = check.command.script();
            if !scripts.contains(&script) {
                scripts.push(script);
                self.checks.push(check.clone());
            }
        }
        self.checks.sort_by_key(|check| check.is_final);
        self
    }

    /// The same, with the size limits enforced.
    pub fn enforcing_limits(self) -> Self {
        Self { enforces_limits: true, ..self }
    }

    /// Whether the plan waives a rule for a path.
    pub fn waives(&self, rule: Rule, path: &str) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.waives(rule.name(), path))
    }

    /// The level that the settings give a rule, if they name it.
    pub fn level(&self, rule: Rule) -> Option<Level> {
        self.settings.level_of(rule.name())
    }

    /// The findings that count, each at its level: without those that are waived or turned off.
    pub fn apply(&self, findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
        findings.into_iter().filter_map(|finding| self.weigh(finding)).collect()
    }

    fn weigh(&self, mut finding: Finding) -> Option<Finding> {
        let name = finding.rule.to_string();
        let rule = Rule::named(&name);
        if rule.is_some_and(|rule| rule.definition().fixed) {
            return Some(finding);
        }
        if let (Some(plan), Some(file)) = (&self.plan, &finding.file)
            && plan.waives(&name, file)
        {
            return None;
        }
        let is_size_limit = rule.is_some_and(|rule| Rule::SIZE_LIMITS.contains(&rule));
        if self.enforces_limits && (is_size_limit || rule == Some(Rule::FileLength)) {
            return Some(finding);
        }
        match self.settings.level_of(&name) {
            Some(Level::Off) => return None,
            _ if finding.is_note => {}
            Some(Level::Warn) => finding.severity = Severity::Medium,
            Some(Level::Block) => finding.severity = finding.severity.min(Severity::High),
            None => {}
        }
        if is_size_limit && finding.blocks() {
            finding.suggestion +=
                &format!("; or set `{name} = \"warn\"` under [review.rules] in alfred.toml");
        }
        Some(finding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(setting: &str, waiver: &str) -> Policy {
        let text = format!("---\nwaive: {{{waiver}}}\n---\n");
        Policy {
            plan: Some(Plan::parse(&Default::default(), text).unwrap()),
            checks: Vec::new(),
            kind: None,
            is_history_cut: false,
            accepted_by: None,
            new_waivers: Vec::new(),
            demands_evidence: false,
            requirements: Vec::new(),
            attestations: Vec::new(),
            settings: Config::parse(&format!("[review.rules]\n{setting}")).unwrap().into(),
            enforces_limits: false,
        }
    }

    #[test]
    fn levels_and_waivers_decide_what_a_finding_weighs() {
        use Severity::*;
        let found = |rule| Finding::new(rule, "found").in_file("src/a.py");
        let old = found(Rule::Parameters).into_note();
        for (finding, setting, waiver, weight) in [
            (found(Rule::Parameters), "", "", Some(High)),
            (found(Rule::Parameters), "parameters = 'warn'", "", Some(Medium)),
            (found(Rule::Parameters), "parameters = 'off'", "", None),
            (found(Rule::Parameters), "", "parameters: [a.py]", None),
            (found(Rule::Parameters), "", "parameters: [b.py]", Some(High)),
            (old.clone(), "parameters = 'block'", "", Some(Low)),
            (old.clone(), "parameters = 'warn'", "", Some(Low)),
            (old, "parameters = 'off'", "", None),
            (found(Rule::Stub), "stub = 'block'", "", Some(High)),
            (found(Rule::UnownedFile), "unowned-file = 'warn'", "", Some(Medium)),
            (found(Rule::SecretToken), "secret-token = 'block'", "", Some(Critical)),
            (found(Rule::ConditionFailed), "", "condition-failed: [.]", Some(High)),
        ] {
            let weighed = policy(setting, waiver).weigh(finding);
            assert_eq!(weighed.map(|it| it.severity), weight, "{setting} {waiver}");
        }
    }

    #[test]
    fn enforced_limits_ignore_their_level() {
        let policy = policy("parameters = 'off'\nstub = 'off'", "").enforcing_limits();
        let found = policy.apply([Rule::Parameters, Rule::Stub].map(|rule| Finding::new(rule, "")));
        assert_eq!(found, [Finding::new(Rule::Parameters, "")]);
    }
}
