//! A change as the engine knows it: plain values, with no repository behind them.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::facts::{Test, Unit};
use super::scenario::{AlterationId, CommandId};
use crate::check::uses::{self, Use};
use crate::check::{Check, Origin};
use crate::lang::{Alteration, Marked};
use crate::model::{Kind, declares_dependencies, is_prose, text};
use crate::sides::{
    ChangedSource, EditScope, Layout, RevertibleFile, Sides, TestPart, Work, WrittenTest,
};

/// The tests that `--quick` does not ask for. A runner may run some all the same.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// The file and the title of each that is not chosen.
    pub far: Vec<(String, String)>,
    /// Of each other test in the source, for which there may be no time.
    pub near: Vec<(String, String)>,
}

/// What is judged.
#[derive(Debug, Default)]
pub struct Subject {
    pub commands: Vec<Command>,
    /// Something has changed that is no test, no prose and no comment.
    pub changes_code: bool,
    /// Something has changed that is not on the test side, if only prose.
    pub changes_more_than_tests: bool,
    pub changes_tests: bool,
    /// It edits a manifest or a lock file, and no set-up installs each side's own packages.
    pub shares_changed_packages: bool,
    /// Changed program files whose functions cannot all be read.
    pub unparsed: Vec<String>,
    /// It adds a file that is no test and no prose, and in which nothing can be knocked out.
    pub adds_unparsed_file: bool,
    /// Some functions that it edits can be put back, while its new names stay.
    pub has_old_functions: bool,
    /// Outside its functions it does more than import something, or give a value a name.
    pub changes_outside_functions: bool,
    /// Not even that: every changed line of code lies in one of `functions`, or is an import.
    pub changes_only_functions: bool,
    pub functions: Vec<Function>,
    pub mutants: Vec<Mutant>,
    pub marks: Vec<Mark>,
    pub hunks: Vec<Hunk>,
    /// The change is one hunk, so the old code is that hunk reverted.
    pub is_one_hunk: bool,
    pub effort: Effort,
    /// The new and edited tests are to run before all others.
    pub wants_first_look: bool,
    /// `None` without `--quick`.
    pub left_out: Option<LeftOut>,
    /// The tests in the changed files.
    pub written: Vec<WrittenTest>,
    /// The sets of edits that may have bent a test. The second is tried only if the first holds.
    pub edited_tests: Vec<EditedTests>,
    pub layout: Layout,
}

/// How much is tried.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// This job's share of the knock-outs, mutants and reverts.
    pub shard: Shard,
    /// Among how many jobs they were shared, if this one has their facts.
    pub shared_among: Option<usize>,
    /// The user has said how much to spend, so no experiment is left out for its cost.
    pub is_unlimited: bool,
    /// Only the tests near the change run, and only for the evidence.
    pub is_quick: bool,
    /// How many experiments may run side by side. 0 is as 1.
    pub jobs: usize,
}

/// What the change claims to be, and so has to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Claim {
    pub kind: Option<Kind>,
    /// It fails without evidence.
    pub needs_evidence: bool,
    /// It passes whether or not there is evidence, by the project's settings.
    pub needs_no_proof: bool,
}

/// One command that judges the change.
#[derive(Clone, Debug)]
pub struct Command {
    /// It stands for its tests where they cannot be told apart.
    pub as_test: Test,
    pub origin: Origin,
    pub usage: Use,
    pub is_final: bool,
    /// It names a file that the change adds, and so cannot pass on the old test side.
    pub names_new_file: bool,
    pub may_find_no_test: bool,
    /// It is no plain runner or linter, so a later command may need what it leaves.
    pub may_build: bool,
    /// A failing test may keep it from running something else.
    pub may_stop_early: bool,
    /// The command that runs the same, and goes on after a failure.
    pub past_failures: Option<CommandId>,
    /// It is such a command, and runs only in another's place.
    pub is_substitute: bool,
    /// The file and the line that ask for it.
    pub place: Option<(String, usize)>,
}

/// A function that the change adds or edits. Its index in [`Subject::functions`] is its id.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub file: String,
    pub name: String,
    pub line: usize,
    pub last_line: usize,
    pub is_new: bool,
    /// Only its name or its place is new.
    pub is_renamed: bool,
    /// Among the old functions it is just as it was.
    pub is_put_back: bool,
    /// It only logs, formats or the like, and is not reported.
    pub is_incidental: bool,
    /// Its place among those that are reported, by which shards share them.
    pub rank: usize,
    /// The probe that makes it crash. `None` where none can stand.
    pub crash: Option<AlterationId>,
    /// The probes that make it return a constant, each with its text.
    pub constants: Vec<(AlterationId, String)>,
}

/// One changed line, made wrong.
#[derive(Clone, Debug)]
pub struct Mutant {
    pub id: AlterationId,
    pub file: String,
    pub line: usize,
    pub shown: String,
}

