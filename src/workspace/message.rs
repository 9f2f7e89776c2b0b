//! The messages of alfred's commits, in the repository's own convention.

use serde::{Deserialize, Serialize};

use super::Repo;
use crate::model::{Ctx, Error, Kind, OrIo, PlanKey, Result, text};
use crate::plan::Step;
use crate::store::Record;
use crate::sys::files;

const CONVENTIONAL: &str = "{type}: {title}";
const SUBJECT_LENGTH: usize = 72;
/// Fewer subjects than this are no convention.
const FEWEST_SUBJECTS: usize = 3;

/// The type of a Conventional Commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum CommitType {
    Feat,
    Fix,
    Refactor,
    Test,
    #[default]
    Chore,
}

impl CommitType {
    /// `prove` takes `feat` and `fix` for a claim, so work that makes none is a chore.
    pub fn of(kind: Option<Kind>) -> Self {
        match kind {
            Some(Kind::Feature) => Self::Feat,
            Some(Kind::Fix) => Self::Fix,
            Some(Kind::Refactor | Kind::Removal) => Self::Refactor,
            Some(Kind::Chore) | None => Self::Chore,
        }
    }
}

/// What a commit is about.
#[derive(Clone, Default)]
pub struct Message<'a> {
    pub kind: CommitType,
    pub title: String,
    /// Stands before the title where the repository has no convention.
    pub mark: Option<&'static str>,
    /// A person wrote the title, and it stays as it is.
    pub is_verbatim: bool,
    pub body: Option<String>,
    pub plan: Option<&'a PlanKey>,
    pub step: Option<&'a Step>,
    /// Only its last commit finishes a step.
    pub finishes_step: bool,
}

/// What this repository's commit-msg hook has turned out to want.
#[derive(Default, Serialize, Deserialize)]
struct HookWants {
    conventional: bool,
}

impl Record for HookWants {
    type Key = str;
    const KIND: &'static str = "commit-convention";
    const DURABLE: bool = false;
}

impl Message<'_> {
    fn render(&self, template: Option<&str>) -> String {
        let mut text = match template {
            _ if self.is_verbatim => self.title.trim_end().to_owned(),
            Some(template) => self.subject(template),
            None => {
                let mark = self.mark.map(|mark| format!("{mark} ")).unwrap_or_default();
                mark + &text::clip_words(&self.title.replace('`', ""), SUBJECT_LENGTH)
            }
        };
        text.extend(self.body.iter().map(|body| format!("\n\n{body}")));
        if let Some(plan) = self.plan {
            text += &format!("\n\nAlfred-Plan: {plan}");
            if let Some(step) = self.step.filter(|_| self.finishes_step) {
                text += &format!("\nAlfred-Step: {} {}", step.id, step.key);
            }
        }
        text + "\n"
    }

    fn subject(&self, template: &str) -> String {
        let frame = template
            .replace("{type}", &self.kind.to_string())
            .replace("{step}", self.step.map_or("", |step| &step.id))
            .replace("{plan}", self.plan.map_or("", |plan| plan));
        // What stood around a step or a plan that this commit does not have.
        let frame = text::one_line(&frame.replace("()", "").replace("[]", ""));
        let title = if template.contains("{type}") {
            as_description(&self.title)
        } else {
            self.title.replace('`', "")
        };
        let room = (SUBJECT_LENGTH + "{title}".len()).saturating_sub(frame.chars().count());
        frame.replace("{title}", &text::clip_words(&title, room.max(30)))
    }
}

/// A title as commitlint wants it: no capital first, and no full stop last.
fn as_description(title: &str) -> String {
    let title = crate::regex!(r"^(?:`[^`]+`[, ]*)+[—–:-] +").replace(title, "").replace('`', "");
    let (first, rest) = title.split_at(title.find(' ').unwrap_or(title.len()));
    let rest = rest.trim_end_matches('.');
    if crate::regex!(r"^\p{Lu}[\p{Ll}'-]*[:,.]?$").is_match(first) {
        format!("{}{rest}", first.to_lowercase()).trim_end_matches('.').to_owned()
    } else if first.starts_with(char::is_uppercase) {
        // A name, which must keep its capitals.
        format!("`{first}`{rest}")
    } else {
        format!("{first}{rest}")
    }
}

fn are_conventional(subjects: &[String]) -> bool {
    let typed = crate::regex!(
        r"^(?:feat|fix|chore|docs|test|refactor|perf|build|ci|style|revert)(?:\([^)]*\))?!?: "
    );
    let count = subjects.iter().filter(|subject| typed.is_match(subject)).count();
    count >= FEWEST_SUBJECTS && count * 2 > subjects.len()
}

