//! The ledger's Markdown. People edit it by hand, so the text around the table is kept.

use schemars::JsonSchema;
use serde::Serialize;

const COLUMNS: [&str; 6] = ["id", "category", "pattern", "frequency", "last_seen", "severity"];
const NEW: &str = "# Feedback ledger\n\n> Defects that keep coming back. `alfred ledger` keeps this table; you may edit it.\n\n\
    | id | category | pattern | frequency | last_seen | severity |\n|---|---|---|---|---|---|\n";

/// One defect, and how often it was seen.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Entry {
    pub id: String,
    pub category: String,
    pub pattern: String,
    pub frequency: u64,
    pub last_seen: String,
    pub severity: String,
}

/// The ledger's file, parsed.
#[derive(Clone, Debug, PartialEq)]
pub struct Ledger {
    /// Everything up to the first row.
    before: String,
    pub entries: Vec<Entry>,
    after: String,
}

fn cells(line: &str) -> Vec<String> {
    let line = line.trim().replace("\\|", "/");
    let inner = line.strip_prefix('|').unwrap_or(&line);
    inner.strip_suffix('|').unwrap_or(inner).split('|').map(|cell| cell.trim().to_owned()).collect()
}

impl Ledger {
    /// The error is a line and what is wrong with it.
    pub fn parse(markdown: &str) -> Result<Self, (usize, String)> {
        let markdown = if markdown.trim().is_empty() { NEW } else { markdown };
        let lines: Vec<&str> = markdown.split_inclusive('\n').collect();
        let header = lines.iter().position(|line| cells(&line.to_lowercase()) == COLUMNS);
        let header = header.ok_or_else(|| {
            (1, format!("there is no table with the columns {}", COLUMNS.join(" | ")))
        })?;
        let is_rule = |line: &&str| {
            line.contains('-') && line.chars().all(|c| c.is_whitespace() || "|-:".contains(c))
        };
        let first = header + 1 + usize::from(lines.get(header + 1).is_some_and(is_rule));
        let table =
            lines[first..].iter().take_while(|line| line.contains('|') || line.trim().is_empty());
        let rows: Vec<(usize, &&str)> =
            (first + 1..).zip(table).filter(|(_, line)| line.contains('|')).collect();
        let entries =
            rows.iter().map(|(number, line)| Entry::parse(line).map_err(|why| (*number, why)));
        Ok(Self {
            before: lines[..first].concat(),
            entries: entries.collect::<Result<_, _>>()?,
            after: lines[rows.last().map_or(first, |(number, _)| *number)..].concat(),
        })
    }

    /// The ledger as Markdown.
    pub fn render(&self) -> String {
        let end = if self.before.contains("\r\n") { "\r\n" } else { "\n" };
        let row = |Entry { id, category, pattern, frequency, last_seen, severity }: &Entry| {
            format!(
                "| {id} | {category} | {pattern} | {frequency} | {last_seen} | {severity} |{end}"
            )
        };
        let open = if self.before.ends_with('\n') { "" } else { end };
        format!(
            "{}{open}{}{}",
            self.before,
            self.entries.iter().map(row).collect::<String>(),
            self.after
        )
    }
}

impl Entry {
    fn parse(line: &str) -> Result<Self, String> {
        let [id, category, pattern, frequency, last_seen, severity] =
            cells(line).try_into().map_err(|cells: Vec<_>| {
                format!("a row has 6 cells, and this one has {}", cells.len())
            })?;
        let frequency = frequency
            .parse()
            .map_err(|_| format!("the frequency '{frequency}' is no whole number"))?;
        Ok(Self { id, category, pattern, frequency, last_seen, severity })
    }
}
