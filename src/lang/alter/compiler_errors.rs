//! Reads the places of errors off the output of rustc, go, go vet, javac, Maven and tsc.

use std::sync::LazyLock;

use regex::Regex;

/// Each has the path and the line as its groups. None may match a warning or a stack trace.
const FORMS: [&str; 5] = [
    r"^\[ERROR\] (.+?):\[([0-9]+),[0-9]+\]",
    r"^(?:\[ERROR\] )?(.+?):([0-9]+):(?:[0-9]+:)? error",
    r"^(?:vet: )?(.+?\.go):([0-9]+):[0-9]+: ",
    r"^(.+?)\(([0-9]+),[0-9]+\): error",
    r"^(.+?):([0-9]+):[0-9]+ - error",
];

/// rustc gives the place on a line of its own, under the message.
const ARROW: &str = r"^--> (.+?):([0-9]+):[0-9]+$";

/// The lines of the file at `path` on which `output` reports an error.
pub fn lines(path: &str, output: &str) -> Vec<usize> {
    static PATTERNS: LazyLock<([Regex; 5], Regex)> = LazyLock::new(|| {
        let compile = |pattern| Regex::new(pattern).expect("the pattern is valid");
        (FORMS.map(compile), compile(ARROW))
    });
    let (forms, arrow) = &*PATTERNS;
    let (mut found, mut is_under_error) = (Vec::new(), false);
    for line in console::strip_ansi_codes(output).lines().map(str::trim) {
        let place = match arrow.captures(line) {
            // Later arrows belong to notes.
            Some(place) => std::mem::take(&mut is_under_error).then_some(place),
            None => forms.iter().find_map(|form| form.captures(line)),
        };
        if let Some(place) = place
            && is_same_file(&place[1], path)
            && let Ok(number) = place[2].parse()
        {
            found.push(number);
        }
        if ["error", "warning", "note", "help"].iter().any(|level| line.starts_with(level)) {
            is_under_error = line.starts_with("error");
        }
    }
    found
}

/// A compiler prints a path from wherever it runs, or an absolute one.
fn is_same_file(printed: &str, path: &str) -> bool {
    let mut names = Vec::new();
    for name in printed.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    let wanted: Vec<&str> = path.split('/').collect();
    if printed.starts_with('/') { names.ends_with(&wanted) } else { wanted.ends_with(&names) }
}