/// Some changed lines of a function, and the probe that shows whether they run.
#[derive(Clone, Debug)]
pub struct Mark {
    pub id: AlterationId,
    /// Its index in [`Subject::functions`].
    pub function: usize,
    pub lines: RangeInclusive<usize>,
    pub what: Marked,
}

/// A part of the change that can be reverted by itself.
#[derive(Clone, Debug)]
pub struct Hunk {
    pub file: String,
    /// `None` for the whole file.
    pub lines: Option<RangeInclusive<usize>>,
    /// alfred can read its file's functions.
    pub is_parsed: bool,
}

/// Edits to the test side that are undone together.
#[derive(Clone, Debug, Default)]
pub struct EditedTests {
    /// Their paths at the base.
    pub files: Vec<String>,
    /// The start of what was taken out of them or replaced.
    pub diff: String,
    /// Nobody has said that they may change, so every command must pass without them.
    pub must_hold: bool,
    /// Somebody has said that their expectations may change.
    pub may_change: bool,
    /// They are part of a refactor.
    pub must_keep_results: bool,
    /// A value in their data or their helpers has changed.
    pub changes_data: bool,
    /// For each of the files, the tests that its edits can reach.
    pub scopes: Vec<EditScope>,
    /// One is a new file of tests, which is suspected only for the state that it may leave.
    pub adds_file_of_tests: bool,
}

/// One of several jobs that share the knock-outs, mutants and reverts between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    number: usize,
    count: usize,
}

/// Every alteration by its id, with the file that it is in.
pub type Alterations<'a> = Vec<(&'a ChangedSource, &'a Alteration)>;

impl Subject {
    /// Describes a change whose files have been read, without its commands.
    pub(super) fn of(sides: &Sides, effort: Effort) -> (Self, Alterations<'_>) {
        let mut subject = Self {
            changes_code: sides.changes_code,
            changes_more_than_tests: !sides.old_code.is_empty(),
            changes_tests: sides.test_files.iter().any(|it| it.part != TestPart::WithItsCode),
            unparsed: sides.unparsed.clone(),
            adds_unparsed_file: sides.adds_unparsed_file,
            has_old_functions: !sides.old_functions.is_empty(),
            changes_outside_functions: sides.changes_outside_functions,
            hunks: hunks_of(sides),
            effort,
            written: sides.written.clone(),
            layout: sides.layout.clone(),
            ..Self::default()
        };
        let (mut alterations, mut reported) = (Alterations::new(), 0);
        for source in &sides.sources {
            let mut number = |alteration| {
                alterations.push((source, alteration));
                alterations.len() - 1
            };
            for function in &source.functions {
                let target = &function.target;
                subject.functions.push(Function {
                    file: source.path.clone(),
                    name: target.name.clone(),
                    line: target.line,
                    last_line: target.last_line,
                    is_new: function.is_new,
                    is_renamed: function.is_new && function.has_an_old_body,
                    is_put_back: function.is_put_back,
                    is_incidental: target.is_incidental,
                    rank: reported,
                    crash: target.crash.as_ref().map(&mut number),
                    constants: target
                        .constants
                        .iter()
                        .map(|it| (number(it), it.shown.clone()))
                        .collect(),
                });
                let marks =
                    function.marks.iter().filter(|_| !target.is_incidental && !effort.is_quick);
                subject.marks.extend(marks.map(|mark| Mark {
                    id: number(&mark.alteration),
                    function: subject.functions.len() - 1,
                    lines: mark.lines.clone(),
                    what: mark.what,
                }));
                reported += usize::from(!target.is_incidental);
            }
        }
        let mutants =
            sides.sources.iter().flat_map(|it| it.mutants.iter().map(move |one| (it, one)));
        for (source, mutant) in mutants {
            let (file, shown) = (source.path.clone(), mutant.shown.clone());
            subject.mutants.push(Mutant { id: alterations.len(), file, line: mutant.line, shown });
            alterations.push((source, mutant));
        }
        let is_in_a_function = |hunk: &Hunk| {
            let holds = |it: &Function, lines: &RangeInclusive<usize>| {
                it.file == hunk.file && it.line <= *lines.start() && *lines.end() <= it.last_line
            };
            hunk.lines.as_ref().is_some_and(|own| subject.functions.iter().any(|it| holds(it, own)))
        };
        subject.changes_only_functions =
            !sides.changes_outside_functions && subject.hunks.iter().all(is_in_a_function);
        let code = sides.old_code.keys().filter(|it| !is_prose(&it.to_string()));
        let new_functions = subject.functions.iter().filter(|it| it.is_new);
        let is_in_a_hunk = |it: &Function| {
            subject.hunks[0].lines.as_ref().is_some_and(|lines| lines.contains(&it.line))
        };
        subject.is_one_hunk = subject.hunks.len() == 1
            && code.count() == 1
            && new_functions.into_iter().all(is_in_a_hunk);
        (subject, alterations)
    }

