//! Reads a reviewer's report: alfred's JSON, or either of hiway-kit's Markdown layouts.

use std::fmt;

use clap::ValueEnum;
use serde_json::Value;

use crate::agent::Role;
use crate::model::{Category, Finding, Severity, json_objects, secret::redact, text};
use crate::regex;

/// Why a reviewer's answer is no report.
#[derive(Debug, PartialEq)]
pub enum Unusable {
    Empty,
    CutOff,
    Partial,
    Echo,
    Unreadable(&'static str),
    Failed(String),
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "it is empty",
            Self::CutOff => "it is cut off",
            Self::Partial => "it covers only a part of the change",
            Self::Echo => "it repeats the request or its template",
            Self::Unreadable(why) => why,
            Self::Failed(why) => why,
        })
    }
}

/// Severity alone blocks: "accept" above a high finding does not help, nor "reject" above a low one.
pub fn read(reply: &str, role: Role) -> Result<Vec<Finding>, Unusable> {
    let is_markdown = ["## 판정", "보안 상태", "## 완료:", "스캔 결과 요약", "리뷰 보고서"]
        .iter()
        .any(|mark| reply.lines().any(|line| line.starts_with('#') && line.contains(mark)));
    match reply.trim() {
        "" => Err(Unusable::Empty),
        reply if is_markdown => markdown(reply, role),
        reply => json(reply, role),
    }
}

fn finding(role: Role, severity: Severity, rule: Option<&str>, issue: &str) -> Finding {
    let category = match role {
        Role::Spec => Category::Spec,
        Role::Security => Category::Security,
        _ => Category::Convention,
    };
    let issue = text::clip(&text::one_line(issue), 1000);
    let finding =
        Finding::foreign(severity, category, &text::one_line(rule.unwrap_or("reviewer")), &issue)
            .suggest("fix this, and validate again");
    let placeless = regex!(r"(?:(?:in|at|on) )?(?:`?[\w./-]+\.[a-z]{1,4}:[0-9]+`?|`?[\w.-]+/[\w./-]+\.[a-z]{1,4}`?|line [0-9]+):?").replace_all(&issue, "");
    if role == Role::Spec { finding } else { finding.with_lesson(&text::one_line(&placeless)) }
}

fn json(reply: &str, role: Role) -> Result<Vec<Finding>, Unusable> {
    let reports = json_reports(reply)?;
    // In the middle of a sentence a report is spoken of, not given.
    let ends_a_line = reply.lines().any(|line| line.trim_end_matches(['`', ' ']).ends_with('}'));
    let reports = if ends_a_line { reports } else { Vec::new() };
    let mut findings = Vec::new();
    for report in &reports {
        let listed = report["findings"]
            .as_array()
            .ok_or(Unusable::Unreadable("it has no list of findings"))?;
        let verdict = report["verdict"].as_str().unwrap_or_default().to_lowercase();
        require_grounds(verdict == "accept" || (verdict == "reject" && !listed.is_empty()))?;
        findings.extend(listed.iter().map(|item| json_finding(item, role)));
    }
    if reports.is_empty() {
        Err(Unusable::Unreadable("it holds no verdict"))
    } else {
        findings.into_iter().collect()
    }
}

fn json_reports(reply: &str) -> Result<Vec<Value>, Unusable> {
    if regex!(r#""accept"\s*\|\s*"reject"|accept ?\| ?reject"#).is_match(reply) {
        return Err(Unusable::Echo);
    }
    let reports: Vec<Value> =
        json_objects(reply).filter(|value| value.get("verdict").is_some()).collect();
    if reply.matches("\"verdict\":").count() > reports.len()
        || (reports.is_empty() && reply.contains("{\""))
    {
        return Err(Unusable::CutOff);
    }
    Ok(reports)
}

fn require_grounds(holds: bool) -> Result<(), Unusable> {
    holds.then_some(()).ok_or(Unusable::Unreadable(
        "its verdict is not to accept, yet it names no finding that says why",
    ))
}

fn json_finding(item: &Value, role: Role) -> Result<Finding, Unusable> {
    let words = |field: &str| item[field].as_str().filter(|text| !text.trim().is_empty());
    let severity = words("severity").and_then(|word| Severity::from_str(word, true).ok());
    let severity = severity.ok_or(Unusable::Unreadable("a finding has no known severity"))?;
    let issue = words("issue")
        .or(words("message"))
        .ok_or(Unusable::Unreadable("a finding does not say what is wrong"))?;
    let mut found = finding(role, severity, words("rule"), issue);
    found.category = words("category")
        .and_then(|word| Category::from_str(word, true).ok())
        .unwrap_or(found.category);
    if let Some(lesson) = words("lesson").filter(|_| role != Role::Spec) {
        found = found.with_lesson(&text::clip(&text::one_line(lesson), 300));
    }
    found.suggestion = words("suggestion").map_or(found.suggestion, redact);
    found.line =
        item["line"].as_u64().map(|line| line as usize).or_else(|| words("line")?.parse().ok());
    Ok(Finding {
        file: words("file").map(text::one_line),
        code_example: words("code_example").map(redact),
        ..found
    })
}

