//! Cuts the one-line text of a test into tokens again, and tells its values and checks from the rest.

use crate::regex;

/// Without the type after a number, and without the message of a Go test.
pub fn tokens(code: &str) -> Vec<&str> {
    let token = regex!(
        r#"(?s)"(?:[^"\\]|\\.)*"|`[^`]*`|'(?:[^'\\]|\\.[\w{}]*)'|-?[0-9][\w.]*|\w+|[=!]==?|\S"#
    );
    let typed_number = regex!(r"^(-?[0-9][0-9_.]*?)_?(?:[ui](?:8|16|32|64|128|size)|f32|f64)$");
    let plain = |token| Some(typed_number.captures(token)?.get(1)?.as_str());
    let mut all = Vec::new();
    for token in token.find_iter(code).map(|found| found.as_str()) {
        // What a Go test says when it fails is nothing that it expects.
        let is_message =
            matches!(all[..], [.., "t", ".", "Errorf" | "Fatalf" | "Error" | "Fatal", "("]);
        if !(is_message && is_literal(token)) {
            all.push(plain(token).unwrap_or(token));
        }
    }
    all
}

/// The language's own errors count too, since no change can rename them.
pub fn is_literal(token: &str) -> bool {
    regex!(
        r#"(?sx) ^(?: ["`']. | -?[0-9] | (?i:true|false)$
          | (?:Value|Type|Key|Index|Lookup|Attribute|Runtime|OS|ZeroDivision|Overflow|NotImplemented|Range|Syntax)Error$ )"#
    )
    .is_match(token)
}

/// Whether a call is the test framework's, and not the code's.
pub fn is_check(callee: &str) -> bool {
    regex!(r"(?i:assert|expect|require|should|equal)|^(?:eq|is|ok|not|to|to(?:Be|Have|Match|Throw|Contain)\w*)$").is_match(callee)
}
