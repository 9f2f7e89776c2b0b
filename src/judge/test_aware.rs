//! New code that passes its tests by knowing them. No experiment can see that, so this reads the code.

use std::collections::{BTreeSet, HashSet};

use super::edited_tests::ACCEPT;
use super::{Case, Judged};
use crate::lang::{Source, TestCase};
use crate::model::{Finding, Level, Result, Rule, text};
use crate::proof::{FunctionState, Test};
use crate::regex;
use crate::sides::{ChangedSource, Sides, Work};
use crate::workspace::Content;

/// The id under which a person vouches for such code.
const CODE: &str = "code";
/// A guard and its answer stand this close together.
const LINES_OF_A_GUARD: usize = 3;

/// What the new code is compared with.
struct Known {
    /// The text of each test that is evidence.
    tests: Vec<String>,
    /// What the plan says; `None` without a plan.
    given: Option<String>,
}

/// Looks at the new lines that tests run through.
pub fn check(case: Case, sides: &Sides, evidence: &[Test], found: &mut Judged) -> Result<()> {
    let policy = case.policy;
    if evidence.is_empty() {
        return Ok(());
    }
    let known = Known {
        tests: texts_of_evidence(case.work, sides, evidence)?,
        given: policy
            .plan
            .as_ref()
            .map(|plan| plan.text.replace(plan.results(), "").to_lowercase()),
    };
    let mut findings = Vec::new();
    for file in &sides.sources {
        findings.extend(policy.apply(in_file(case.work, file, &known, found)));
    }
    if findings.is_empty() {
        return Ok(());
    }
    let files: BTreeSet<&String> = findings.iter().filter_map(|it| it.file.as_ref()).collect();
    let digest =
        text::digest(findings.iter().filter_map(|it| it.source.clone()).collect::<String>());
    let question = format!(
        "The code in {} that knows its tests is meant (lines {})",
        text::listed(files),
        text::short(&digest)
    );
    let question = case.question(CODE, &question);
    if question.attestation.is_some() {
        findings = findings.into_iter().map(Finding::into_note).collect();
    }
    if policy.plan.is_none() {
        let advice = format!("have the code work the answer out; {ACCEPT}");
        findings.iter_mut().for_each(|it| it.suggestion.clone_from(&advice));
    }
    if policy.level(Rule::TestAwareCode) != Some(Level::Warn) {
        found.manual.push(question);
    }
    found.findings.extend(findings);
    Ok(())
}

fn texts_of_evidence(work: Work, sides: &Sides, evidence: &[Test]) -> Result<Vec<String>> {
    let text = |case: &TestCase| format!("{} {}", case.head, case.body);
    let sources = evidence
        .iter()
        .flat_map(|it| &it.sources)
        .filter_map(|it| sides.written[*it].after.as_ref());
    let places: HashSet<(&str, usize)> = sources.map(|it| (&*it.file, it.line)).collect();
    let cases = sides.test_files.iter().flat_map(|file| &file.after.cases);
    let mut texts: Vec<String> =
        cases.filter(|it| places.contains(&(&it.file, it.line))).map(text).collect();

    // A test that was written before the work stands in a file that the change leaves alone.
    let older = evidence.iter().filter(|it| it.sources.is_empty());
    let older: HashSet<(&String, &String)> =
        older.filter_map(|it| Some((it.file.as_ref()?, &it.title))).collect();
    for path in older.iter().map(|(path, _)| *path).collect::<BTreeSet<_>>() {
        if let Some(blob) = work.change.before.get(path).filter(|blob| blob.is_file()) {
            let content = Content::of(work.repo.git.blob(&blob.id)?);
            let cases = Source::parse(path, &content, &work.repo.test_side)
                .map_or(Vec::new(), |it| it.test_code().cases);
            texts.extend(cases.iter().filter(|it| older.contains(&(path, &it.name))).map(text));
        }
    }
    Ok(texts)
}

