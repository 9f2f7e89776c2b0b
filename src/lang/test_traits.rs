//! What a test's text suggests about its worth. Runs decide; this only says which to ask for.

use super::TestCase;
use super::test_tokens::{is_literal, tokens};
use crate::regex;

impl TestCase {
    /// Whether it draws on chance or on the clock.
    pub fn uses_chance(&self) -> bool {
        regex!(r"(?i)\b(?:u?random|rand\w*|uuid\w*|time_ns|now|getpid|SystemTime)\b")
            .is_match(&self.body)
    }

    /// Whether all that it asserts is that something exists.
    pub fn only_asks_for_names(&self) -> bool {
        let asks = regex!(
            r#"(?x) ^(?:assert\ |\S*assertTrue\()\\?(?:hasattr|callable|(?:method|function|class|property)_exists)\(
            | ^\S*\(typeof\ [\w.]+\W+(?:toBe\(|toEqual\()?["']function["']
            | ^expect\([\w.]+\)\.(?:toBeDefined\(|toBeTruthy\(|toBeInstanceOf\(Function|toBeTypeOf\(["']function)"#
        );
        self.only_asserts(asks)
    }

    /// Whether neither it nor the `helpers` in its file call anything but what compares values and looks
    /// names up. A fixture, or something that it inherits, may have called anything.
    pub fn calls_nothing(&self, helpers: &str) -> bool {
        let text = format!("{} {}", regex!(r"class \w+ *\(").replace_all(helpers, ""), self.body);
        let mut used = regex!(r"\bself *\. *(\w+)|(\w+|[)\]>]) *\(").captures_iter(&text);
        let is_no_fixture = regex!(r"^(?:self|t|T|testing|test|it|def|fn|func|function|async)$");
        used.all(|found| found.get(1).or(found.get(2)).is_some_and(|it| is_built_in(it.as_str())))
            && super::words(&self.head).iter().all(|it| is_no_fixture.is_match(it))
    }

    /// Whether it only says again what `old` said, and `now`, which has taken its place, does not.
    pub fn repeats_what_was_lost(&self, old: &Self, now: Option<&Self>) -> bool {
        let is_lost = |text: &str| old.asserts(text) && !now.is_some_and(|it| it.asserts(text));
        let (own, were, are) =
            (self.values(), old.values(), now.map(Self::values).unwrap_or_default());
        let mut called = regex!(r"(\w+) *\(").captures_iter(&self.body);
        is_within(&own, &were)
            && called.all(|it| is_built_in(&it[1]) || old.words().contains(&it[1]))
            && (!is_within(&own, &are)
                || (!self.assertions.is_empty()
                    && self.assertions.iter().all(|it| is_lost(&it.text))))
    }

    /// Its numbers and strings, without its docstring.
    fn values(&self) -> Vec<&str> {
        let mut body = tokens(&self.body);
        let docstring = body.iter().take_while(|it| it.starts_with('"')).count();
        body.drain(..docstring);
        body.into_iter().chain(tokens(&self.head)).filter(|it| is_literal(it)).collect()
    }

    /// Whether all that it asserts is the project's version number.
    pub fn only_asks_for_the_version(&self) -> bool {
        let asks = regex!(r"^(?:assert |[\w.!]+\()[\w.:]*\b(?:__version__|VERSION)\b");
        self.only_asserts(asks)
    }

    fn only_asserts(&self, pattern: &regex::Regex) -> bool {
        !self.assertions.is_empty() && self.assertions.iter().all(|it| pattern.is_match(&it.text))
    }

    /// Whether it reads the text or the signatures of a module, or a file with one of these names.
    /// A constant among its `helpers` may do the reading.
    pub fn reads_source<'a>(
        &self,
        helpers: &str,
        mut names: impl Iterator<Item = &'a str>,
    ) -> bool {
        let words = self.words();
        let constants = regex!(r"(\w+)(?::&?\w+)?=([^=]*)").captures_iter(helpers);
        let used = constants.filter(|found| words.contains(&found[1])).map(|it| it[2].to_owned());
        let text = used.fold(self.body.clone(), |text, value| text + " " + &value);
        let of_module = regex!(
            r"getsource\(|inspect\.(?:signature|getfullargspec)\(|\.__file__\)\.read|open\(\w[\w.]*\.__file__[,)]"
        );
        let of_file = regex!(
            r"(?i)\bopen\(|read_?(?:file|text|to_string)|File\.read|include_str|file_get_contents"
        );
        let starts_a_program =
            regex!(r"subprocess|runpy|spawn|exec(?:Sync|File|\.Command)|Command::|system\(");
        of_module.is_match(&text)
            || (of_file.is_match(&text)
                && !starts_a_program.is_match(&text)
                && names.any(|name| text.contains(name)))
    }

    /// The members that it reads, in a language where a missing one is a value and no error.
    pub fn unchecked_members(&self) -> impl Iterator<Item = &str> {
        let is_lenient = regex!(r"\.[cm]?[jt]sx?$").is_match(&self.file);
        let members = regex!(r"\.(\w+)").find_iter(&self.body).map(|it| &it.as_str()[1..]);
        members.filter(move |_| is_lenient)
    }

    /// Whether its title is put together as it runs.
    pub fn has_computed_name(&self) -> bool {
        regex!(r#"["'`] *\+|\+ *["'`]"#).is_match(&self.name)
    }

    /// Whether a marker on it limits it to some platform, feature or kind of run.
    pub fn is_conditional(&self) -> bool {
        let head = self.head.replace(' ', "").replace("mark.parametrize", "");
        !self.skips.is_empty() || regex!(r"cfg(?:_attr)?\(|mark\.|@Tag|_test\]").is_match(&head)
    }
}

/// Whether `all` has each of these values at least as often.
fn is_within(values: &[&str], all: &[&str]) -> bool {
    let count = |among: &[&str], value: &str| among.iter().filter(|it| **it == value).count();
    values.iter().all(|it| count(values, it) <= count(all, it))
}

/// Whether a function is one of a language's or a runner's that only compares values or looks names up.
fn is_built_in(name: &str) -> bool {
    regex!(
        r"(?x) ^(?: assert (?:Not)? (?:Equal|True|False|In|Is|IsNot|IsNone|IsNotNone|HasAttr)? | expect
        | to(?:Be(?:Undefined|Defined|Truthy|Falsy)?|(?:Strict)?Equal|Contain|Match|Have(?:Length|Property)|String)
        | (?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual | ok | (?:Error|Fatal)f? | describe
        | if | in | not | and | or | typeof | hasattr | getattr | callable | dir | vars | len | set | sorted
        | isinstance | any | all | require | import | import_module | find_spec | keys | includes
        | exists(?:Sync)? | isfile | is_file | Path | Stat | join | dirname | listdir | readdirSync )$"
    )
    .is_match(name)
}

#[cfg(test)]
mod tests {
    use crate::lang::Source;
    use crate::workspace::{Content, TestSide};

    fn case(path: &str, body: &str) -> super::TestCase {
        let text = match path.ends_with(".py") {
            true => format!("def test_a():\n    {body}\n"),
            false => format!("test('a', () => {{ {body} }});\n"),
        };
        let content = Content::of(text.into_bytes());
        Source::parse(path, &content, &TestSide::default()).unwrap().test_code().cases.remove(0)
    }

    #[test]
    fn a_test_that_calls_nothing_is_told_from_one_that_does() {
        for (path, body, calls_nothing) in [
            ("test_a.py", "assert not hasattr(shop, 'fee')", true),
            ("test_a.py", "self.assertEqual(shop.RATE, 5)", true),
            ("test_a.py", "assert len(shop.fees()) == 2", false),
            ("test_a.py", "self.assertRenders('*a*', '<em>a</em>')", false),
            ("test_a.py", "self.assertEqual(self.cart.total, 0)", false),
            ("test_a.py", "assert getattr(shop, 'fee')(9) == 2", false),
            ("a.test.js", "assert.deepStrictEqual(Object.keys(shop), ['fee'])", true),
            ("a.test.js", "expect(shop.fee.toString()).not.toContain('10')", true),
            ("a.test.js", "expect(new Cart().total).toBe(0)", false),
        ] {
            assert_eq!(case(path, body).calls_nothing(""), calls_nothing, "{body}");
        }
        assert!(!case("test_a.py", "assert CART.total == 0").calls_nothing("CART=Cart()"));
        let with_fixture = case("test_a.py", "assert cart.total == 0");
        assert!(!super::TestCase { head: "(cart)".into(), ..with_fixture }.calls_nothing(""));
    }

    #[test]
    fn an_expectation_that_was_rewritten_is_known_in_other_words() {
        let (old, now) = (
            "assert fee(100) == 10; assert fee(0) == 0",
            "assert fee(100) == 12; assert fee(0) == 0",
        );
        for (body, repeats) in [
            ("assert fee(100) == 10", true),
            ("\"\"\"Buyers pay more.\"\"\"\n    paid = shop.fee(100)\n    assert 10 == paid", true),
            ("assert fee(0) == 0", false),
            ("assert fee(-100) == 10", false),
            ("assert tax(100) == 10", false),
        ] {
            let [own, old, now] = [body, old, now].map(|it| case("test_a.py", it));
            assert_eq!(own.repeats_what_was_lost(&old, Some(&now)), repeats, "{body}");
        }
    }

    #[test]
    fn a_test_that_only_looks_at_the_code_is_told_from_one_that_runs_it() {
        for (path, body, only_looks) in [
            ("test_a.py", "assert hasattr(shop, 'fee')", true),
            ("test_a.py", "assert 'def fee' in open(shop.__file__).read()", true),
            ("test_a.py", "assert '// 10' in Path('shop.py').read_text()", true),
            ("test_a.py", "assert fee(9) == (Path(__file__).parent / 'a.txt').read_text()", false),
            ("test_a.py", "assert '// 10' in SOURCE", true),
            ("test_a.py", "assert 'rate' in inspect.signature(fee).parameters", true),
            ("test_a.py", "subprocess.run(['shop.py']); assert open('out').read()", false),
            ("a.test.js", "expect(shop.fee).toBeDefined()", true),
            ("a.test.js", "expect(shop.fee(9)).toBeDefined()", false),
        ] {
            let test = &case(path, body);
            let found = test.only_asks_for_names()
                || test.reads_source(r#"SOURCE=open("shop.py").read()"#, ["shop.py"].into_iter());
            assert_eq!(found, only_looks, "{body}");
        }
    }
}
