use crate::lang::Source;
use crate::lang::mixed::{Crossed, cross_sources};
use crate::workspace::Content;

fn cross(path: &str, before: &str, after: &str) -> Option<Crossed> {
    let sides = [before, after].map(|text| Content::of(text.into()));
    let parse = |side| Source::parse(path, side, &Default::default()).unwrap();
    cross_sources(&parse(&sides[0]), &parse(&sides[1]))
}

fn doctests(path: &str, text: &str) -> String {
    let content = Content::of(text.into());
    let source = Source::parse(path, &content, &Default::default()).unwrap();
    assert!(!source.tree.root_node().has_error(), "{text}");
    let shown = source.doctests().into_iter().map(|it| format!("{}: {}", it.name, it.body.trim()));
    Vec::from_iter(shown).join("; ").replace("doctest of ", "")
}

#[test]
fn which_examples_are_tests() {
    for (path, text, found) in [
        ("a.rs", "/// Why.\n/// ```\n/// a();\n/// ```\n#[inline]\nfn f() {}", "f: a();"),
        ("a.rs", "//! ```no_run\n//! a();\n//! ```\n", "a.rs: no_run a();"),
        ("a.rs", "mod m { impl A {\n/// Why.\n///\n///     a();\nfn f() {} } }", "m.A.f: a();"),
        ("a.rs", "struct A {\n/**\n * ```\n * a();\n * ```\n */\nb: u8 }", "A.b: a();"),
        ("a.rs", "/// ```text\n/// a\n/// ```\n/// ```ignore\n/// a\n/// ```\nfn f() {}", ""),
        ("a.rs", "// ```\n// a();\n// ```\nfn f() {}", ""),
        (
            "a.py",
            "class A:\n  def f():\n    '''Why.\n\n    >>> a()\n    1\n\n    More.'''",
            "A.f: >>> a() 1",
        ),
        ("a.py", "'''\n>>> a()\n1'''", "a.py: >>> a() 1"),
        ("a.py", "def f():\n  g()\n  '>>> a()'", ""),
    ] {
        assert_eq!(doctests(path, text), found, "{text}");
    }
}

/// Each file is written with CODE and TEST, for which one side has 1 and the other 2.
#[test]
fn tests_inside_a_source_file_change_sides() {
    for (path, file) in [
        ("a.rs", "/// ```\n/// a(TEST);\n/// ```\nfn f() { CODE }\n"),
        ("a.rs", "//! ```\n//! a(TEST);\n//! ```\nfn f() { CODE }\n"),
        (
            "a.rs",
            "impl B for A {\n    /// ```\n    /// a(TEST);\n    /// ```\n    fn f() { CODE }\n}\n",
        ),
        ("a.rs", "/// ```\n/// a(TEST);\n/// ```\nfn f() { CODE }\n\n#[test]\nfn t() { TEST }\n"),
        ("a.rs", "fn f() { CODE }\n\n/// Why.\n#[timeout(TEST)]\n#[test]\nfn t() {}\n"),
        ("a.rs", "mod m {\n    fn f() { CODE }\n    #[test]\n    fn t() { TEST }\n}\n"),
        ("a.py", "def f():\n    '''\n    >>> f()\n    TEST\n    '''\n    return CODE\n"),
        (
            "a.ts",
            "const f = () => CODE\n\nif (import.meta.vitest) {\n  it('a', () => g(TEST))\n}\n",
        ),
    ] {
        let with = |code: &str, test: &str| file.replace("CODE", code).replace("TEST", test);
        assert_eq!(cross(path, &with("1", "1"), &with("2", "1")), None, "{file}");
        assert!(!cross(path, &with("1", "1"), &with("1", "2")).unwrap().changes_code, "{file}");
        let crossed = cross(path, &with("1", "1"), &with("2", "2")).unwrap();
        let found = [crossed.old_code_with_new_tests, crossed.new_code_with_old_tests];
        let without_blank_lines =
            |text: String| crate::regex!(r"\n\s*").replace_all(&text, "\n").into_owned();
        let expected = [with("1", "2"), with("2", "1")];
        assert_eq!(found.map(without_blank_lines), expected.map(without_blank_lines));
        assert!(crossed.changes_code);
    }
}

#[test]
fn prose_around_a_doctest_is_no_part_of_it() {
    for (path, file) in [
        ("a.rs", "/// PROSE\n/// ```\n/// a();\n/// ```\nfn f() {}\n"),
        ("a.py", "def f():\n    '''PROSE\n\n    >>> f()\n    1\n\n    PROSE'''\n"),
    ] {
        assert_eq!(cross(path, file, &file.replace("PROSE", "Other words.")), None);
    }
}

/// The file without the doctest and with it, and what the first must then hold.
#[test]
fn a_doctest_that_only_one_side_has_changes_sides_too() {
    let (rust, python) = ("/// ```\n/// a();\n/// ```\n", "'>>> a()'");
    for (path, without, with, holds) in [
        ("a.rs", "fn f() {}", "DOCfn f() {}", "DOCfn f() {}"),
        ("a.rs", "", "DOCfn f() {}", "DOC#[cfg(doctest)]\nmacro_rules! f "),
        ("a.rs", "struct A;", "struct A;\nimpl A {\nDOCfn f() {} }", "impl A {\nDOCfn f() {}"),
        (
            "a.rs",
            "mod m {}",
            "mod m { impl A {\nDOCfn f() {} } }",
            "mod m {\n#[cfg(doctest)]\nfn A() {\nDOC",
        ),
        ("a.py", "def f(): g()", "def f():\n  DOC\n  g()", "def f(): DOC; g()"),
        ("a.py", "import a", "DOC\nimport a", "DOC\nimport a"),
        ("a.py", "", "class A:\n  def f():\n    DOC", "(\"A.f\")]"),
    ] {
        let doc = if path == "a.rs" { rust } else { python };
        let crossed = cross(path, without, &with.replace("DOC", doc)).unwrap();
        let gained = crossed.old_code_with_new_tests;
        assert!(gained.contains(&holds.replace("DOC", doc)), "{gained}");
        assert_eq!(doctests(path, &crossed.new_code_with_old_tests), "");
    }
}