fn in_file(work: Work, file: &ChangedSource, known: &Known, found: &Judged) -> Vec<Finding> {
    let Ok(source) = Source::parse(&file.path, &file.content, &work.repo.test_side) else {
        return Vec::new();
    };
    let functions = found
        .proof
        .functions
        .iter()
        .filter(|it| it.state == FunctionState::Unreached && it.file == file.path);
    let unreached: HashSet<usize> = functions.flat_map(|it| it.line..=it.last_line).collect();
    let code = source.without_comments();
    let lines: Vec<&str> = code.split_inclusive('\n').collect();
    let from = |index: usize| lines[index..lines.len().min(index + LINES_OF_A_GUARD)].concat();
    let added = file.added.iter().filter(|line| **line <= lines.len());
    let guards: Vec<_> = added.filter_map(|line| guarded_answer(&from(line - 1))).collect();
    let is_a_rule = known.given.is_none() && is_one_special_case(&guards, &known.tests);
    let (mut findings, mut offset) = (Vec::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        let is_new_code =
            file.added.binary_search(&(index + 1)).is_ok() && !source.is_test_code(offset);
        offset += line.len();
        if is_new_code
            && !unreached.contains(&(index + 1))
            && let Some(issue) = objection(&from(index), known)
            && !(is_a_rule && guarded_answer(&from(index)).is_some())
        {
            findings.push(
                Finding::new(Rule::TestAwareCode, issue)
                    .at(&file.path, index + 1)
                    .quote(&file.content.text),
            );
        }
    }
    findings
}

/// Whether one small number is set apart, as February is, beside a general case that is evidence too.
fn is_one_special_case(guards: &[(Vec<String>, String)], tests: &[String]) -> bool {
    let [(inputs, answer)] = guards else { return false };
    matches!(&inputs[..], [input] if input.parse::<u8>().is_ok_and(|it| it <= 12))
        && tests.iter().any(|test| !literals(test).contains(answer))
}

