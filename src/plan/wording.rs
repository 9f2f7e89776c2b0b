//! Tells a command from a mention of one, by its shape and by the words around it.

use super::markdown::{OPEN, after_label, leading_spans};
use super::output::{self, Prints};
use crate::check::Command;
use crate::model::text::fold;
use crate::regex;

/// Programs that are a whole check by their name alone.
const LONE_PROGRAMS: &str = "pytest make tox nox mypy pyright tsc jest vitest mocha rspec rake ctest \
    phpunit eslint flake8 pylint rubocop just ninja prove actionlint lint-imports true false :";

/// The commands that a list item or a table cell gives; none when it is a manual condition.
pub fn commands_in(text: &str) -> Vec<Command> {
    if let Some(rest) = after_label(text, &["run", "실행"]) {
        return forced(rest);
    }
    let label = text.split_once(OPEN).map_or(text, |(before, _)| before);
    let is_label = label.trim_end().ends_with([':', '：']) && !is_wary(label);
    if !label.trim().is_empty() && !is_label {
        return Vec::new();
    }
    let (spans, rest) = leading_spans(&text[label.len()..]);
    let read = |span: &&str| {
        let span = without_prompt(span);
        let expected = expectation(rest).or_else(|| finds_nothing(span, rest))?;
        if !is_shaped(span, expected.wording != Wording::Passes) {
            return None;
        }
        match (expected.wording, output::of(span)) {
            (Wording::Returns, Prints::Count) => Some(output::equals(span, expected.number.into())),
            (Wording::Returns, Prints::Value) => None,
            _ => Some(Command::line(span, expected.number)),
        }
    };
    spans.iter().map(read).collect::<Option<_>>().unwrap_or_default()
}

/// The commands after `run:` or `verify:`, whatever their shape.
pub fn forced(text: &str) -> Vec<Command> {
    let (spans, rest) = leading_spans(text);
    let read = |span: &&str| {
        let span = without_prompt(span);
        if let Some(number) = printed_number(span, rest) {
            return output::equals(span, number);
        }
        let expected = expectation(rest).or_else(|| finds_nothing(span, rest));
        Command::line(span, expected.map_or(0, |expected| expected.number))
    };
    spans.iter().filter(|span| !span.trim().is_empty()).map(read).collect()
}

/// The number that the words after a command say it prints.
fn printed_number(command: &str, after: &str) -> Option<u64> {
    let after = fold(after);
    let found = regex!(
        r"^[ (,:]*(?:(?:must|should|still|now|→|->|=>) )*(prints?|outputs?|returns?|gives?|is|==?|→|->|=>) *\x01?([0-9]{1,18})\x02?[ ).]*$"
    )
    .captures(&after)?;
    let says_output = found[1].starts_with("print") || found[1].starts_with("output");
    if says_output || output::of(command) != Prints::Report { found[2].parse().ok() } else { None }
}

fn without_prompt(span: &str) -> &str {
    span.trim().trim_start_matches("$ ")
}

/// Whether words near a command forbid it, defer it, or give it to a person.
pub fn is_wary(text: &str) -> bool {
    const WORDS: &str = "never not don't don’t dont avoid forbidden manual manually operator hand later \
        example e.g rollback if unless when instead fails deprecated";
    const KOREAN: [&str; 10] =
        ["금지", "수동", "않", "말 것", "나중", "예시", "운영자", "사람이", "제외", "면 "];
    let prose: String = text.split([OPEN, super::markdown::CLOSE]).step_by(2).collect();
    let prose = fold(&prose);
    let mut words = prose.split(|c: char| !c.is_alphabetic() && !"'’.".contains(c));
    words.any(|word| WORDS.split_whitespace().any(|wary| wary == word.trim_end_matches('.')))
        || KOREAN.iter().any(|word| prose.contains(word))
}

/// What the words after a command expect of it.
#[derive(Clone, Copy)]
pub struct Expectation {
    number: u8,
    wording: Wording,
}

#[derive(Clone, Copy, PartialEq)]
enum Wording {
    /// "passes", or nothing at all.
    Passes,
    /// "exits 1" or "rc 1".
    Exits,
    /// "returns 1", which people say of exit codes and of output alike.
    Returns,
}

const PASSES: Expectation = Expectation { number: 0, wording: Wording::Passes };

impl Expectation {
    /// For words that name this number.
    fn of(number: u8, words: &str) -> Self {
        let returns = regex!(r"returns? *[=:]? *[0-9]").is_match(words)
            && !regex!("exit|status|code").is_match(words);
        Self { number, wording: if returns { Wording::Returns } else { Wording::Exits } }
    }
}

