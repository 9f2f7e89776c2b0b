//! The test cases in a file, and how much each of them asserts.

use std::ops::Range;

use tree_sitter::Node;

use super::{Function, Language, Source, text_of};
use crate::model::text::one_line;
use crate::regex;

#[derive(Clone, Debug)]
pub struct Case {
    pub file: String,
    pub name: String,
    pub line: usize,
    /// With the attributes and decorators above it.
    pub bytes: Range<usize>,
    /// Without comments, on one line.
    pub body: String,
    /// Those that can fail.
    pub assertions: Vec<String>,
    /// Skip, ignore, xfail and only markers: each one's line and text.
    pub markers: Vec<(usize, String)>,
    /// It runs once for each of several inputs.
    pub is_table: bool,
    /// Constructs that keep a failure from failing it, such as `if False:`.
    pub guards: usize,
}

impl Source<'_> {
    pub fn cases(&self) -> Vec<Case> {
        let candidates: Vec<&Function> = self
            .measured
            .functions
            .iter()
            .filter(|function| self.is_test_code(function.bytes.start))
            .collect();
        if candidates.is_empty() {
            return Vec::new();
        }
        let (bare, code) = (self.code(false), self.code(true));

        candidates.iter().filter_map(|function| self.read_case(function, &bare, &code)).collect()
    }

    fn read_case(&self, function: &Function, bare: &str, code: &str) -> Option<Case> {
        let node = self.node_at(&function.bytes)?;
        let (name, bytes) = self.as_case(function, node)?;
        let body = node.child_by_field_name("body")?.byte_range();
        let live = live_part(self.language, bare, body.clone());
        let head = bare.get(bytes.start..body.start)?;
        let mut assertions = assertions_in(bare.get(live.clone())?, code.get(live)?);
        assertions.extend(
            ["should_panic", "expected ="]
                .into_iter()
                .filter(|word| head.contains(word))
                .map(str::to_owned),
        );
        let whole = bare.get(bytes.clone())?;
        let lines = markers(whole).map(|(at, text)| (self.line_at(bytes.start + at), text));
        let is_table =
            regex!(r"parametrize|\.each|Parameterized|#\[(?:test_)?case|for ").is_match(whole);
        let guards = regex!(
            r"if \(?(?:False|false|0)(?: *[:){]| &&| and)|except \(?AssertionError|should_panic"
        )
        .find_iter(whole)
        .count();
        let (file, body) = (self.path.to_owned(), one_line(code.get(body)?));
        Some(Case {
            file,
            name,
            line: function.line,
            body,
            assertions,
            markers: lines.collect(),
            is_table,
            guards,
            bytes,
        })
    }

    /// The name and the bytes of the test that a function is.
    fn as_case(&self, function: &Function, node: Node) -> Option<(String, Range<usize>)> {
        if self.language.is_script() {
            return self.as_callback_case(node);
        }
        let is_lead =
            |node: &Node| ["attribute_item", "decorator", "line_comment"].contains(&node.kind());
        let leads = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling)
            .take_while(is_lead);
        let bytes = leads.last().unwrap_or(node).start_byte()..node.end_byte();
        let head = self.text.get(bytes.start..node.child_by_field_name("name")?.start_byte())?;
        let is_test = match self.language {
            Language::Python => function.name.starts_with("test") && !head.contains("fixture"),
            Language::Go => {
                regex!("^(?:Test|Fuzz)").is_match(&function.name) && function.name != "TestMain"
            }
            // A macro's template has no name that a runner would report.
            Language::Rust if function.name.starts_with('$') => false,
            _ => {
                regex!(r"#\[[\w:]*test(?:_case)?[\](]|@\w*Test(?:Factory)?(?-u:\b)").is_match(head)
            }
        };
        is_test.then(|| (function.name.clone(), bytes))
    }

    fn as_callback_case(&self, callback: Node) -> Option<(String, Range<usize>)> {
        let arguments = callback.parent().filter(|parent| parent.kind() == "arguments")?;
        let call = arguments.parent()?;
        let callee = text_of(call.child_by_field_name("function")?, self.text);
        let name = text_of(arguments.named_child(0)?, self.text).trim_matches(['"', '\'', '`']);
        let is_test = regex!(r"^(?:[xf]?it|x?test)(?:$|\.)").is_match(callee)
            && !regex!(r"\.(?:describe|before|after|step)").is_match(callee);
        is_test.then(|| (name.to_owned(), call.byte_range()))
    }
}

