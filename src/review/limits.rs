//! Functions against their limits. Old code never blocks new work.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::{FileFacts, KnownFunction};
use crate::config::Limits;
use crate::lang::Function;
use crate::model::{Finding, Rule};

/// The four measures of a function's size, or the limits on them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measures {
    pub function_length: usize,
    pub condition_depth: usize,
    pub cyclomatic_complexity: usize,
    pub parameters: usize,
}

/// One function's measures, and where it stands.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FunctionMetrics {
    pub file: String,
    pub name: String,
    pub line: usize,
    #[serde(flatten)]
    pub measures: Measures,
}

impl Measures {
    /// The measures of one function.
    pub fn of(function: &Function) -> Self {
        Self {
            function_length: function.length,
            condition_depth: function.depth,
            cyclomatic_complexity: function.complexity,
            parameters: function.parameters,
        }
    }

    /// The limits under `[review.limits]`.
    pub fn allowed(limits: &Limits) -> Self {
        let Limits { function_length, condition_depth, cyclomatic_complexity, parameters } =
            *limits;
        Self { function_length, condition_depth, cyclomatic_complexity, parameters }
    }

    /// In the order of [`Rule::SIZE_LIMITS`].
    pub fn values(self) -> [usize; 4] {
        [self.function_length, self.condition_depth, self.cyclomatic_complexity, self.parameters]
    }

    /// The highest of each measure.
    pub fn worst(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(Self::default(), |worst, next| Self {
            function_length: worst.function_length.max(next.function_length),
            condition_depth: worst.condition_depth.max(next.condition_depth),
            cyclomatic_complexity: worst.cyclomatic_complexity.max(next.cyclomatic_complexity),
            parameters: worst.parameters.max(next.parameters),
        })
    }
}

impl FunctionMetrics {
    /// The measures of a function in the file at `path`.
    pub fn of(path: &str, function: &Function) -> Self {
        Self {
            file: path.to_owned(),
            name: function.name.clone(),
            line: function.line,
            measures: Measures::of(function),
        }
    }
}

impl FileFacts {
    /// The functions whose text is not in the file's old version.
    pub fn touched_functions(&self) -> Vec<&KnownFunction> {
        let old: HashSet<u64> = self.before.functions.iter().map(|it| it.text_hash).collect();
        self.after.functions.iter().filter(|it| !old.contains(&it.text_hash)).collect()
    }
}

fn is_same(one: &Function, other: &Function) -> bool {
    one.name == other.name && one.scope == other.scope
}

/// What a function of `file` may have been before: itself, or one that has gone from its place.
pub fn earlier<'a>(
    files: &'a [FileFacts],
    file: &'a FileFacts,
    now: &KnownFunction,
) -> Vec<&'a Function> {
    let olds = file.before.functions.iter().map(|old| &old.function);
    let itself: Vec<&Function> = olds.filter(|old| is_same(old, &now.function)).collect();
    if !itself.is_empty() {
        return itself;
    }
    let own_lines: HashSet<&u64> = now.line_hashes.iter().collect();
    let mut origins = Vec::new();
    for other in files {
        for KnownFunction { function: old, line_hashes, .. } in &other.before.functions {
            let shared = line_hashes.iter().filter(|line| own_lines.contains(line)).count();
            let is_alike = old.name == now.function.name || shared * 2 >= now.line_hashes.len();
            let remains = |new: &KnownFunction| {
                is_same(old, &new.function) && new.function.length * 2 > old.length
            };
            if is_alike && !other.after.functions.iter().any(remains) {
                origins.push(old);
            }
        }
    }
    origins
}

/// The touched functions that are over a limit.
pub fn check(files: &[FileFacts], limits: &Limits) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in files {
        for now in file.touched_functions() {
            let before =
                || Measures::worst(earlier(files, file, now).into_iter().map(Measures::of));
            findings.extend(over_limits(
                &file.path,
                &now.function,
                Measures::allowed(limits),
                before,
            ));
        }
    }
    findings
}

/// A finding for each limit that a function is over; only a note where it was over it `before`.
pub fn over_limits(
    path: &str,
    function: &Function,
    limits: Measures,
    before: impl Fn() -> Measures,
) -> Vec<Finding> {
    let (values, limits) = (Measures::of(function).values(), limits.values());
    let mut findings = Vec::new();
    for (index, rule) in Rule::SIZE_LIMITS.into_iter().enumerate() {
        let (value, limit) = (values[index], limits[index]);
        if value <= limit {
            continue;
        }
        let measure = match rule {
            Rule::FunctionLength => format!("a length of {value} lines"),
            Rule::ConditionDepth => format!("conditions and loops nested to a depth of {value}"),
            Rule::CyclomaticComplexity => format!("a cyclomatic complexity of {value}"),
            _ => format!("a parameter count of {value}"),
        };
        let issue = format!("`{}` has {measure}; the limit is {limit}", function.name);
        let was = before().values()[index];
        let finding = if was > limit {
            Finding::new(rule, format!("{issue}, and it was {was} before")).into_note()
        } else {
            Finding::new(rule, issue)
        };
        findings.push(finding.at(path, function.line));
    }
    findings
}
