//! The languages that alfred parses, one to a file.

use super::Language;

/// Declares each file as a module, and collects the languages that it defines.
macro_rules! languages {
    ($($file:ident: $($language:ident),+;)*) => {
        $(mod $file;)*
        static ALL: &[&Language] = &[$($(&$file::$language,)+)*];
    };
}

languages! {
    go: GO;
    java: JAVA;
    javascript: JAVASCRIPT, TYPESCRIPT, TSX;
    python: PYTHON;
    rust: RUST;
}

impl Language {
    /// The language of a file, by the ending of its name.
    pub fn of(path: &str) -> Option<&'static Self> {
        let extension = path.rsplit_once('.')?.1;
        let has_it = |language: &&Self| language.extensions.split(' ').any(|it| it == extension);
        ALL.iter().copied().find(has_it)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_compiles_and_finds_tests_and_assertions() {
        for language in ALL {
            let captures = language.compiled_query().capture_names();
            assert!(captures.contains(&"test") || captures.contains(&"test.mark"));
            assert!(captures.contains(&"assertion"), "{}", language.extensions);
        }
    }
}
