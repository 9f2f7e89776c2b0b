//! The changed lines, branches and inline functions that no test executes, in functions that one calls.

use super::Analysis;
use super::probes::Probes;
use crate::lang::Marked;
use crate::model::text;
use crate::proof::result::{Gap, GapKind};
use crate::proof::subject::Mark;

impl<'a> Analysis<'a> {
    /// This shard's marks that no test so far has passed, without those that lie inside another.
    pub(super) fn unexecuted(&self, probes: &Probes) -> Vec<&'a Mark> {
        let mut marks: Vec<&Mark> = self.subject.marks.iter().collect();
        marks.retain(|it| {
            self.is_wanted(&self.subject.functions[it.function])
                && self.is_executed(probes, it.function)
                && !probes.is_unbuilt(it.id)
                && !probes
                    .baselines
                    .iter()
                    .any(|baseline| baseline.run.executed.contains_key(&it.id))
        });
        marks.dedup_by(|inner, outer| {
            inner.function == outer.function && inner.lines.end() <= outer.lines.end()
        });
        marks
    }

    /// Lists them as gaps, the longest first, and says no more than the runs have shown.
    pub(super) fn report_marks(&mut self, probes: &Probes) {
        let tried = probes.baselines.iter().map(|it| it.tests.len()).sum();
        let tried = format!("the {} tried; --budget tries all", text::plural(tried, "test"));
        let (kind, tests) = match self.blind_spot(probes) {
            _ if probes.is_out_of_time => (GapKind::NotChecked, &*tried),
            _ if probes.baselines.iter().any(|it| it.has_lost_some) => {
                (GapKind::NotChecked, "the tests that could be tried")
            }
            Some(_) => (GapKind::NeverExecuted, "any test that passes here"),
            None => (GapKind::NeverExecuted, "any test"),
        };
        let mut marks = self.unexecuted(probes);
        marks.sort_by_key(|it| std::cmp::Reverse(it.lines.end() - it.lines.start()));
        for mark in marks {
            let (function, (first, last)) =
                (&self.subject.functions[mark.function], mark.lines.clone().into_inner());
            let what = match mark.what {
                Marked::InlineFunction => "an inline function".to_owned(),
                Marked::Branch => "a branch".to_owned(),
                Marked::Statements if first == last => "a line".to_owned(),
                Marked::Statements => format!("{} lines", last - first + 1),
            };
            let gap = Gap::new(kind, format!("{what} of `{}` never ran in {tests}", function.name));
            self.out.proof.gaps.push(gap.at(&function.file, first, last));
        }
    }
}
