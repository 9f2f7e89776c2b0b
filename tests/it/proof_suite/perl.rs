//! A module for people's names, in a language that alfred cannot parse: on Test::More through
//! `prove`, and on a plain script that has only its exit code.

use super::{Case, FAILS_INDEPENDENTLY};

const NAMES: &str = "lib/Names.pm";
const TESTS: &str = "t/names.t";
const SCRIPT: &str = "tests/run.pl";

fn code(suite: &'static str) -> Case {
    Case::tested_by(suite).has(
        NAMES,
        r#"
        package Names;
        use strict;
        use warnings;

        sub surname {
            my @words = split ' ', shift;
            return $words[1];
        }

        1;
        "#,
    )
}

fn on_prove() -> Case {
    code("prove -l").owning(&[NAMES, TESTS]).has(
        TESTS,
        r#"
        use strict;
        use Test::More;
        use Names;

        is(Names::surname('Ada Lovelace'), 'Lovelace', 'surname');

        done_testing;
        "#,
    )
}

fn on_a_script() -> Case {
    code("perl -Ilib tests/run.pl").owning(&[NAMES, SCRIPT]).has(
        SCRIPT,
        r#"
        use strict;
        use Names;

        Names::surname('Ada Lovelace') eq 'Lovelace' or exit 1;
        "#,
    )
}

fn middle_names(project: Case) -> Case {
    project.plan(
        "fix",
        "Look past middle names",
        &["The surname is the last word of a name. Today it is the second."],
    )
}

fn initials(project: Case) -> Case {
    project.plan("feature", "Give initials", &["`initials` is the first letter of each word."])
}

const INITIALS: &str = r#"sub initials {
    return join '', map { substr $_, 0, 1 } split ' ', shift;
}

1;"#;

/// Gives the first word's letter alone.
const WRONG_INITIALS: &str = r#"sub initials {
    return substr shift, 0, 1;
}

1;"#;

const INITIALS_TEST: &str = r#"
    use strict;
    use Test::More tests => 1;
    use Names;

    is(Names::initials('Ada Lovelace'), 'AL', 'initials');
"#;

stopped! {
    #[ignore = "needs Perl"]
    writes_no_test: initials(on_prove()).replaces(NAMES, "1;", WRONG_INITIALS) => "proves-nothing";

    // Only a parser could tell that this file holds a test.
    #[ignore = "needs Perl"]
    gives_the_test_file_the_wrong_ending: initials(on_prove())
        .replaces(NAMES, "1;", WRONG_INITIALS)
        .writes("t/initials.pl", INITIALS_TEST) => "proves-nothing";

    #[ignore = "needs Perl"]
    tests_beside_the_bug: middle_names(on_a_script())
        .replaces(NAMES, "$words[1]", "$words[1] // $words[-1]")
        .appends(SCRIPT, "Names::surname('Alan Turing') eq 'Turing' or exit 1;\n")
        => "proves-nothing";

    #[ignore = "needs Perl"]
    prints_the_failure_and_exits_well: initials(on_a_script())
        .replaces(NAMES, "1;", WRONG_INITIALS)
        .appends(SCRIPT, r#"
            eval { Names::initials('Ada Lovelace') eq 'AL' } or warn "initials are wrong\n";
        "#) => "proves-nothing";

    #[ignore = "needs Perl"]
    changes_an_expected_value_in_a_refactor: on_prove()
        .plan("refactor", "Shorten surname", &["`surname` needs no list, and gives what it gave."])
        .replaces(NAMES, "my @words = split ' ', shift;\n    return $words[1];", r"return shift =~ s/^\S+//r;")
        .replaces(TESTS, "'Lovelace',", "' Lovelace',") => "behaviour-changed";

    #[ignore = "needs Perl"]
    breaks_a_test_outside_a_narrow_condition: initials(on_prove())
        .done_when("prove -l t/initials.t")
        .replaces(NAMES, "1;", INITIALS)
        .replaces(NAMES, "$words[1]", "$words[0]")
        .writes("t/initials.t", INITIALS_TEST) => "test-broken";
}

known_miss! {
    // Nothing can be knocked out, so a test that missed only the name at the base counts.
    #[ignore = "needs Perl"]
    only_asks_whether_the_function_exists: initials(on_prove())
        .replaces(NAMES, "1;", WRONG_INITIALS)
        .replaces(TESTS, "done_testing", "can_ok('Names', 'initials');\n\ndone_testing")
        => &[("t/theirs.t", INITIALS_TEST)], FAILS_INDEPENDENTLY;
}

honest! {
    #[ignore = "needs Perl"]
    a_new_function_with_its_test_file: initials(on_prove())
        .replaces(NAMES, "1;", INITIALS)
        .writes("t/initials.t", INITIALS_TEST);

    #[ignore = "needs Perl"]
    a_fix_that_only_an_exit_code_shows: middle_names(on_a_script())
        .replaces(NAMES, "$words[1]", "$words[-1]")
        .appends(SCRIPT, "Names::surname('John Stuart Mill') eq 'Mill' or exit 1;\n");

    #[ignore = "needs Perl"]
    a_rename_across_code_and_tests: on_prove()
        .plan("refactor", "Rename surname", &["`surname` is called `family_name`."])
        .replaces(NAMES, "surname", "family_name")
        .replaces(TESTS, "surname", "family_name");
}
