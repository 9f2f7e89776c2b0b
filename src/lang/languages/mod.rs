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
    c: C, CPP;
    go: GO;
    java: JAVA;
    javascript: JAVASCRIPT, TYPESCRIPT, TSX;
    php: PHP;
    python: PYTHON;
    ruby: RUBY;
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

    /// Related languages share a table, so a kind need only be in one of their grammars.
    #[test]
    fn every_kind_with_a_role_is_in_the_grammar() {
        for language in ALL {
            for kind in language.roles.iter().flat_map(|(_, kinds)| kinds.split_whitespace()) {
                let name = kind.trim_start_matches('\'');
                let has_it =
                    |it: &&Language| (it.grammar)().id_for_node_kind(name, name == kind) != 0;
                let mut related = ALL.iter().filter(|other| other.roles == language.roles);
                assert!(related.any(has_it), "{kind} in {}", language.extensions);
            }
        }
    }

    #[test]
    fn every_query_compiles_and_finds_tests_and_assertions() {
        for language in ALL {
            let captures = language.compiled_query().capture_names();
            assert!(captures.contains(&"test") || captures.contains(&"test.mark"));
            assert!(captures.contains(&"assertion"), "{}", language.extensions);
        }
    }
}