impl Repo {
    /// `None` where subjects are plain titles.
    fn commit_template(&self) -> Result<Option<&str>> {
        if let Some(template) = &self.config.git.commit {
            return Ok(Some(template));
        }
        if self.store.read::<HookWants>("all")?.conventional {
            return Ok(Some(CONVENTIONAL));
        }
        let log = self.git.call("log --no-show-signature --no-merges -30 --format=%s");
        let subjects = log.words("--invert-grep --grep=^Alfred-Plan:").lines()?;
        Ok(are_conventional(&subjects).then_some(CONVENTIONAL))
    }

    /// Whether commits here have a form of their own.
    pub fn has_commit_convention(&self) -> Result<bool> {
        Ok(self.commit_template()?.is_some())
    }

    /// The text of a message.
    pub fn word(&self, message: &Message) -> Result<String> {
        Ok(message.render(self.commit_template()?))
    }

    /// Runs `commit` with the text of a message. If the commit-msg hook refuses a plain subject and
    /// takes a conventional one, that is used from now on.
    pub fn commit_with<T>(
        &self,
        ctx: &Ctx,
        message: &Message,
        commit: impl Fn(&str) -> Result<T>,
    ) -> Result<T> {
        let template = self.commit_template()?;
        let text = message.render(template);
        let refusal = match commit(&text) {
            Ok(made) => return Ok(made),
            Err(refusal) => refusal,
        };
        ctx.check()?;
        if self.pass_message(ctx, &text).is_ok() {
            return Err(refusal);
        }
        let conventional = message.render(Some(CONVENTIONAL));
        if template.is_some() || self.pass_message(ctx, &conventional).is_err() {
            return Err(about_the_subject(refusal, message));
        }
        ctx.note("the commit-msg hook wants Conventional Commits, so alfred writes them");
        self.store.replace("all", &HookWants { conventional: true })?;
        commit(&conventional)
    }

    /// The text as the commit-msg hook leaves it, or that hook's refusal.
    pub fn pass_message(&self, ctx: &Ctx, text: &str) -> Result<String> {
        if !self.has_hook("commit-msg")? {
            return Ok(text.to_owned());
        }
        let scratch = files::temp_dir()?;
        let path = scratch.path().join("COMMIT_EDITMSG");
        files::write_unsynced(&path, text)?;
        self.with_hooks("hook run commit-msg --")?.arg(&path).run_unless_stopped(ctx)?;
        std::fs::read_to_string(&path).or_io("read", &path)
    }
}

fn about_the_subject(refusal: Error, message: &Message) -> Error {
    refusal.hint(if message.is_verbatim {
        "the commit-msg hook refuses the message of -m"
    } else {
        "if the hook wants another subject, commit an alfred.toml that gives its form under [git]: commit = \"ABC-1 {type}: {title}\""
    })
}

#[cfg(test)]
mod tests {
    use super::{CONVENTIONAL, CommitType, Message, are_conventional};

    #[test]
    fn subjects_follow_the_template() {
        let long = "Refuse every coupon whose last day lies before the day of the order, politely";
        for (template, title, subject) in [
            (None, "`a.rs` — Add a", "a.rs — Add a"),
            (Some(CONVENTIONAL), "`a.rs`, `b.rs` — Add `a`.", "fix: add a"),
            (Some(CONVENTIONAL), "README.md names it", "fix: `README.md` names it"),
            (Some(CONVENTIONAL), "만료된 쿠폰을 거절한다", "fix: 만료된 쿠폰을 거절한다"),
            (Some(CONVENTIONAL), "Say {type} in {title}", "fix: say {type} in {title}"),
            (
                Some(CONVENTIONAL),
                long,
                "fix: refuse every coupon whose last day lies before the day of the…",
            ),
            (Some("ABC-1 [{step}] {title}"), "Add a", "ABC-1 Add a"),
            (Some("{type}({plan}): {title}"), "Add a", "fix: add a"),
        ] {
            let message =
                Message { kind: CommitType::Fix, title: title.into(), ..Message::default() };
            assert_eq!(message.render(template), format!("{subject}\n"));
        }
    }

    #[test]
    fn a_convention_is_most_of_several_subjects() {
        for (subjects, is_one) in [
            ("fix: a|feat(x)!: b|chore: c|Release 1.0", true),
            ("fix: a|fix: b", false),
            ("fix: a|fix: b|docs: c|Add d|Add e|Add f", false),
            ("net: a|mm: b|sched: c", false),
        ] {
            let subjects: Vec<String> = subjects.split('|').map(str::to_owned).collect();
            assert_eq!(are_conventional(&subjects), is_one, "{subjects:?}");
        }
    }
}