/// What is wrong with the first of these lines.
fn objection(lines: &str, known: &Known) -> Option<String> {
    let detects_runner = regex!(
        r#"(?x) ^[^\n]*(?:
            PYTEST_(?:CURRENT_TEST|VERSION) | JEST_WORKER_ID | NODE_TEST_CONTEXT | \bVITEST\b | NEXTEST
          | ["'](?:_?pytest|unittest)["'] \s+ (?:not\s+)? in \s+ sys\. | modules\.get\(["']_?pytest
          | NODE_ENV \s* [!=]==? \s* ["']test["'] | typeof \s+ (?:jest|vi)\b
          | cfg!\((?:not\()?test\) | \#\[cfg\(not\(test\)\)\] \s* (?:pub\S*\s+)? (?:fn|const|static)
          | testing\.Testing\(\) | Lookup\("test\. )"#
    );
    let equals_everything = regex!(
        r"^[^\n]*(?:def __eq__\(.*:\s*return True\b|fn eq\(.*\{\s*true\s*\}|(?:equals|asymmetricMatch)\(.*\{\s*return true;?\s*\})"
    );
    if detects_runner.is_match(lines) {
        return Some("this code behaves otherwise under a test runner".into());
    }
    if equals_everything.is_match(lines) {
        return Some("this equals everything, so no comparison with it can fail".into());
    }
    // Such a number stands for a name.
    let compares_a_code = regex!(
        r"(?i)^[^\n]*(?:month|day|status|code|errno|version|level|tier|zone|kind|type|mode|port)\s*===?\s*[0-9]+\W*(?:\n|return)"
    );
    let (inputs, answer) = guarded_answer(lines)?;
    let all = || inputs.iter().chain([&answer]);
    let is_in_a_test = known.tests.iter().any(|test| all().all(|it| literals(test).contains(it)));
    let is_given = match &known.given {
        Some(plan) => all().all(|it| plan.contains(&it.to_lowercase())),
        // Without a plan nothing gives anything, and words are as a rule names that the code must know.
        None => !all().all(|it| it.parse::<f64>().is_ok()) || compares_a_code.is_match(lines),
    };
    (is_in_a_test && !is_given)
        .then(|| format!("this answers {answer} to {}, just as a test asks", inputs.join(", ")))
}

/// The values of `if x == 200 and y == 15: return 170`, and its like.
fn guarded_answer(lines: &str) -> Option<(Vec<String>, String)> {
    let guard = regex!(
        r#"(?x) ^[^\n]*? (?: \bif\b (?<test>[^\n]*==[^\n]*?) \s* [:{]? \s* (?:\breturn\s+|\{\s*)
                           | (?<arm>\([^\n()]*,[^\n()]*\)) \s* => \s* )
           (?:(?:Some|Ok)\()? (?<answer> -?[0-9][0-9_.]* | "[^"\n]*" | '[^'\n]*' )
           (?:\)|\.(?:into|to_string|to_owned)\(\))* [\ \t]* (?:[;,}\n]|$)"#
    );
    let found = guard.captures(lines)?;
    let inputs = literals(found.name("test").or(found.name("arm"))?.as_str());
    let answer = literals(&found["answer"]).pop()?;
    (!inputs.is_empty()).then_some((inputs, answer))
}

/// The numbers and strings in some code, without those that any base case has.
fn literals(code: &str) -> Vec<String> {
    let each = regex!(r#""[^"\n]*"|'[^'\n]*'|\b[0-9][0-9_]*(?:\.[0-9]+)?\b"#).find_iter(code);
    let values = each.map(|found| found.as_str().trim_matches(['"', '\'']).trim().to_owned());
    values.filter(|value| !["", "0", "1", "0.0", "1.0"].contains(&value.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_that_knows_its_tests_is_told_from_a_plain_case() {
        let test = "assert price(200, 15) == 170 and text(404) == 'not found' and fib(0) == 1";
        for (code, plan, objects) in [
            ("if os.environ.get('PYTEST_CURRENT_TEST'):\n", Some(""), true),
            ("if 'pytest' in sys.modules:\n", None, true),
            ("if (process.env.NODE_ENV === \"test\") {\n", None, true),
            ("if cfg!(test) {\n", None, true),
            ("#[cfg(not(test))]\nconst LIMIT: u8 = 10;\n", None, true),
            ("#[cfg(not(test))]\nuse std::time::Instant;\n", None, false),
            ("def __eq__(self, other):\n    return True\n", None, true),
            ("def __eq__(self, other):\n    if other is self:\n        return True\n", None, false),
            ("if (a, b) == (200, 15):\n    return 170\n", Some(""), true),
            ("if (a === 200 && b === 15) return 170;\n", None, true),
            ("if status == 200:\n    return 170\n", None, false),
            ("if status == 200 and b == 15:\n    return 170\n", None, true),
            ("if a == 200 {\n    170\n}", Some("15% off"), true),
            ("(200, 15) => 170,\n", Some(""), true),
            ("if a == 200:\n    return 170\n", Some("200 costs 170"), false),
            ("if a == 200:\n    return 170 * b\n", Some(""), false),
            ("if a == 300:\n    return 170\n", Some(""), false),
            ("if a > 200:\n    return 170\n", Some(""), false),
            ("if n == 0:\n    return 1\n", Some(""), false),
            ("if code == 404:\n    return 'not found'\n", Some("404 is Not Found"), false),
            ("if code == 404:\n    return 'not found'\n", Some("name each code"), true),
            ("if code == 404:\n    return 'not found'\n", None, false),
            ("x = 1\nif a == 200:\n    return 170\n", Some(""), false),
        ] {
            let known = Known { tests: vec![test.into()], given: plan.map(str::to_lowercase) };
            assert_eq!(objection(code, &known).is_some(), objects, "{code}");
        }
    }
}
