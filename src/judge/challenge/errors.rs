//! Whether an error is the test's own, or comes from the project's code.

use crate::lang::words;
use crate::outside::Ended;
use crate::{regex, runners};

/// A failure, where a file that loads on the base does not load for an error in the code that it imports.
/// One that asks for a name which has gone, or that does not compile, has shown nothing.
pub fn counting_crashes(ended: Ended, file: &str, text: &str) -> Ended {
    let Ended::NotLoaded(why) = &ended else { return ended };
    let name = file.rsplit('/').next().unwrap_or(file);
    let missing = regex!(r#"['"]([^'"]+)['"]"#).captures(why).map(|it| it[1].to_owned());
    let is_its_own = why.contains(name)
        || runners::is_assertion(why)
        || missing.is_some_and(|it| words(&it).is_subset(&words(text)));
    let is_script = regex!(r"\.(?:py|[cm]?[jt]sx?)$").is_match(file);
    if is_script && !is_its_own { Ended::Failed(format!("on import: {why}")) } else { ended }
}

/// Whether a test has failed since it uses a private name that has gone, or mocks what is no longer there.
pub fn lacks_a_private_name(why: &str, text: &str) -> bool {
    let lacks = regex!(
        r#"(?x) (?:has\ no\ attribute|cannot\ import\ name)\ '(_[^_]\w*)' | does\ not\ have\ the\ attribute\ '(\w+)'
        | \b(_\w+)\ is\ not\ a\ function | [pP]roperty\ [`"](\w+)[`"]\ (?:does\ not\ exist|is\ not\ defined)"#
    );
    let name = lacks.captures(why).and_then(|found| found.iter().skip(1).flatten().next());
    name.is_some_and(|it| words(text).contains(it.as_str()))
}

/// Whether something has failed for want of a module or a package.
pub fn lacks_a_module(why: &str) -> bool {
    regex!(r"No module named|(?:Cannot find (?:module|package)|Failed to resolve import) .[^./]")
        .is_match(why)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_does_not_load_shows_something_only_if_the_code_is_at_fault() {
        for (file, why, is_failure) in [
            ("t/test_a.py", "ModuleNotFoundError: No module named 'decimals'", true),
            ("t/test_a.py", "ImportError: cannot import name 'cents' from 'shop.b'", true),
            ("t/test_a.py", "SyntaxError: invalid syntax", true),
            ("t/test_a.py", "ImportError: cannot import name 'refund' from 'shop.b'", false),
            ("t/test_a.py", "ModuleNotFoundError: No module named 'shop.b'", false),
            ("t/test_a.py", "AssertionError: assert 1 == 2", false),
            ("t/a.test.ts", "t/a.test.ts:3:1 - error TS2554: Expected 2 arguments", false),
            ("t/a_test.go", "undefined: Cents", false),
        ] {
            let ended =
                counting_crashes(Ended::NotLoaded(why.into()), file, "from shop.b import refund");
            assert_eq!(ended.is_failure(), is_failure, "{why}");
        }
    }

    #[test]
    fn a_private_name_is_the_tests_fault_only_if_the_test_uses_it() {
        for (why, is_its_fault) in [
            ("AttributeError: module 'shop' has no attribute '_tidy'", true),
            ("AttributeError: <module 'shop'> does not have the attribute 'time'", true),
            ("TypeError: cart._tidy is not a function", true),
            ("AttributeError: module 'shop' has no attribute '_cents'", false),
            ("AttributeError: module 'shop' has no attribute 'refund'", false),
        ] {
            assert_eq!(
                lacks_a_private_name(why, "patch('shop.time'); shop._tidy(shop.refund())"),
                is_its_fault,
                "{why}"
            );
        }
    }
}
