//! Rules, explained.

use crate::model::text;
use crate::setup::explain::{Explained, Explanation};
use crate::ui::page::{bold, dim, plain, state_of};
use crate::ui::{Page, Report};

const WIDTH: usize = 88;

impl Report for Explained {
    fn write(&self, page: &mut Page) {
        if let [rule] = &self.rules[..] {
            return explain(page, rule);
        }
        for rule in &self.rules {
            let level = match rule.level {
                Some(level) => format!("  set to {level}"),
                None if rule.adjustable => String::new(),
                None => "  always holds".to_owned(),
            };
            let name = plain(format!("{:24}", rule.name));
            page.line([
                name,
                state_of(&rule.severity, 10),
                plain(format!("{:12}", rule.category)),
                dim(level),
            ]);
        }
        page.labelled("next", "alfred explain RULE");
    }
}

fn explain(page: &mut Page, rule: &Explanation) {
    let level =
        rule.level.map_or(String::new(), |level| format!("; set to {level} in alfred.toml"));
    page.line([
        bold(rule.name),
        plain(" ("),
        state_of(&rule.severity, 0),
        plain(format!("{level})")),
    ]);
    page.gap();
    page.say(textwrap::fill(rule.purpose, WIDTH));
    page.gap();
    page.say("For example:");
    page.say(text::indent(rule.example, "    "));
    page.gap();
    page.say(textwrap::fill(&format!("To settle it: {}", rule.remedy), WIDTH));
    page.gap();
    if !rule.adjustable {
        return page.say("No setting or waiver changes this rule.");
    }
    page.say("Where it does not apply, a person can:");
    page.say(format!("    waive it in a plan's front matter   waive: {{ {}: [PATH] }}", rule.name));
    page.say(format!(
        "    set it under [review.rules]         {} = \"block\", \"warn\" or \"off\"",
        rule.name
    ));
}
