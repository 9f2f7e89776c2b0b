//! The body of a pull request: each plan's report, between two marks. The rest is people's own.

use crate::checklist::Validation;
use crate::model::text;
use crate::plan::Plan;
use crate::report::{RunReport, markdown};
use crate::workspace::Repo;

const START: &str =
    "<!-- alfred report: `alfred merge --pr` rewrites what stands between these marks -->";
const END: &str = "<!-- end of alfred report -->";
/// GitHub takes 65,536 characters.
const LONGEST: usize = 60_000;

/// alfred's part of the body.
pub fn of(repo: &Repo, plans: &[Plan], validations: &[Validation]) -> String {
    let parts = validations.iter().enumerate().map(|(at, held)| match plans.get(at) {
        Some(plan) => part(repo, plan, held),
        None => held.results.clone(),
    });
    format!("{START}\n\n{}\n\n{END}\n", within_limit(parts.collect::<String>().trim_end()))
}

/// Without a record of this very validation, the results that it wrote into the plan must do.
fn part(repo: &Repo, plan: &Plan, held: &Validation) -> String {
    match RunReport::load(&repo.store, &plan.at.key, None) {
        Ok(Some(report)) if report.fingerprint.as_ref() == Some(&held.fingerprint) => {
            markdown::render(&report)
        }
        _ => {
            let (title, path) =
                (text::markdown_text(&plan.header.title), text::code_span(&plan.path));
            format!("## {title}\n\nPlan: {path}\n\n{}\n", held.results)
        }
    }
}

/// It is cut before an item or a heading, since a cut in a fence or a code span would let text out.
fn within_limit(markdown: &str) -> String {
    if markdown.len() <= LONGEST {
        return markdown.to_owned();
    }
    let starts = crate::regex!(r"\n(?:- |#)").find_iter(markdown).map(|found| found.start());
    let cut = starts.take_while(|at| *at < LONGEST).last().unwrap_or_default();
    format!("{}\n\n`alfred report` has the rest.", &markdown[..cut])
}

/// A body with alfred's part replaced by `own`, or added if it has none.
pub fn updated(body: &str, own: &str) -> String {
    match body.find(START).zip(body.rfind(END)).filter(|(start, end)| start < end) {
        Some((start, end)) => {
            format!("{}{}{}", &body[..start], own.trim_end(), &body[end + END.len()..])
        }
        None => format!("{}\n\n{own}", body.trim_end()).trim_start().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::{END, START, updated, within_limit};

    #[test]
    fn what_people_wrote_around_the_report_stays() {
        let own = format!("{START}\nnew\n{END}\n");
        for (body, after) in [
            (
                format!("Hi\r\n{START}\r\nold {END} old\r\n{END}\r\nBye"),
                format!("Hi\r\n{START}\nnew\n{END}\r\nBye"),
            ),
            ("Only mine\n".to_owned(), format!("Only mine\n\n{own}")),
            (String::new(), own.clone()),
        ] {
            assert_eq!(updated(&body, &own), after);
        }
    }

    #[test]
    fn a_long_body_is_not_cut_inside_a_fence() {
        let cut =
            within_limit(&format!("- a\n  ```\n{}  ```\n", "  - <b>\n".repeat(100)).repeat(100));
        assert!(cut.len() < 65_536);
        assert_eq!(cut.matches("```").count() % 2, 0);
    }
}
