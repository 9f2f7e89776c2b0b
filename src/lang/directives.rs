//! Comments that a compiler, a bundler or a test runner acts on.

use tree_sitter::Node;

use super::Source;
use crate::regex;

impl<'a> Source<'a> {
    /// The part of a comment that is a directive, without any explanation beside it.
    pub(super) fn directive(&self, comment: Node) -> Option<&'a str> {
        let text = self.text_of(comment).trim();
        let pattern = match self.language.name() {
            _ if comment.start_byte() == 0 && text.starts_with("#!") => return Some(text),
            "py" | "rb"
                if comment.start_position().row < 2
                    && regex!(r"coding[:=]\s*[\w.-]+").is_match(text) =>
            {
                return Some(text);
            }
            "py" => regex!(r"^#\s*(?:cython|distutils):.*"),
            "rb" => {
                regex!(r"^#\s*(?:-\*-.*)?(?:frozen.string.literal|shareable_constant_value):.*")
            }
            "go" => regex!(r"^//(?:go:| \+build|export |line ).*"),
            "js" | "ts" | "tsx" => regex!(
                r"(?x) @ts-(?:expect-error|ignore|nocheck|check)\b | ^///\s*<(?:reference|amd-).*
                | @(?:jsx\w*|(?:jest|vitest)-environment(?:-options)?)\b.* | @(?:flow|vite-ignore|ngInject)\b
                | [@\#]__[A-Z_]+__ | (?s:\b(?:webpack|turbopack)[A-Z]\w*\s*:.*)"
            ),
            // Doctrine and Symfony read these, and PHPUnit the second kind.
            "php" => regex!(
                r"(?s)@(?:[A-Z]\w*[\\(]|(?:dataProvider|testWith|depends|expectedException|requires)\b).*"
            ),
            // The compiler reads this escape as a line's end, and what follows as code.
            "java" => regex!(r"^//.*\\u+000[adAD].*"),
            _ => return None,
        };
        pattern.find(text).map(|found| found.as_str())
    }

    /// Whether a comment begins the output that a Go example must print.
    pub(super) fn begins_expected_output(&self, comment: Node) -> bool {
        self.path.ends_with("_test.go")
            && regex!(r"(?i)^/[/*]\s*(?:unordered )?output:").is_match(self.text_of(comment))
    }
}