    /// Describes these checks, which `plan_path` may hold. Returns what each command runs.
    pub(super) fn add_commands(
        &mut self,
        work: Work,
        checks: &[Check],
        plan_path: Option<&str>,
    ) -> Vec<Check> {
        let new_files = work.change.files.iter().filter(|file| file.before.is_none());
        let new_files: Vec<String> = new_files.map(|file| file.path.to_string()).collect();
        self.shares_changed_packages = work.repo.config.dev.setup.is_none()
            && work.change.paths().any(|it| declares_dependencies(&it));
        let mut all = checks.to_vec();
        for check in checks {
            let script = &check.command.text;
            self.commands.push(Command {
                origin: check.origin,
                is_final: check.is_final,
                may_find_no_test: self.effort.is_quick || uses::may_find_no_test(script),
                names_new_file: new_files.iter().any(|path| script.contains(path)),
                place: plan_path.map(str::to_owned).zip(check.line),
                ..Command::new(script)
            });
        }
        for (id, check) in checks.iter().enumerate().filter(|(_, it)| it.origin == Origin::Suite) {
            if let Some(script) = uses::past_failures(&check.command.text) {
                let parts = script.split("; ");
                let may_stop_early =
                    parts.filter(|it| uses::use_of(it) == Use::Runs).any(uses::may_stop_early);
                let substitute =
                    Command { is_substitute: true, may_stop_early, ..self.commands[id].clone() };
                self.commands[id].past_failures = Some(all.len());
                self.commands.push(substitute);
                all.push(Check { origin: check.origin, ..Check::new(&check.id, &script) });
            }
        }
        all
    }

    /// Whether it adds a function that somebody would expect a test of.
    pub(super) fn adds_functions(&self) -> bool {
        self.functions.iter().any(|it| it.is_new && !it.is_incidental)
    }

    /// The written tests that a result may be of.
    pub(super) fn sources<'a>(&'a self, test: &'a Test) -> impl Iterator<Item = &'a WrittenTest> {
        test.sources.iter().map(|index| &self.written[*index])
    }
}

fn hunks_of(sides: &Sides) -> Vec<Hunk> {
    let of_file = |file: &RevertibleFile| -> Vec<Hunk> {
        // Where lines were only removed, the one that follows stands for them.
        let lines = file.hunks.iter().map(|it| it.lines.as_ref());
        let lines = lines.map(|own| own.map(|it| it.start + 1..=it.end.max(it.start + 1)));
        lines
            .map(|lines| Hunk { file: file.path.clone(), lines, is_parsed: file.is_parsed })
            .collect()
    };
    sides.revertible.iter().flat_map(of_file).collect()
}

impl Effort {
    /// The shares that this job judges, one after the other.
    pub(super) fn shards(self) -> Vec<Shard> {
        match self.shared_among {
            _ if self.is_quick => vec![Shard::EMPTY],
            Some(count) if self.shard == Shard::default() => {
                (1..=count).map(|number| Shard { number, count }).collect()
            }
            _ => vec![self.shard],
        }
    }
}

impl Command {
    /// The project's tests, run by this script.
    pub(super) fn new(script: &str) -> Self {
        Self {
            as_test: Test::other(Unit::Command, &text::one_line(script)),
            origin: Origin::Suite,
            usage: uses::use_of(script),
            is_final: false,
            names_new_file: false,
            may_find_no_test: uses::may_find_no_test(script),
            may_build: uses::use_of(script) != Use::Searches && !uses::is_project_wide(script),
            may_stop_early: uses::may_stop_early(script),
            past_failures: None,
            is_substitute: false,
            place: None,
        }
    }
}

impl Shard {
    /// For when only the evidence matters, and no function is to be reported.
    pub const EMPTY: Self = Self { number: 2, count: 1 };

    /// Whether the item with this index is this shard's to try.
    pub(super) fn holds(self, index: usize) -> bool {
        index % self.count == self.number - 1
    }

    /// How many jobs there are.
    pub fn count(self) -> usize {
        self.count
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, count) = text.split_once('/').unwrap_or_default();
        match (number.parse(), count.parse()) {
            (Ok(number), Ok(count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write K/N with K from 1 to N, such as 2/4".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Shard;

    #[test]
    fn shards_are_counted_from_one_and_share_everything_out() {
        for wrong in ["0/2", "3/2", "1", "1/0", "a/b", "-1/2", ""] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        for index in 0..7 {
            assert_eq!(shards.iter().filter(|shard| shard.holds(index)).count(), 1);
        }
    }
}
