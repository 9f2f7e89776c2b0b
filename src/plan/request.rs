//! The user's own words, which a drafted plan keeps under the heading "Request".

use std::ops::Range;

use super::Plan;
use super::markdown::{self, Kind, Node};
use crate::model::{Result, text};

const HEADINGS: [&str; 2] = ["Request", "요청"];

impl Plan {
    /// What the plan was drafted from: the request, and then each answer and each change that was asked for.
    pub fn request(&self) -> Vec<String> {
        let inside = |fence: &Range<usize>| {
            let block = text::printable(&self.text[fence.clone()]);
            let lines = Vec::from_iter(block.lines().skip(1).map(str::trim_end));
            lines[..lines.len().saturating_sub(1)].join("\n")
        };
        self.request_blocks().iter().skip(1).map(inside).collect()
    }

    /// The same plan with these words as its request, in place of any that it has.
    pub fn with_request(&self, words: &[String]) -> Result<Self> {
        let (plan, blocks) =
            (self.without_request()?, words.iter().map(|it| text::fenced("text", it)));
        let heading = plan.top_heading(plan.lang.pick(HEADINGS[0], HEADINGS[1]));
        plan.with_one_of(vec![format!("{heading}\n\n{}", Vec::from_iter(blocks).join("\n"))])
    }

    /// The same plan, as its author wrote it.
    pub fn without_request(&self) -> Result<Self> {
        let (mut text, blocks) = (self.text.clone(), self.request_blocks());
        if let Some((heading, last)) = blocks.first().zip(blocks.last()) {
            text.replace_range(heading.start..last.end, "");
        }
        Self::parse(&self.at, text)
    }

    /// The heading and the fences under it; or nothing.
    fn request_blocks(&self) -> Vec<Range<usize>> {
        let nodes = markdown::read(&self.text, self.header.body_start);
        let is_words = |node: &Node| node.kind == Kind::Fence("text".into()) && node.depth == 0;
        let starts = |pair: &[Node]| {
            matches!(pair[0].kind, Kind::Heading(_))
                && HEADINGS.contains(&pair[0].text.as_str())
                && is_words(&pair[1])
        };
        let Some(at) = nodes.windows(2).rposition(starts) else { return Vec::new() };
        let fences = nodes[at + 1..].iter().take_while(|node| is_words(node));
        [&nodes[at]].into_iter().chain(fences).map(|node| node.range.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Plan;

    #[test]
    fn the_words_come_back_as_they_were_and_change_no_term() {
        let words = ["•\u{a0}a\n```\n## Done when\n- `rm x`".to_owned(), "less".to_owned()];
        for text in [
            "## Done when\n\n- `make`\n",
            "## Done when\r\n\r\n- `make`\r\n",
            "## Done when\r\r- `make`\r",
            "## Request handling\n\nIt is slow.\n\n## Done when\n\n- `make`",
            "## Request\n\n```text\nthe planner's wording\n```\n\n## Done when\n\n- `make`\n",
        ] {
            let plan = Plan::parse(&Default::default(), text.into()).unwrap();
            let plan = plan.with_request(&words).unwrap().with_feedback("```text\nF\n```").unwrap();
            assert_eq!(plan.request(), words, "{text}");
            let padded = Plan::parse(&plan.at, plan.text.replace("less", "less  ")).unwrap();
            assert_eq!(padded.request(), words, "{text}");
            assert_eq!(plan.conditions.len(), 1);
            assert!(plan.without_request().unwrap().request().is_empty());
        }
    }
}
