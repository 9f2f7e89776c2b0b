//! Finds the commands in a task's words, and keeps those that are meant to pass.

use super::Import;
use crate::check::Command;
use crate::model::paths;
use crate::plan::markdown::{CLOSE, OPEN, leading_spans};
use crate::plan::template::DraftStep;
use crate::plan::wording;
use crate::regex;

/// The commands that a sentence tells its reader to run.
pub fn told_to_run(text: &str) -> Vec<String> {
    let lead = regex!(
        r"(?i)(?:(?-u:\b)(?:re-?)?run(?: [^\x01\n]{0,70}[:(]|:)?|(?-u:\b)(?:verify|check|confirm|ensure)(?: [^\x01\n]{0,40}?(?:with|via|:))|실행:|运行|执行) *$"
    );
    let passes = regex!(r"(?i)^ *(?:通过|통과|(?:must |should )?(?:pass|succeed|exits? 0))");
    let mut found = Vec::new();
    for (at, _) in text.match_indices(OPEN) {
        let (before, (spans, rest)) = (&text[..at], leading_spans(&text[at..]));
        let is_remark = before.matches(['(', '（']).count() > before.matches([')', '）']).count()
            && !before.ends_with('(');
        let is_first = !before
            .trim_end_matches([' ', ','])
            .trim_end_matches("and")
            .trim_end()
            .ends_with(CLOSE);
        if is_first && !is_remark && (lead.is_match(before) || passes.is_match(rest)) {
            let dir = regex!(r"^ (?:in|from) \x01([A-Za-z0-9_./-]+/|[a-z-]+)\x02")
                .captures(rest)
                .map(|dir| format!("cd {} && ", &dir[1]));
            found.extend(
                spans
                    .into_iter()
                    .map(|span| format!("{}{span}", dir.as_deref().unwrap_or_default())),
            );
        }
    }
    found
}

/// Plain text with backticks, as the text of a node has its code spans.
pub fn with_spans(text: &str) -> String {
    regex!("`([^`]+)`").replace_all(text, format!("{OPEN}${{1}}{CLOSE}")).into_owned()
}

/// Whether words say that a command should fail, as at red.
pub fn expects_failure(words: &str) -> bool {
    regex!(r"(?-u:\b)RED(?-u:\b)|(?:be|is|are|go|goes) red(?-u:\b)|(?i:(?:verify|confirm|ensure|see|watch|check|sure|should|must|expect\w*)(?-u:\b)[^.\x01]{0,40}(?-u:\b)fail(?:s|ing|ure)?(?-u:\b)|failing (?:\S+ ){0,2}tests?)").is_match(words)
        && !regex!(r"(?i)(?:no|0|without|fix|any) fail|(?-u:\b)(?:green|pass(?:es)?)(?-u:\b)").is_match(words)
}

/// Why a command is no check.
fn objection(command: &str) -> Option<&'static str> {
    let rewrites =
        regex!(r"--(?:fix|write|auto-correct)(?:$| )|(?:fmt|[fF]ormat|black|isort)(?:$| )| -w ")
            .is_match(command)
            && !regex!("check| -l ").is_match(command);
    let objections = [
        (regex!(r"(?m)(?:^|&& *|; *)(?:git|gh) ").is_match(command), "git housekeeping"),
        (!command.lines().all(|line| wording::is_shaped(line, false) || command.contains('\n')), "not a whole command"),
        (rewrites, "it rewrites files"),
        (regex!(r#"(?:^|[ "'=])(?:/Users/|/home/|~/|[A-Z]:[/\\])|(?:^| )cd "?/"#).is_match(command), "it names a path outside this project"),
        (regex!(r"(?m)(?:^| )(?:install|add|ci|create-\S+|generate|codegen|migrate|init|tidy|upgrade|deploy|publish|apply|destroy|push)(?:$| )|^(?:mkdir|rm|cp|mv|touch|chmod|cat|ls|open) ").is_match(command), "set-up, not a check"),
        (regex!(r"(?:run|npm|yarn|pnpm) (?:dev|start|serve)(?:$| )|--(?:serve|watch)(?:$| )|runserver|compose up|(?:make|just|cargo|tauri) (?:run|dev|serve|start|logs?)$").is_match(command), "it never ends"),
        (regex!(r"\| *e?grep (?:-[A-Za-uw-z]+ )*.?(?i:[a-z|(]*(?:error|fail|warning))").is_match(command) && !command.starts_with('!'), "it only picks out lines for a person"),
        (Command::line(command, 0).cannot_fail(), "it cannot fail"),
    ];
    objections.iter().find(|(applies, _)| *applies).map(|(_, why)| *why)
}

impl Import {
    /// The command if it is a check. `against` is what the words around it have against that.
    pub(super) fn vet(&mut self, command: &str, against: Option<&str>) -> Option<String> {
        let mut command = command.trim().trim_start_matches("$ ").to_owned();
        if !self.root.is_empty() {
            command = command
                .replace(&format!("cd {} && ", self.root), "")
                .replace(&format!("{}/", self.root), "");
        }
        let command = command.as_str();
        let why = against.or_else(|| objection(command));
        self.left_out.extend(why.map(|why| {
            format!("`{}`: {why}", crate::model::text::clip(&command.replace('\n', "; "), 100))
        }));
        why.is_none().then(|| command.to_owned())
    }

    pub(super) fn offer(&mut self, step: &mut DraftStep, command: &str, against: Option<&str>) {
        step.verify
            .extend(self.vet(command, against).filter(|command| !step.verify.contains(command)));
    }

    /// Takes the commands of one sentence.
    pub(super) fn offer_from(&mut self, step: &mut DraftStep, words: &str) {
        let prose: String = words.split([OPEN, CLOSE]).step_by(2).collect::<Vec<_>>().join(" ");
        let objections = [
            (expects_failure(&prose), "it is expected to fail"),
            (
                regex!(r"(?i)\(skipped|manually|in (?:the |a )?browser").is_match(&prose),
                "a manual run",
            ),
            (
                regex!(r"(?i)^ *to (?:create|generate|set ?up|start)")
                    .is_match(words.rsplit(CLOSE).next().unwrap_or_default()),
                "set-up, not a check",
            ),
        ];
        let against = objections.iter().find(|(applies, _)| *applies).map(|(_, why)| *why);
        for command in told_to_run(words) {
            self.offer(step, &command, against);
        }
    }
}

/// The files that a task's words name, in backticks or bare.
pub fn files_in(words: &str) -> Vec<String> {
    let parts = words.split([OPEN, CLOSE]).enumerate();
    let names = parts.flat_map(|(index, part)| match index % 2 {
        1 => vec![part],
        _ => part
            .split([' ', ',', '(', ')', '\n'])
            .map(|word| word.trim_end_matches(['.', ':', ';']))
            .filter(|word| word.contains('/'))
            .collect(),
    });
    let is_file = |name: &&str| {
        !name.contains([' ', '<'])
            && !name.starts_with('.')
            && paths::looks_like_path(name.rsplit('/').next().unwrap_or_default())
            && paths::looks_like_path(name)
    };
    names.filter(is_file).map(str::to_owned).collect()
}