/// Reads the words after a command; `None` when they do not plainly say that it must pass.
pub fn expectation(after: &str) -> Option<Expectation> {
    let after = fold(&after.replace('\n', " "));
    let after = after.trim();
    if after.trim_matches(['.', ';', ',', '。']).is_empty() {
        return Some(PASSES);
    }
    if let Some(inner) = after.strip_prefix(['(', '（']) {
        let (inner, rest) = inner.split_once([')', '）'])?;
        return match exit_codes(inner)[..] {
            // A note may follow the code; only what leads up to it can disown the command.
            [exit] if !is_wary(exit_pattern().split(inner).next()?) => {
                // "(returns 0 matches)" counts something.
                let counts = regex!(r"returns? +[0-9]+ +[a-z]+s(?-u:\b)").find(inner);
                if counts.is_some_and(|found| {
                    !only_filler(found.as_str().rsplit(' ').next().unwrap_or_default())
                }) {
                    return None;
                }
                Some(Expectation::of(exit, inner))
            }
            [] if !is_wary(inner) => clause(inner).or_else(|| clause(rest)),
            _ => None,
        };
    }
    clause(after)
}

fn exit_pattern() -> &'static regex::Regex {
    regex!(
        r"(?:(?-u:\b)(?:exits?|rc|returns?)|종료 ?코드)(?: +(?:with|code|status))* *[=:]? *([0-9]{1,3})"
    )
}

fn exit_codes(text: &str) -> Vec<u8> {
    let mut codes: Vec<u8> =
        exit_pattern().captures_iter(text).filter_map(|c| c[1].parse().ok()).collect();
    codes.dedup();
    codes
}

/// The first clause must be a verdict and nothing else, or after an arrow must hold one.
fn clause(text: &str) -> Option<Expectation> {
    let first = first_clause(text)?;
    let arrow = ["→", "->", "=>", "⇒"].iter().any(|arrow| first.starts_with(arrow));
    let passing = regex!(
        "(?:pass(?:es|ed|ing)?|succeeds?|success(?:ful)?|green|clean|ok|통과|성공|(?:0|no) (?:fail(?:ures?|ed|s)?|errors?)|실패 ?0건?)"
    );
    let (expected, pattern) = match exit_codes(first)[..] {
        [] => (PASSES, passing),
        [exit] => (Expectation::of(exit, first), exit_pattern()),
        _ => return None,
    };
    let found = if arrow { pattern.find_iter(first).last() } else { pattern.find(first) }?;
    let (lead, tail) = (&first[..found.start()], &first[found.end()..]);
    let tail = tail.split(['(', ',', '—']).next()?;
    let plain = (only_filler(lead) || (arrow && !is_wary(lead))) && only_filler(tail);
    plain.then_some(expected)
}

fn first_clause(text: &str) -> Option<&str> {
    Some(text.split(';').next()?.split(". ").next()?.trim().trim_end_matches('.'))
}

fn only_filler(text: &str) -> bool {
    const FILLER: &str = "must should still all both each is are be stays remains runs and with without \
        no warnings errors failures cleanly tests expect expected expects to again now \
        이 가 은 는 을 를 로 으로 각각 모두 전부 전체 한다 된다 해야 함 이다 반환한다 끝난다";
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.all(|word| FILLER.split_whitespace().any(|filler| filler == word))
}

/// A search that is meant to find nothing passes with exit 1.
fn finds_nothing(command: &str, after: &str) -> Option<Expectation> {
    let searches = ["grep ", "rg ", "git grep "].iter().any(|name| command.starts_with(name));
    if !searches || command.contains('|') {
        return None;
    }
    let says_none = regex!(
        r"^[ (→:>-]*(?:[이가] *)?(?:0 ?건|(?:(?:finds|returns|has|prints) )?(?:nothing|(?:no|0) (?:matches|results|hits)))\)?\.?$"
    );
    let after = fold(after.trim());
    // In brackets only "returns" is read this way; other notes there leave a condition manual.
    let is_note = after.starts_with('(') && !after.starts_with("(returns 0");
    (says_none.is_match(&after) && !is_note)
        .then_some(Expectation { number: 1, wording: Wording::Exits })
}

