//! Why a test failed, in one line.

use crate::model::text;
use crate::regex;

/// The line of a failure's text that says most about its cause.
pub fn cause(failure: &str) -> String {
    let failure = text::printable(failure);
    let lines = || failure.lines().map(str::trim).filter(|line| !line.is_empty());
    let marked = lines().rfind(|line| line.starts_with("E ") && line.contains("Error"));
    let named = || {
        lines().find(|line| {
            regex!(r"^[A-Za-z0-9_.]*(?:Error|Exception)(?: \[[^ ]+\])?: ").is_match(line)
        })
    };
    let telling = || {
        let words = regex!(r"(?i-u)error|assert|cannot|undefined|expected|not yet|not implemented");
        lines().find(|line| words.is_match(line) && !line.starts_with("at "))
    };
    let line = marked.map(|line| line[1..].trim()).or_else(named).or_else(telling);
    text::clip(
        &crate::model::secret::redact(line.or(lines().next()).unwrap_or("no reason given")),
        300,
    )
}

/// Whether an error outside the tests says only that they cover too little.
pub fn says_coverage_is_low(error: &str) -> bool {
    regex!(r"(?i)cover(?:age|ed).* threshold|threshold .*(?:not met|cover)|uncovered count")
        .is_match(error)
}

/// Whether a failure's reason, or a command's output, says that a name, module, parameter or file
/// is missing, or that the code did not build, as opposed to a wrong result.
pub fn says_name_is_missing(text: &str) -> bool {
    let missing = regex!(
        r"(?x)
        # Python
          (?:Import|ModuleNotFound|Attribute|Name|FileNotFound|Syntax|Indentation)Error(?::|$)
        | No\ module\ named | unexpected\ keyword\ argument | fixture\ '.*'\ not\ found
        | takes\ .*\ positional\ arguments?\ but | missing\ [0-9]+\ required\ .*argument
        | takes\ no\ arguments | can't\ open\ file | file\ or\ directory\ not\ found
        # JavaScript and TypeScript
        | is\ not\ a\ (?:function|constructor) | is\ not\ defined | does\ not\ provide\ an\ export
        | [Cc]annot\ find | Failed\ to\ (?:resolve|load) | no\ exported\ member | ENOENT
        | MODULE_NOT_FOUND | ERR_PACKAGE_PATH_NOT_EXPORTED | error\ TS[0-9]+ | TS[0-9]{4}:
        # Rust and Go
        | ^error\[E[0-9]+\] | could\ not\ compile | no\ test\ target\ named | couldn't\ read
        | \.go:[0-9]+:[0-9]+:\  | ^undefined:\  | \[(?:build|setup)\ failed\]
        # The JVM, C, Ruby, Perl, PHP and shells
        | NoSuch(?:Method|Field)(?:Error|Exception) | ClassNotFoundException | NoClassDefFoundError
        | COMPILATION\ ERROR | Compilation\ failed | [Uu]nresolved\ reference
        | undefined\ (?:reference|symbol|method|local\ variable|function) | undeclared
        | not\ declared\ in | no\ member\ named | is\ not\ a\ member\ of | no\ matching\ function
        | too\ (?:many|few)\ arguments | unknown\ type\ name | unknown\ keyword
        | wrong\ number\ of\ arguments | (?:Class|Interface)\ .*\ not\ found | Undefined\ constant
        | does\ not\ implement\ the | cannot\ be\ configured\ because | does\ not\ have\ the\ attribute
        | implicit\ declaration | uninitialized\ constant | cannot\ load\ such\ file
        | Undefined\ subroutine | Can't\ locate | is\ not\ exported\ by
        | command\ not\ found | [0-9]:\ [^\ ]+:\ not\ found$ | No\ such\ file\ or\ directory
        | No\ rule\ to\ make\ target | Missing\ script"
    );
    // An assertion may quote any of that, and what is missing from `None` is a wrong result.
    let wrong_result = regex!(
        r"(?x)
          ^(?:E\ +|>\ +)?(?:[A-Za-z.]*Assertion[A-Za-z]*|assert|Error:\ expect\(|[Ee]xpected|Received|left:|right:)
        | \ -\ (?:AssertionError|assert\ ) | DID\ NOT\ RAISE | 'NoneType'\ object | \ for\ nil\b"
    );
    let text = text::printable(text);
    let lacks_a_method =
        |line: &str| line.contains(" to respond to ") && !line.contains(" not to ");
    let says_so =
        |line| lacks_a_method(line) || missing.is_match(line) && !wrong_result.is_match(line);
    text.lines().map(str::trim).any(says_so)
}

/// What an error says is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Name,
    /// What was called is no function.
    Function,
    File,
    /// Or one too many was passed.
    Argument,
}

/// The words of an error that says that something is missing, where a bug in the code could have
/// raised it just as well. `None` for any other reason.
pub fn missing_names(reason: &str) -> Option<(Missing, Vec<&str>)> {
    const WORDING: &str = "No no such file or directory open not is a has attribute object module \
        name function defined undefined method for of Errno ENOENT";
    let wrong_call = regex!(
        r"([\w.]+)\(\) (?:missing [0-9]+ required|takes .* but|got an unexpected keyword argument '(\w+))"
    );
    if let Some(found) = wrong_call.captures(reason) {
        let names = found.iter().skip(1).flatten().flat_map(|it| it.as_str().split('.'));
        return Some((Missing::Argument, names.collect()));
    }
    let missing = if regex!("FileNotFoundError|ENOENT|No such file").is_match(reason) {
        Missing::File
    } else if reason.contains("is not a function") {
        Missing::Function
    } else if regex!(r"(?:Attribute|Name)Error|is not defined|undefined method").is_match(reason) {
        Missing::Name
    } else {
        return None;
    };
    let message = reason.split_once(": ").map_or(reason, |(_, message)| message);
    let is_a_name = |word: &&str| {
        !WORDING.split(' ').any(|known| known == *word) || message.contains(&format!("'{word}'"))
    };
    let words = regex!(r"[A-Za-z_]\w*").find_iter(message).map(|word| word.as_str());
    Some((missing, words.filter(is_a_name).collect()))
}