/// A body up to the first `return` that nothing guards.
fn live_part(language: Language, bare: &str, body: Range<usize>) -> Range<usize> {
    let text = bare.get(body.clone()).unwrap_or_default();
    let start = if language == Language::Python {
        bare[..body.start].rfind('\n').map_or(0, |at| at + 1)
    } else {
        body.start + text.find('\n').unwrap_or(0)
    };
    let lines = bare.get(start..body.end).unwrap_or_default().split_inclusive('\n');
    let indent = |line: &str| line.len() - line.trim_start().len();
    let top = lines.clone().find(|line| !line.trim().is_empty()).map(indent);
    let returns = |line: &&str| {
        Some(indent(line)) == top
            && ["return", "return;", "return None", "return Ok(());"].contains(&line.trim())
    };
    let live: usize = lines.take_while(|line| !returns(line)).map(str::len).sum();
    body.start..(start + live).max(body.start)
}

/// The assertions that can fail. `bare` is `code` with its strings blanked out.
pub fn assertions_in(bare: &str, code: &str) -> Vec<String> {
    let pattern = regex!(
        r"(?-u)(?:^|(?u:[^A-Za-z0-9_.]))(?:expect(?:\.\w+)?|fail|verify) ?\(|\b\w*[aA]ssert\w*\b|\.should\b|\b(?:raises|warns)\(|\bt\.(?:Error|Fatal|Fail|is|deepEqual|throws)\w*\(|\brequire\.[A-Z]|\bpanic!|\.unwrap_err\("
    );
    let lines = || bare.lines().zip(code.lines()).filter(|(_, line)| !line.trim().is_empty());
    let above = std::iter::once("").chain(lines().map(|(_, line)| line));
    lines()
        .zip(above)
        .filter(|((_, line), _)| !is_trivial(line.trim()))
        .flat_map(|((bare, line), above)| pattern.find_iter(bare).map(|_| claim(above, line)))
        .collect()
}

/// A call that always fails, as `t.Fatal` does, leaves the claim to the `if` above it.
fn claim(above: &str, line: &str) -> String {
    let always_fails = regex!(r"^(?:t\.(?:Error|Fatal|Fail)\w*\(|panic!|(?:\w+\.)?fail\()");
    if always_fails.is_match(line.trim()) && regex!(r"^(?:\} else |el)?if ").is_match(above.trim())
    {
        return one_line(&format!("{above} {line}"));
    }
    one_line(line)
}

fn is_trivial(line: &str) -> bool {
    let constant = regex!(
        r"(?-u)(?:assert(?:!|True|\.ok)?[ (]+(?:True|true|1|not False|!false)\s*(?:[,);]|$)|expect\((?:true|1)\)|(?:\bor True|\|\| true)\s*(?:[,);]|$))"
    );
    // An `expect` without a matcher, and a Python tuple, which is always true.
    let inert = regex!(r#"^expect\([^()]*(?:\([^()]*\))?\);$|^assert \(.+ == .+, "[^"]*"\)$"#);
    // Two calls may differ: that is how one tests a cache, or a hash.
    constant.is_match(line)
        || inert.is_match(line)
        || compared_with_itself(line).is_some_and(|side| !side.contains('('))
}

/// Whether an assertion holds for nearly any result.
pub fn is_vague(line: &str) -> bool {
    regex!(r"is not None$|toBe(?:Defined|Truthy)\(|assert(?:Is)?NotN(?:one|ull)\(").is_match(line)
        || compared_with_itself(line).is_some()
}

fn compared_with_itself(line: &str) -> Option<&str> {
    let compared = regex!(
        r"^assert (.+?) == (.+)$|assert!?\((.+?) ={2,3} (.+)\);?$|(?:_eq!|[eE]quals?)\((.+), (.+)\);?$|expect\((.+)\)\.to\w+\((.+)\);?$"
    );
    let sides: Vec<&str> =
        compared.captures(line)?.iter().skip(1).flatten().map(|side| side.as_str()).collect();
    (sides[0] == sides[1]).then_some(sides[0])
}

/// Skip, ignore, xfail and only markers in code whose strings are blanked out, with their offsets.
pub fn markers(bare: &str) -> impl Iterator<Item = (usize, String)> {
    let pattern = regex!(
        r"(?-u)\bmark\.(?:skip(?:if)?|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|@(?:unittest\.)?(?:skip\w*|expectedFailure)\b|\bskipTest\(|\bSkipTest\b|\b__test__ *= *False|#\[ignore\b|#\[cfg_attr\((?u:[^\]])*\bignore\b|#\[cfg\((?:any\(\)|false)\)\]|\b(?:it|test|describe|suite|context|this|ctx|t)(?:\.\w+)?\.(?:skip|only|todo|skipIf|runIf|fails|failing)\b|(?m:^)[ \t]*(?:xit|xtest|xdescribe|fdescribe)\(|\b[tb]\.Skip(?:f|Now)?\(|@(?:Disabled\w*|Ignore)\b|\bassume(?:True|False)\(|\{ *(?:skip|todo|only): *true"
    );
    pattern
        .find_iter(bare)
        .map(|found| (found.start(), found.as_str().trim().trim_end_matches('(').to_owned()))
}