/// With an explicit exit code beside it, any lone word is taken for a program.
pub fn is_shaped(span: &str, explicit: bool) -> bool {
    let unquoted = regex!(r#"'[^']*'|"[^"]*""#).replace_all(span, "''");
    let is_assignment = |word: &&str| word.split_once('=').is_some_and(|(name, _)| is_name(name));
    let words: Vec<&str> = unquoted.split_whitespace().skip_while(is_assignment).collect();
    let Some(first) = words.first() else { return false };

    let compares = words
        .get(1)
        .is_some_and(|word| ["=", "==", "!=", "<=", ">=", "->", "=>", "→"].contains(word));
    if has_gap(&unquoted, &words) || compares || uses_unset_variable(span) {
        return false;
    }
    match words.len() {
        1 => is_lone_program(first) || (explicit && is_program(first)),
        _ => is_program(first) || first.starts_with(['[', '!', '(', '{']),
    }
}

fn has_gap(unquoted: &str, words: &[&str]) -> bool {
    unquoted.contains('…') || words.contains(&"...") || regex!("<[^<> &(]+>").is_match(unquoted)
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_program(word: &str) -> bool {
    let word = word.trim_end_matches(';');
    word.starts_with(|c: char| c.is_ascii_lowercase() || "./~'".contains(c))
        && word.chars().all(|c| c.is_alphanumeric() || "._/+-~@'".contains(c))
}

fn is_lone_program(word: &str) -> bool {
    let is_script = word.ends_with(".sh") || (word.starts_with("./") && !word.ends_with('/'));
    LONE_PROGRAMS.split_whitespace().any(|name| name == word) || (is_script && is_program(word))
}

/// A variable that the command does not set stands for something that the reader should fill in.
fn uses_unset_variable(span: &str) -> bool {
    if !span.contains('$') {
        return false;
    }
    let expanded = regex!("'[^']*'").replace_all(span, "");
    regex!(r"\$\{?([A-Za-z_][A-Za-z0-9_]*)(:?[-?])?").captures_iter(&expanded).any(|found| {
        let name = &found[1];
        let is_set = [format!("{name}="), format!("for {name} "), format!(" {name};")];
        found.get(2).is_none()
            && !["HOME", "PWD", "PATH", "USER", "TMPDIR"].contains(&name)
            && !is_set.iter().any(|setting| span.contains(setting))
    })
}

#[cfg(test)]
mod tests {
    use super::super::markdown::CLOSE;
    use super::*;

    fn read(reader: fn(&str) -> Vec<Command>, command: &str, words: &str) -> String {
        let commands = reader(&format!("{OPEN}{command}{CLOSE} {words}"));
        match &commands[..] {
            [] => "manual".to_owned(),
            [only] if only.text == command => format!("exit {}", only.expected_exit),
            [only] => format!("prints {}", only.text.rsplit(' ').next().unwrap()),
            several => panic!("{several:?}"),
        }
    }

    /// A command, the words after it, and how that is read as a condition and after `verify:`.
    #[test]
    fn what_a_command_prints_is_not_how_it_exits() {
        for (command, words, as_condition, as_verify) in [
            ("pytest -q", "", "exit 0", "exit 0"),
            ("pytest -q", "returns 0", "exit 0", "exit 0"),
            ("./tool bad", "returns 2", "exit 2", "exit 2"),
            ("make check", "(returns 0)", "exit 0", "exit 0"),
            ("grep -q OLD f", "returns 1", "exit 1", "exit 1"),
            ("grep -c OLD f", "returns 0", "prints 0", "prints 0"),
            ("grep -c NEW f", "must return 1", "prints 1", "prints 1"),
            ("grep -ic OLD f", "(returns 0)", "prints 0", "prints 0"),
            ("grep --count OLD f", "→ returns 0", "prints 0", "prints 0"),
            ("grep -r OLD src | wc -l", "returns 0", "prints 0", "prints 0"),
            ("grep -c OLD f", "exits 1", "exit 1", "exit 1"),
            ("grep -c OLD f", "returns code 1", "exit 1", "exit 1"),
            ("grep -c OLD f", "returns status 0", "exit 0", "exit 0"),
            ("grep -c OLD f", "prints 0", "manual", "prints 0"),
            ("grep -c OLD f", "→ 0", "manual", "prints 0"),
            ("grep -c OLD f", "is 1200", "manual", "prints 1200"),
            ("grep -r OLD src", "returns 0 matches", "exit 1", "exit 1"),
            ("grep -r OLD src", "(returns 0 matches)", "exit 1", "exit 1"),
            ("jq length list.json", "returns 3", "manual", "prints 3"),
            ("python3 -c 'print(f())'", "returns 0", "manual", "prints 0"),
            ("python3 -c 'import f'", "returns 0", "exit 0", "exit 0"),
            ("./count.sh", "prints 7", "manual", "prints 7"),
            ("make deploy", "is run by the operator", "manual", "exit 0"),
        ] {
            assert_eq!(read(commands_in, command, words), as_condition, "{command} {words}");
            assert_eq!(read(forced, command, words), as_verify, "verify: {command} {words}");
        }
    }
}