/// The key, attribute or method that some value turned out not to have.
pub fn missing_member(reason: &str) -> Option<&str> {
    let missing = regex!(
        r"KeyError: '(\w+)'|has no attribute '(\w+)'|\.(\w+) is not a function|of undefined \(reading '(\w+)'|undefined method [`'](\w+)"
    );
    let is_of_nothing = regex!("'NoneType' object| for nil").is_match(reason);
    let found = missing.captures(reason).filter(|_| !is_assertion(reason) && !is_of_nothing)?;
    Some(found.iter().skip(1).flatten().next()?.as_str())
}

/// Whether that was a key or a field, and no method.
pub fn says_data_is_missing(reason: &str) -> bool {
    regex!("KeyError|of undefined").is_match(reason)
}

/// Whether modules could not be loaded because they import each other.
pub fn says_import_is_circular(reason: &str) -> bool {
    regex!("partially initialized module|import cycle not allowed").is_match(reason)
}

/// Whether a test failed by comparing a result, and not by an error on the way there.
pub fn is_assertion(reason: &str) -> bool {
    regex!(r"(?i)assert|expect|\bwant\b|DID NOT RAISE|no reason given").is_match(reason)
}

/// Whether a test failed by an error that code raises for a value of the wrong shape.
pub fn is_crash(reason: &str) -> bool {
    let crash = regex!(
        r"(?:Key|Index|Type|Attribute|ZeroDivision|NoMethod)Error|runtime error|out of bounds"
    );
    crash.is_match(reason) && !is_assertion(reason)
}

/// Whether a file did not load for a name that it takes from other code, and not for how it calls that.
pub fn says_import_is_missing(reason: &str) -> bool {
    regex!(r"cannot import name|No module named|does not provide an export|Cannot find module|unresolved import|undefined: |cannot find (?:function|value|type|struct)")
        .is_match(reason) && !says_import_is_circular(reason)
}

/// The relative path that a test could not open.
pub fn missing_path(reason: &str) -> Option<&str> {
    let missing = regex!(
        r#"(?i)no such file or directory\W+(?:open )?['"]([^/'"][^'"]*)|open ([^/ ]\S*): no such file"#
    );
    let found = missing.captures(reason)?;
    Some(found.get(1).or(found.get(2))?.as_str().trim_start_matches("./"))
}

/// Whether two failures say the same, apart from paths and numbers.
pub fn is_same_cause(one: &str, other: &str) -> bool {
    let varying = regex!(r"\S*/\S*|0x[0-9a-f]+|[0-9]+");
    varying.replace_all(one, "") == varying.replace_all(other, "")
}

/// Whether a command failed only because its runner found nothing to run.
pub fn says_no_test_was_found(output: &str) -> bool {
    regex!(r"(?i)deselected|no tests ran|no tests? (?:files )?found").is_match(output)
}

/// Whether a command failed because the tree does not have its script or its recipe.
pub fn says_command_is_unknown(output: &str) -> bool {
    regex!(r"No rule to make target|Missing script|does not contain recipe|No such file")
        .is_match(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_name_is_told_from_a_wrong_result() {
        for text in [
            "AttributeError: module 'cart' has no attribute 'x'",
            "ImportError: cannot import name 'x' from 'cart'",
            "TypeError: total() got an unexpected keyword argument 'tax'",
            "TypeError: total() takes 1 positional argument but 2 were given",
            "TypeError: (0 , _cart.total) is not a function",
            "SyntaxError: The requested module './a.js' does not provide an export named 'x'",
            "error[E0425]: cannot find function `f` in crate `calc`",
            "# m/b\nb/b_test.go:3:26: undefined: F\nFAIL",
            "Undefined subroutine &Calc::double called at t/a.t line 3.",
            "Can't locate Calc.pm in @INC",
            "bash: line 1: double: command not found",
            "sh: 1: double: not found",
            "Assertion: Expected Cart (Class) to respond to #fee.",
            "MockExpectationError: the Cart class does not implement the instance method: fee",
            "Trying to configure method \"fee\" which cannot be configured because it does not exist",
            "NoMethodError: undefined method `fee' for Shop:Module",
            "a.cc:3:9: error: 'fee' was not declared in this scope",
            "Error: Class \"Shop\\Fee\" not found",
        ] {
            assert!(says_name_is_missing(text), "{text}");
        }
        for text in [
            "AssertionError: expected undefined to be 4",
            "AssertionError: assert 'cannot find it' == 'found'",
            "Error: expect(received).toBe(expected)\nReceived: \"x is not defined\"",
            "TypeError: Cannot read properties of undefined (reading 'x')",
            "AttributeError: 'NoneType' object has no attribute 'total'",
            "Failed: DID NOT RAISE <class 'AttributeError'>",
            "    with pytest.raises(AttributeError):",
            "a_test.go:3: got undefined: want 2",
            "assertion `left == right` failed",
            "KeyError: 'x'",
            "ExpectationNotMetError: expected Cart not to respond to :fee",
            "NoMethodError: undefined method `total' for nil:NilClass",
        ] {
            assert!(!says_name_is_missing(text), "{text}");
        }
    }
}
