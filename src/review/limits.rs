//! Functions against their limits. Old code never blocks new work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::code::{Function, Source};
use super::subject::{File, Subject};
use crate::config::Limits;
use crate::model::{Category, Finding, Severity};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measures {
    pub function_length: usize,
    pub condition_depth: usize,
    pub cyclomatic_complexity: usize,
    pub parameters: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FunctionMetrics {
    pub file: String,
    pub name: String,
    pub line: usize,
    #[serde(flatten)]
    pub measures: Measures,
}

pub struct Rule {
    /// The key in `[review.limits]`.
    pub name: &'static str,
    measure: &'static str,
    advice: &'static str,
    lesson: &'static str,
}

pub const RULES: [Rule; 4] = [
    Rule {
        name: "function_length",
        measure: "a length of",
        advice: "move a part of it into a function of its own",
        lesson: "Functions grow past the length limit",
    },
    Rule {
        name: "condition_depth",
        measure: "conditions and loops nested to a depth of",
        advice: "return early, or extract the inner block",
        lesson: "Conditions and loops are nested too deeply",
    },
    Rule {
        name: "cyclomatic_complexity",
        measure: "a cyclomatic complexity of",
        advice: "split it by case, or put the cases in a table",
        lesson: "Functions branch more than the complexity limit allows",
    },
    Rule {
        name: "parameters",
        measure: "a parameter count of",
        advice: "pass the values that belong together as one",
        lesson: "Functions take too many parameters",
    },
];

impl Measures {
    pub fn of(function: &Function) -> Self {
        Self::from_values([
            function.length,
            function.depth,
            function.complexity,
            function.parameters,
        ])
    }

    pub fn allowed(limits: &Limits) -> Self {
        Self::from_values([
            limits.function_length,
            limits.condition_depth,
            limits.cyclomatic_complexity,
            limits.parameters,
        ])
    }

    fn from_values(
        [function_length, condition_depth, cyclomatic_complexity, parameters]: [usize; 4],
    ) -> Self {
        Self { function_length, condition_depth, cyclomatic_complexity, parameters }
    }

    /// In the order of [`RULES`].
    pub fn values(self) -> [usize; 4] {
        [self.function_length, self.condition_depth, self.cyclomatic_complexity, self.parameters]
    }

    pub fn worst(all: impl Iterator<Item = Self>) -> Self {
        all.fold(Self::default(), |worst, next| {
            Self::from_values(std::array::from_fn(|at| worst.values()[at].max(next.values()[at])))
        })
    }
}

impl FunctionMetrics {
    pub fn of(path: &str, function: &Function) -> Self {
        Self {
            file: path.to_owned(),
            name: function.name.clone(),
            line: function.line,
            measures: Measures::of(function),
        }
    }
}

/// The functions of a file whose text is not in its old version.
pub fn touched<'a>(file: &'a File) -> Vec<&'a Function> {
    let old: std::collections::HashSet<&str> = file
        .before
        .iter()
        .flat_map(|source| source.functions().map(|f| &source.text[f.bytes.clone()]))
        .collect();
    let new = file.after.iter().flat_map(|source| {
        source.functions().filter(|f| !old.contains(&source.text[f.bytes.clone()]))
    });
    new.collect()
}

/// What a function may have been before: itself, or one that has gone from its place.
pub fn earlier<'a>(files: &'a [File], file: &'a File, function: &Function) -> Vec<&'a Function> {
    let same = |a: &Function, b: &Function| a.name == b.name && a.scope == b.scope;
    let olds = |file: &'a File| file.before.iter().flat_map(Source::functions);
    let itself: Vec<&Function> = olds(file).filter(|old| same(old, function)).collect();
    if !itself.is_empty() {
        return itself;
    }
    let lines = |source: &'a Option<Source>, function: &Function| -> Vec<&'a str> {
        source
            .iter()
            .flat_map(|source| source.text[function.bytes.clone()].lines())
            .map(str::trim)
            .collect()
    };
    let own = lines(&file.after, function);
    let moved_here = |other: &'a File| {
        let gone = olds(other).filter(|old| {
            !other
                .after
                .iter()
                .flat_map(Source::functions)
                .any(|new| same(old, new) && new.length * 2 > old.length)
        });
        let alike = |old: &&Function| {
            lines(&other.before, old).iter().filter(|line| own.contains(line)).count() * 2
                >= own.len()
        };
        gone.filter(|old| old.name == function.name || alike(old)).collect::<Vec<_>>()
    };
    files.iter().flat_map(moved_here).collect()
}

pub fn check(subject: &Subject) -> Vec<Finding> {
    let limits = Measures::allowed(&subject.repo.config.review.limits);
    subject.files.iter().flat_map(|file| check_file(&subject.files, file, limits)).collect()
}

pub fn check_file(files: &[File], file: &File, limits: Measures) -> Vec<Finding> {
    let mut findings = Vec::new();
    for function in touched(file) {
        let (values, limits) = (Measures::of(function).values(), limits.values());
        for index in (0..RULES.len()).filter(|at| values[*at] > limits[*at]) {
            let Rule { name, measure, advice, lesson } = &RULES[index];
            let was = Measures::worst(earlier(files, file, function).into_iter().map(Measures::of))
                .values()[index];
            let unit = if index == 0 { " lines" } else { "" };
            let issue = format!(
                "`{}` has {measure} {}{unit}; the limit is {}",
                function.name, values[index], limits[index]
            );
            let finding = match was > limits[index] {
                true => Finding::new(
                    Severity::Low,
                    Category::Architecture,
                    name,
                    format!("{issue}, and it was {was} before"),
                ),
                false => {
                    Finding::new(Severity::High, Category::Architecture, name, issue).teach(lesson)
                }
            };
            findings.push(
                finding.at(file.path(), function.line).quote(&file.diff.after.text).suggest(advice),
            );
        }
    }
    findings
}
