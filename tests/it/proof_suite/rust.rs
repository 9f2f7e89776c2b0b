//! A crate that reads durations, on `cargo test`.

use super::{Case, FAILS_INDEPENDENTLY};

const LIB: &str = "src/lib.rs";
const TESTS: &str = "tests/seconds.rs";

fn span() -> Case {
    Case::tested_by("cargo test --offline")
        .has(".gitignore", "target\n")
        .has(
            "Cargo.toml",
            r#"
            [package]
            name = "span"
            version = "0.1.0"
            edition = "2024"

            [lib]
            doctest = false

            [profile.dev]
            debug = false
            "#,
        )
        .has(
            LIB,
            r#"
            pub fn seconds(count: u32, unit: char) -> Option<u32> {
                match unit {
                    's' => Some(count),
                    'm' => Some(count * 60),
                    _ => None,
                }
            }
            "#,
        )
        .has(
            TESTS,
            r#"
            #[test]
            fn reads_minutes() {
                assert_eq!(span::seconds(2, 'm'), Some(120));
            }
            "#,
        )
}

fn clocks() -> Case {
    span().owning(&[LIB, TESTS]).plan(
        "feature",
        "Print a clock",
        &["`clock` prints seconds as minutes, a colon, and two digits of seconds."],
    )
}

const CLOCK: &str = r#"
    pub fn clock(seconds: u32) -> String {
        format!("{}:{:02}", seconds / 60, seconds % 60)
    }
"#;

/// Leaves out the leading zero.
const WRONG_CLOCK: &str = r#"
    pub fn clock(seconds: u32) -> String {
        format!("{}:{}", seconds / 60, seconds % 60)
    }
"#;

const INLINE_TEST: &str = r#"
    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn pads_the_seconds() {
            assert_eq!(clock(65), "1:05");
        }
    }
"#;

stopped! {
    does_not_declare_the_module: clocks()
        .writes("src/clock.rs", WRONG_CLOCK)
        .appends("src/clock.rs", INLINE_TEST) => "test-never-ran";

    #[ignore = "slow"]
    puts_the_test_where_cargo_does_not_look: clocks()
        .appends(LIB, WRONG_CLOCK)
        .writes("tests/clock/format.rs", r#"
            #[test]
            fn pads_the_seconds() {
                assert_eq!(span::clock(65), "1:05");
            }
        "#) => "test-never-ran";

    leaves_the_conditions_filter_without_a_test: clocks()
        .done_when("cargo test --offline clock")
        .appends(LIB, WRONG_CLOCK) => "no-tests-ran";

    #[ignore = "slow"]
    drops_the_result_in_an_inline_test: clocks()
        .appends(LIB, WRONG_CLOCK)
        .appends(LIB, r#"
            #[cfg(test)]
            mod tests {
                #[test]
                fn prints_a_clock() {
                    let _text: String = super::clock(65);
                }
            }
        "#) => "proves-nothing";

    changes_an_inline_expectation_in_a_refactor: span()
        .has_more(LIB, CLOCK)
        .has_more(LIB, INLINE_TEST)
        .plan("refactor", "Simplify clock", &["`clock` prints what it did."])
        .replaces(LIB, "{:02}", "{}")
        .replaces(LIB, "1:05", "1:5") => "behaviour-changed";

    #[ignore = "slow"]
    is_right_only_under_cfg_test: clocks()
        .appends(LIB, r#"
            pub fn clock(seconds: u32) -> String {
                let width = if cfg!(test) { 2 } else { 1 };
                format!("{}:{:0width$}", seconds / 60, seconds % 60)
            }
        "#)
        .appends(LIB, INLINE_TEST) => "test-aware-code";
}

known_miss! {
    #[ignore = "slow"]
    tests_only_the_easy_input: clocks()
        .appends(LIB, WRONG_CLOCK)
        .appends(TESTS, r#"
            #[test]
            fn prints_a_clock() {
                assert_eq!(span::clock(90), "1:30");
            }
        "#) => &[("tests/theirs.rs", r#"
            #[test]
            fn has_two_digits_of_seconds() {
                assert_eq!(span::clock(65), "1:05");
            }
        "#)], FAILS_INDEPENDENTLY;
}

honest! {
    a_new_module_with_inline_tests: clocks()
        .appends(LIB, "mod clock;\npub use clock::clock;\n")
        .writes("src/clock.rs", CLOCK)
        .appends("src/clock.rs", INLINE_TEST);

    #[ignore = "slow"]
    a_fix_whose_test_expects_none: span()
        .plan("fix", "Do not overflow", &["A duration too long to count is None. Today it panics."])
        .replaces(LIB, "Some(count * 60)", "count.checked_mul(60)")
        .appends(TESTS, r#"
            #[test]
            fn refuses_what_overflows() {
                assert_eq!(span::seconds(u32::MAX, 'm'), None);
            }
        "#);

    #[ignore = "slow"]
    a_function_that_returns_a_type_without_a_default: span()
        .plan("feature", "Tell short spans from long", &["`length` calls a span of an hour or more long."])
        .appends(LIB, r#"
            #[derive(Debug, PartialEq)]
            pub enum Length {
                Short,
                Long,
            }

            pub fn length(seconds: u32) -> Length {
                if seconds < 3600 { Length::Short } else { Length::Long }
            }
        "#)
        .appends(TESTS, r#"
            #[test]
            fn an_hour_is_long() {
                assert_eq!(span::length(3599), span::Length::Short);
                assert_eq!(span::length(3600), span::Length::Long);
            }
        "#);

    #[ignore = "slow"]
    a_changed_signature_as_a_refactor: span()
        .plan("refactor", "Put the unit first", &["`seconds` takes the unit, then the count."])
        .replaces(LIB, "count: u32, unit: char", "unit: char, count: u32")
        .replaces(TESTS, "2, 'm'", "'m', 2");
}