fn markdown(reply: &str, role: Role) -> Result<Vec<Finding>, Unusable> {
    let lines = prose_lines(reply);
    let closing =
        lines.last().and_then(|line| line.strip_prefix("## 완료:")).ok_or(Unusable::CutOff)?;
    let verdicts = |line: &&&str| line.starts_with("## 판정");
    let verdict: String = lines.iter().filter(verdicts).copied().collect();
    let named =
        ["REJECT", "CONDITIONAL", "ACCEPT"].iter().filter(|word| verdict.contains(**word)).count();
    if named > 1 || closing.contains("N건") {
        return Err(Unusable::Echo);
    }
    if is_partial(closing, &lines) {
        return Err(Unusable::Partial);
    }
    let is_scan =
        lines.iter().any(|line| line.contains("스캔 결과 요약") || line.contains("보안 상태"));
    if named == 0 && !is_scan {
        return Err(Unusable::Unreadable("it holds no verdict"));
    }
    let findings = markdown_findings(&lines, role);
    require_grounds(findings.iter().any(Finding::blocks) || !claims_to_block(&lines, &verdict))?;
    Ok(findings)
}

fn prose_lines(reply: &str) -> Vec<&str> {
    let mut in_fence = false;
    reply
        .lines()
        .map(str::trim)
        .filter(|line| {
            in_fence ^= line.starts_with("```") && !reply.starts_with("```");
            !in_fence && !line.starts_with("```") && !line.is_empty()
        })
        .collect()
}

fn is_partial(closing: &str, lines: &[&str]) -> bool {
    !closing.trim_start().starts_with("전체")
        || lines.iter().any(|line| line.starts_with("## 완료: 부분"))
}

/// The verdict, the state line or the table of counts says that something blocks.
fn claims_to_block(lines: &[&str], verdict: &str) -> bool {
    let counted =
        regex!(r"(?i)^\|[^|]*(?:critical|high)[^|]*\| *[1-9]|보안 상태.*(?:critical|high)");
    verdict.contains("REJECT")
        || verdict.contains("CONDITIONAL")
        || lines.iter().any(|line| counted.is_match(line))
}

fn markdown_findings(lines: &[&str], role: Role) -> Vec<Finding> {
    let title =
        regex!(r"^(?:### \[([CHML])\] *(?:ATK-[0-9]+:)?|\*\*\[([CHML])-[0-9]+\]) *(.*?)\**$");
    let field = regex!(r"^(?:- *)?\**(위치|파일|해결)\**:\**(.*)");
    let (mut findings, mut in_dependencies) = (Vec::<Finding>::new(), false);
    for line in lines {
        in_dependencies = if line.starts_with('#') {
            line.contains("의존성 취약점")
        } else {
            in_dependencies
        };
        if let Some(found) = title.captures(line) {
            let letter = found.get(1).or(found.get(2)).map_or("", |letter| letter.as_str());
            findings.extend(
                severity_starting(letter).map(|severity| finding(role, severity, None, &found[3])),
            );
        } else if let Some((found, last)) = field.captures(line).zip(findings.last_mut()) {
            fill(last, &found[1], found[2].trim());
        } else if in_dependencies {
            let severity = line.split('|').find_map(|cell| {
                Severity::from_str(cell.trim_matches(|c: char| !c.is_alphabetic()), true).ok()
            });
            findings.extend(severity.map(|severity| {
                finding(Role::Security, severity, Some("dependency"), line.trim_matches('|'))
            }));
        }
    }
    findings
}

fn severity_starting(letter: &str) -> Option<Severity> {
    Severity::value_variants()
        .iter()
        .copied()
        .find(|severity| severity.to_string().starts_with(&letter.to_lowercase()))
}

fn fill(finding: &mut Finding, field: &str, value: &str) {
    if field == "해결" {
        finding.suggestion = Some(redact(value))
            .filter(|advice| !advice.is_empty())
            .unwrap_or(finding.suggestion.clone());
    } else if let Some(place) = regex!("^`?([^`:]+)(?::([0-9]+))?").captures(value) {
        finding.file = Some(place[1].to_owned());
        finding.line = place.get(2).and_then(|line| line.as_str().parse().ok());
    }
}
