//! Line coverage, from LCOV, Cobertura or a Go profile.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use super::parse_xml;

/// For each file, whether each line that can run did.
#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<String, BTreeMap<usize, bool>>);

impl Coverage {
    /// The error says why the text is no coverage report.
    pub fn read(report: &str) -> Result<Self, String> {
        let mut coverage = Self::default();
        match report.trim() {
            xml if xml.starts_with('<') => coverage.read_cobertura(xml)?,
            profile if profile.starts_with("mode:") => coverage.read_go(profile),
            lcov if lcov.ends_with("end_of_record") => coverage.read_lcov(lcov),
            _ => return Err("it is cut off, or neither LCOV, Cobertura nor a Go profile".into()),
        }
        if coverage.0.is_empty() { Err("it covers no line".into()) } else { Ok(coverage) }
    }

    fn note(&mut self, file: &str, line: &str, hits: &str) {
        if let Ok(line) = line.parse() {
            *self.0.entry(file.to_owned()).or_default().entry(line).or_default() |=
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

    fn read_cobertura(&mut self, xml: &str) -> Result<(), String> {
        for line in parse_xml(xml)?.descendants().filter(|node| node.has_tag_name("line")) {
            let file = line.ancestors().find_map(|outer| outer.attribute("filename"));
            if let (Some(file), Some(number), Some(hits)) =
                (file, line.attribute("number"), line.attribute("hits"))
            {
                self.note(file, number, hits);
            }
        }
        Ok(())
    }

    /// Go counts statements, so each gets a line of its block.
    fn read_go(&mut self, profile: &str) {
        for block in crate::regex!(r"(?mR)^(.+):([0-9]+)\.[0-9]+,[0-9]+\.[0-9]+ ([0-9]+) ([0-9]+)$")
            .captures_iter(profile)
        {
            let number = |group: usize| block[group].parse::<u16>().map_or(0, usize::from);
            for line in (number(2) + 1..).take(number(3)) {
                self.note(&block[1], &line.to_string(), &block[4]);
            }
        }
    }

    /// Rounded down to a tenth, so that 79.96 never shows as 80.
    pub fn percent(&self) -> f64 {
        let lines = || self.0.values().flat_map(|lines| lines.values());
        (lines().filter(|ran| **ran).count() * 1000 / lines().count().max(1)) as f64 / 10.0
    }

    /// Whether any of these lines ran; `None` when the report does not know them.
    pub fn reaches(&self, path: &str, lines: RangeInclusive<usize>) -> Option<bool> {
        let fits =
            |name: &&String| Path::new(name).ends_with(path) || Path::new(path).ends_with(name);
        let file = self.0.get(path).or_else(|| self.0.get(self.0.keys().find(fits)?))?;
        file.iter()
            .filter(|(line, _)| lines.contains(line))
            .map(|(_, ran)| *ran)
            .reduce(|a, b| a || b)
    }
}
