//! Line coverage, from LCOV, Cobertura, JaCoCo or a Go profile.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use crate::runners::parse_xml;

/// What a run of the tests has reached.
#[derive(Debug, Default)]
pub struct Coverage {
    /// For each file, whether each line that can run did.
    files: BTreeMap<String, BTreeMap<usize, bool>>,
    /// For a Go profile, whose percentage is of statements: those that ran, and all.
    statements: Option<(usize, usize)>,
}

impl Coverage {
    /// The error says why the text is no coverage report.
    pub fn read(report: &str) -> Result<Self, String> {
        let mut coverage = Self::default();
        match report.trim() {
            xml if xml.starts_with('<') => coverage.read_xml(xml)?,
            profile if profile.starts_with("mode:") => coverage.read_go(profile),
            lcov if lcov.ends_with("end_of_record") => coverage.read_lcov(lcov),
            _ => {
                return Err(
                    "it is cut off, or neither LCOV, Cobertura, JaCoCo nor a Go profile".into()
                );
            }
        }
        if coverage.files.is_empty() { Err("it covers no line".into()) } else { Ok(coverage) }
    }

    fn note(&mut self, file: &str, line: &str, hits: &str) {
        if let Ok(line) = line.parse() {
            *self.files.entry(file.to_owned()).or_default().entry(line).or_default() |=
                hits.trim() != "0";
        }
    }

    fn read_lcov(&mut self, lcov: &str) {
        let mut file = "";
        for line in lcov.lines() {
            file = line.strip_prefix("SF:").unwrap_or(file);
            if let Some([number, hits, ..]) =
                line.strip_prefix("DA:").map(|data| data.split(',').collect::<Vec<_>>()).as_deref()
            {
                self.note(file, number, hits);
            }
        }
    }

    fn read_xml(&mut self, xml: &str) -> Result<(), String> {
        for line in parse_xml(xml)?.descendants().filter(|node| node.has_tag_name("line")) {
            let outer =
                |tag: &str| line.ancestors().find(|it| it.has_tag_name(tag))?.attribute("name");
            let file = line.ancestors().find_map(|outer| outer.attribute("filename"));
            if let (Some(file), Some(number), Some(hits)) =
                (file, line.attribute("number"), line.attribute("hits"))
            {
                self.note(file, number, hits);
            } else if let (Some(file), Some(number), Some(covered)) =
                (outer("sourcefile"), line.attribute("nr"), line.attribute("ci"))
            {
                // JaCoCo names a package as a directory, and counts a line's instructions.
                let path = Path::new(outer("package").unwrap_or_default()).join(file);
                self.note(&path.to_string_lossy(), number, covered);
            }
        }
        Ok(())
    }

    /// A block is there once for each test binary that could have run it.
    fn read_go(&mut self, profile: &str) {
        const LONGEST_BLOCK: usize = 10_000;
        let pattern = crate::regex!(
            r"(?mR)^((.+):([0-9]{1,9})\.[0-9]+,([0-9]{1,9})\.[0-9]+) ([0-9]{1,9}) ([0-9]+)$"
        );
        let mut blocks: BTreeMap<String, (usize, bool)> = BTreeMap::new();
        for block in pattern.captures_iter(profile) {
            let number = |group: usize| block[group].parse::<usize>().unwrap_or_default();
            for line in (number(3)..=number(4)).take(LONGEST_BLOCK) {
                self.note(&block[2], &line.to_string(), &block[6]);
            }
            blocks.entry(block[1].to_owned()).or_insert((number(5), false)).1 |= &block[6] != "0";
        }
        let ran = blocks.values().filter(|(_, ran)| *ran).map(|(count, _)| count).sum();
        self.statements = Some((ran, blocks.values().map(|(count, _)| count).sum()));
    }

    /// Rounded down to a tenth, so that 79.96 never shows as 80.
    pub fn percent(&self) -> f64 {
        let lines = || self.files.values().flat_map(|lines| lines.values());
        let (ran, all) =
            self.statements.unwrap_or((lines().filter(|ran| **ran).count(), lines().count()));
        (ran * 1000 / all.max(1)) as f64 / 10.0
    }

    /// Whether any of these lines ran; `None` when the report does not know them.
    pub fn reaches(&self, path: &str, lines: RangeInclusive<usize>) -> Option<bool> {
        let fits =
            |name: &&String| Path::new(name).ends_with(path) || Path::new(path).ends_with(name);
        let file =
            self.files.get(path).or_else(|| self.files.get(self.files.keys().find(fits)?))?;
        file.iter()
            .filter(|(line, _)| lines.contains(line))
            .map(|(_, ran)| *ran)
            .reduce(|a, b| a || b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_go_profile_gives_its_blocks_own_lines_and_counts_statements() {
        let profile = "mode: set\nm/a.go:3.14,9.2 1 0\nm/a.go:11.14,11.30 3 0\nm/a.go:3.14,9.2 1 1";
        let coverage = Coverage::read(profile).unwrap();
        assert_eq!(coverage.percent(), 25.0);
        let reached = [8..=8, 11..=11, 12..=14].map(|lines| coverage.reaches("a.go", lines));
        assert_eq!(reached, [Some(true), Some(false), None]);
    }

    #[test]
    fn reads_jacoco() {
        let report = r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
            <report name="r"><package name="com/shop"><sourcefile name="Cart.java">
            <line nr="3" mi="0" ci="4" mb="0" cb="0"/><line nr="7" mi="2" ci="0" mb="0" cb="0"/>
            </sourcefile></package></report>"#;
        let coverage = Coverage::read(report).unwrap();
        assert_eq!(coverage.percent(), 50.0);
        assert_eq!(coverage.reaches("src/main/java/com/shop/Cart.java", 6..=8), Some(false));
    }
}
