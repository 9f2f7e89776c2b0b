//! Migrations, which no experiment runs on real data. Each is named, and one that drops data waits
//! for a person.

use super::{Case, Judged, edited_tests};
use crate::model::{Finding, Result, Rule, is_migration, text};
use crate::proof::{Gap, GapKind};
use crate::regex;
use crate::workspace::FileDiff;

/// The id under which a person vouches for them.
const MIGRATION: &str = "migration";

/// Adds a gap, or else a finding and a question, for each migration that a change adds or edits.
pub fn check(case: Case, judged: &mut Judged) -> Result<()> {
    let (repo, change) = (case.work.repo, case.work.change);
    let is_own = |path: &str| is_migration(path) && !repo.test_side.holds(path);
    if !change.paths().any(|it| is_own(&it)) {
        return Ok(());
    }
    let diffs = change.diffs(repo)?.only(|it| it.exists() && is_own(&it.path));
    let (mut findings, mut texts) = (Vec::new(), String::new());
    for (path, text, drops) in
        diffs.map(|it| (it.path.clone(), it.after.text.clone(), new_drops(it)))?
    {
        let finding = |line: &usize| {
            Finding::new(
                Rule::MigrationDropsData,
                "this migration drops a column or a table, with its data",
            )
            .at(&path, *line)
            .quote(&text)
        };
        let own = case.policy.apply(drops.iter().map(finding));
        if own.is_empty() {
            let gap = Gap::new(
                GapKind::Migration,
                "a migration, which no experiment has run on existing data",
            );
            judged.proof.gaps.push(gap.in_file(&path));
        } else {
            texts += &text;
        }
        findings.extend(own);
    }
    if !findings.is_empty() && case.enforces(Rule::MigrationDropsData) {
        let mut files: Vec<&str> = findings.iter().filter_map(|it| it.file.as_deref()).collect();
        files.dedup();
        let digest = text::digest(texts);
        let question = format!(
            "The data that {} drops may go (edits {})",
            text::listed(files),
            text::short(&digest)
        );
        judged.manual.push(case.question(MIGRATION, &question));
    }
    for finding in findings.iter_mut().filter(|_| case.policy.plan.is_none()) {
        finding.suggestion += &format!("; {}", edited_tests::ACCEPT);
    }
    judged.findings.extend(findings);
    Ok(())
}

fn new_drops(diff: &FileDiff) -> Vec<usize> {
    let mut lines = drops(&diff.path, &diff.after.text);
    lines.retain(|it| diff.is_added(*it));
    lines
}

/// The lines that drop a column or a table on the way up.
fn drops(path: &str, text: &str) -> Vec<usize> {
    // A squashed migration only repeats others.
    if regex!(r"[./_]down\.sql$").is_match(path) || regex!(r"(?m)^\s+replaces = ").is_match(text) {
        return Vec::new();
    }
    let forward = only_forward(text);
    let by_call = regex!(
        r"\b(?:RemoveField|DeleteModel|drop_(?:column|table|join_table)|remove_(?:columns?|reference|belongs_to|timestamps)|t\.remove|drop(?:Columns?|Table(?:IfExists)?|IfExists)|removeColumn|Schema::drop)\b[ (]|about to drop the"
    );
    let in_sql = regex!(
        r#"(?ix) \bDROP\s+(?:TABLE|SCHEMA)\s+(?:IF\s+EXISTS\s+)?["`\[]?(?<table>[\w.]+) | \bTRUNCATE\s+\S | \bDROP\s+COLUMN\b
        | \bALTER\s+TABLE\s+(?:\S+\s+){1,4}?DROP\s+(?<word>\S+)"#
    );
    // SQLite alters a table by copying it to a new one, which then takes its name.
    let kept = regex!(r#"(?i)\b(?:RENAME\s+TO|CREATE\s+TEMP(?:ORARY)?\s+TABLE)\s+["`\[]?([\w.]+)"#)
        .captures_iter(&forward);
    let kept: Vec<&str> = kept.map(|it| it.extract::<1>().1[0]).collect();
    let is_no_data = regex!(
        r"(?i)^(?:CONSTRAINT|INDEX|KEY|PRIMARY|FOREIGN|CHECK|DEFAULT|NOT|IDENTITY|EXPRESSION)\b"
    );
    let in_sql = in_sql.captures_iter(&forward).filter(|found| {
        found.name("table").is_none_or(|it| !kept.contains(&it.as_str()))
            && found.name("word").is_none_or(|it| !is_no_data.is_match(it.as_str()))
    });
    let ends =
        by_call.find_iter(&forward).map(|it| it.end()).chain(in_sql.map(|it| it.get_match().end()));
    let mut lines: Vec<usize> = ends.map(|end| forward[..end].lines().count()).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}

/// The text without comments, imports, the way back down, and what changes only Django's idea of the
/// schema. Lines keep their numbers.
fn only_forward(text: &str) -> String {
    let way = regex!(
        r"(?ix) ^\s*(?:--\s*(?:\+goose|\+migrate|migrate:)\s*
        | (?:(?:export|public|async|def|function|const|func|fn)\s+)+(?:self\.)? | (?:module\.)?exports\. | dir\. | (?:async\s+)?)
        (?<way>up|down)(?:grade\w*)?\s*(?:[(=:{]|do\b|$)"
    );
    let (mut is_down, mut left_out_from) = (false, None);
    let mut kept = String::new();
    for whole in text.split_inclusive(['\r', '\n']) {
        let line = whole.trim_end_matches(['\r', '\n']);
        let indent = line.len() - line.trim_start().len();
        if let Some(found) = way.captures(line) {
            is_down = found["way"].eq_ignore_ascii_case("down");
        }
        left_out_from = left_out_from.filter(|from| indent > *from || line.trim().is_empty());
        let start =
            regex!(r"\b(?:reverse_sql|state_operations)\s*=").find(line).map(|it| it.start());
        let is_aside = regex!(r"^\s*(?:#|--|//|import |from \S+ import )").is_match(line);
        if !is_down && !is_aside && left_out_from.is_none() {
            kept += &line[..start.unwrap_or(line.len())];
        }
        kept += &whole[line.len()..];
        left_out_from = left_out_from.or(start.map(|_| indent));
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_loses_data_on_the_way_up_counts() {
        for (text, lines) in [
            (
                "operations = [\n  migrations.RemoveField(\n  ),\n  migrations.DeleteModel('A'),\n]",
                &[2, 4][..],
            ),
            (
                "migrations.AddField('a')\nmigrations.RemoveIndex('b')\n# migrations.RemoveField('c')",
                &[],
            ),
            (
                "  state_operations=[\n    migrations.RemoveField('a'),\n  ],\n  migrations.DeleteModel('B')",
                &[4],
            ),
            ("RunSQL('ALTER TABLE a ADD b int', reverse_sql='ALTER TABLE a DROP b')", &[]),
            (
                "def upgrade():\n  op.add_column('a')\ndef downgrade() -> None:\n  op.drop_column('a')",
                &[],
            ),
            (
                "def downgrade():\n  pass\ndef upgrade():\n  batch.drop_column('a')\n  op.drop_index('b')",
                &[4],
            ),
            ("def change\n  remove_column :a, :b\n  remove_index :a, :b\nend", &[2]),
            ("def up\n  create_table :a\nend\ndef down\n  drop_table :a\nend", &[]),
            (
                "exports.up = k => k.schema.dropTable('a')\nexports.down = k => k.schema.dropTable('b')",
                &[1],
            ),
            ("ALTER TABLE \"User\"\n  DROP COLUMN \"name\";\ndrop table if exists b;", &[2, 3]),
            (
                "alter table a drop b;\nalter table a drop constraint c;\nalter table a alter d drop not null;",
                &[1],
            ),
            ("DROP TABLE \"a\";\nALTER TABLE \"new_a\" RENAME TO \"a\";\nDROP INDEX b;", &[]),
            (
                "/*\n - You are about to drop the column `b`\n*/\nDROP TABLE a;\nALTER TABLE c RENAME TO a;",
                &[2],
            ),
            ("-- Old\rDROP TABLE a;\r", &[1]),
            ("-- Old\r\nDROP TABLE a;\r\n-- migrate:down\r\nDROP TABLE b;\r\n", &[2]),
            ("-- +goose Up\nCREATE TABLE a (b int);\n-- +goose Down\nDROP TABLE a;", &[]),
        ] {
            assert_eq!(super::drops("migrations/1.sql", text), lines, "{text}");
        }
        assert!(super::drops("migrations/1_a.down.sql", "DROP TABLE a;").is_empty());
    }
}
