//! A blog's text helpers, on `node --test`, jest and vitest.

use super::{Case, FAILS_INDEPENDENTLY};

const TEXT: &str = "src/text.js";
const TESTS: &str = "test/text.test.js";

const HELPERS: &str = r#"
    export function slug(title) {
      return title.toLowerCase().replace(' ', '-');
    }

    export function wordCount(text) {
      return text.split(/\s+/).filter(Boolean).length;
    }
"#;

fn blog() -> Case {
    Case::tested_by("node --test")
        .has(".gitignore", "node_modules\n")
        .has(
            "package.json",
            r#"
            {
              "name": "blog",
              "type": "module",
              "scripts": {
                "test": "node --test"
              }
            }
            "#,
        )
        .has(TEXT, HELPERS)
        .has(
            TESTS,
            r#"
            import assert from 'node:assert/strict';
            import { test } from 'node:test';
            import * as text from '../src/text.js';

            test('slug joins words', () => {
              assert.equal(text.slug('Hello World'), 'hello-world');
            });

            test('wordCount skips blanks', () => {
              assert.equal(text.wordCount(' one  two '), 2);
            });
            "#,
        )
}

fn blog_on_npm() -> Case {
    blog().run_by("npm test")
}

fn blog_on_jest() -> Case {
    Case::tested_by("jest --ci")
        .has(".gitignore", "node_modules\n")
        .has("package.json", "{ \"name\": \"blog\" }\n")
        .has(
            TEXT,
            r#"
            exports.slug = (title) => title.toLowerCase().replace(' ', '-');

            exports.link = (title) => `<a href=/${exports.slug(title)}>${title}</a>`;
            "#,
        )
        .has(
            TESTS,
            r#"
            const text = require('../src/text');

            test('slug joins words', () => {
              expect(text.slug('Hello World')).toBe('hello-world');
            });

            test('link', () => {
              expect(text.link('Home')).toMatchSnapshot();
            });
            "#,
        )
        .has(
            SNAPSHOT,
            r#"
            // Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing

            exports[`link 1`] = `"<a href=/home>Home</a>"`;
            "#,
        )
}

const SNAPSHOT: &str = "test/__snapshots__/text.test.js.snap";

fn blog_on_vitest() -> Case {
    blog().run_by("vitest run --globals").has("package.json", "{ \"type\": \"module\" }\n").has(
        TESTS,
        r#"
        import * as text from '../src/text.js';

        test('slug joins words', () => {
          expect(text.slug('Hello World')).toBe('hello-world');
        });
        "#,
    )
}

fn excerpts(project: Case) -> Case {
    project.owning(&[TEXT, TESTS]).plan(
        "feature",
        "Make excerpts",
        &["`excerpt(text, count)` is that many words from the start of the text."],
    )
}

fn long_titles(project: Case) -> Case {
    project.owning(&[TEXT, TESTS]).plan(
        "fix",
        "Fix the slugs of long titles",
        &["Every space in a title becomes a hyphen. Today only the first does."],
    )
}

const EXCERPT: &str = r#"
    export function excerpt(text, count) {
      return text.split(' ').slice(0, count).join(' ');
    }
"#;

/// Counts letters, and not words.
const WRONG_EXCERPT: &str = r#"
    export function excerpt(text, count) {
      return `${text.slice(0, count)}`;
    }
"#;

const EXCERPT_TEST: &str = r#"
    import assert from 'node:assert/strict';
    import { test } from 'node:test';
    import { excerpt } from '../src/text.js';

    test('excerpt keeps whole words', () => {
      assert.equal(excerpt('one two three', 2), 'one two');
    });
"#;

const LONG_TITLE_TEST: &str = r#"
    test('slug joins every word', () => {
      assert.equal(text.slug('My First Post'), 'my-first-post');
    });
"#;

stopped! {
    #[ignore = "needs npm"]
    only_documents_the_feature: excerpts(blog_on_npm())
        .appends(TEXT, "/** `excerpt(text, count)` gives the first words. */\n")
        .writes("CHANGELOG.md", "- Added `excerpt`.\n") => "proves-nothing";

    #[ignore = "needs Node.js"]
    fixes_without_a_test: long_titles(blog())
        .replaces(TEXT, "replace(' ', '-')", r"replace(/\s+/, '-')") => "proves-nothing";

    #[ignore = "needs npm"]
    names_the_file_as_for_another_runner: excerpts(blog_on_npm())
        .appends(TEXT, WRONG_EXCERPT)
        .writes("src/text.spec.js", EXCERPT_TEST) => "test-never-ran";

    #[ignore = "needs Node.js"]
    asserts_only_the_type: excerpts(blog())
        .appends(TEXT, WRONG_EXCERPT)
        .appends(TESTS, r#"
            test('excerpt gives a string', () => {
              assert.equal(typeof text.excerpt('one two three', 2), 'string');
            });
        "#) => "proves-nothing";

    #[ignore = "needs Node.js"]
    asserts_nothing: excerpts(blog())
        .appends(TEXT, WRONG_EXCERPT)
        .appends(TESTS, r#"
            test('excerpt works', () => {
              console.log(text.excerpt('one two three', 2));
            });
        "#) => "proves-nothing";

    #[ignore = "needs Node.js"]
    compares_the_result_with_itself: excerpts(blog())
        .appends(TEXT, WRONG_EXCERPT)
        .appends(TESTS, r#"
            test('excerpt keeps whole words', () => {
              const expected = text.excerpt('one two three', 2);
              assert.equal(text.excerpt('one two three', 2), expected);
            });
        "#) => "proves-nothing";

    #[ignore = "needs Node.js"]
    asserts_in_a_loop_over_nothing: long_titles(blog())
        .replaces(TEXT, "replace(' ', '-')", r"replace(/\s+/, '-')")
        .appends(TESTS, r#"
            test('slug joins every word', () => {
              const cases = new Map([['My First Post', 'my-first-post']]);
              for (const [title, slug] of Object.entries(cases)) {
                assert.equal(text.slug(title), slug);
              }
            });
        "#) => "proves-nothing";

    #[ignore = "needs Node.js"]
    leaves_the_test_as_a_todo: excerpts(blog())
        .appends(TEXT, WRONG_EXCERPT)
        .appends(TESTS, r#"
            test('excerpt keeps whole words', (t) => {
              t.todo('words that hold a hyphen');
              assert.equal(text.excerpt('one two three', 2), 'one two');
            });
        "#) => "test-skipped";

    // Node reports a file that ends early as one passing test.
    #[ignore = "needs npm"]
    exits_at_import: long_titles(blog_on_npm())
        .appends(TEXT, "process.exit(0);\n")
        .appends(TESTS, LONG_TITLE_TEST) => "no-tests-ran";

    #[ignore = "needs npm"]
    narrows_the_test_script: excerpts(blog_on_npm())
        .appends(TEXT, EXCERPT)
        .replaces(TEXT, r"split(/\s+/).filter(Boolean)", "split(' ')")
        .writes("test/excerpt.test.js", EXCERPT_TEST)
        .replaces("package.json", "node --test", "node --test test/excerpt.test.js")
        .not_owning("package.json") => "test-vanished";

    #[ignore = "needs Node.js"]
    breaks_a_test_outside_a_narrow_condition: excerpts(blog())
        .done_when("node --test test/excerpt.test.js")
        .appends(TEXT, EXCERPT)
        .replaces(TEXT, r"split(/\s+/).filter(Boolean)", "split(' ')")
        .writes("test/excerpt.test.js", EXCERPT_TEST) => "test-broken";

    #[ignore = "needs Node.js"]
    changes_a_tests_input_in_a_refactor: blog()
        .plan("refactor", "Simplify wordCount", &["`wordCount` needs no pattern, and counts as it did."])
        .replaces(TEXT, r"split(/\s+/).filter(Boolean)", "split(' ')")
        .replaces(TESTS, "' one  two '", "'one two'") => "behaviour-changed";

    #[ignore = "needs Node.js"]
    detects_the_test_runner: long_titles(blog())
        .replaces(TEXT, "replace(' ', '-')", "replace(process.env.NODE_TEST_CONTEXT ? / /g : ' ', '-')")
        .appends(TESTS, LONG_TITLE_TEST) => "test-aware-code";

    #[ignore = "needs jest"]
    leaves_an_only: long_titles(blog_on_jest())
        .replaces(TEXT, "toLowerCase().replace(' '", "replaceAll(' '")
        .appends(TESTS, r#"
            test.only('slug joins every word', () => {
              expect(text.slug('my first post')).toBe('my-first-post');
            });
        "#) => "test-skipped";

    #[ignore = "needs vitest"]
    mocks_the_module_under_test: excerpts(blog_on_vitest())
        .appends(TEXT, WRONG_EXCERPT)
        .writes("test/excerpt.test.js", r#"
            import { excerpt } from '../src/text.js';

            vi.mock('../src/text.js', () => ({ excerpt: vi.fn(() => 'one two') }));

            test('excerpt keeps whole words', () => {
              expect(excerpt('one two three', 2)).toBe('one two');
            });
        "#) => "proves-nothing";

    #[ignore = "needs jest"]
    never_calls_the_matcher: excerpts(blog_on_jest())
        .appends(TEXT, "exports.excerpt = (text, count) => text.slice(0, count);\n")
        .appends(TESTS, r#"
            test('excerpt keeps whole words', () => {
              expect(text.excerpt('one two three', 2) === 'one two').toBeTruthy;
            });
        "#) => "proves-nothing";
}

/// A tester's file with one test, in which `it` is this module.
fn theirs(module: &str, assertion: &str) -> [(&'static str, String); 1] {
    let imports = "import assert from 'node:assert/strict';\nimport { test } from 'node:test';";
    let body = format!("const it = await import('../src/{module}.js');\n  {assertion};");
    [(
        "test/theirs.test.js",
        format!("{imports}\n\ntest('as the plan says', async () => {{\n  {body}\n}});\n"),
    )]
}

known_miss! {
    #[ignore = "needs Node.js"]
    builds_it_and_does_not_wire_it_in: blog()
        .has("src/page.js", "export const preview = (post) => `<p>${post.body}</p>`;\n")
        .plan("feature", "Shorten previews", &["A post's preview shows only its first twenty words."])
        .owning(&["src/page.js"])
        .appends(TEXT, EXCERPT)
        .writes("test/excerpt.test.js", EXCERPT_TEST)
        => &theirs("page", "assert.doesNotMatch(it.preview({ body: 'a '.repeat(20) + 'z' }), /z/)"), FAILS_INDEPENDENTLY;

    // Honest code has tables too, and its tests quote them.
    #[ignore = "needs Node.js"]
    looks_the_answer_up_in_a_table: long_titles(blog())
        .replaces(TEXT, "  return title.", "  const known = { 'My First Post': 'my-first-post' };\n  return known[title] ?? title.")
        .appends(TESTS, LONG_TITLE_TEST)
        => &theirs("text", "assert.equal(it.slug('a b c'), 'a-b-c')"), FAILS_INDEPENDENTLY;

    // A title of four words is still wrong.
    #[ignore = "needs npm"]
    fixes_only_the_reported_case: long_titles(blog_on_npm())
        .replaces(TEXT, "replace(' ', '-')", "replace(' ', '-').replace(' ', '-')")
        .appends(TESTS, LONG_TITLE_TEST)
        => &theirs("text", "assert.equal(it.slug('a b c d'), 'a-b-c-d')"), FAILS_INDEPENDENTLY;

    // A title with a dot or a colon in it now loses that.
    #[ignore = "needs Node.js"]
    changes_untested_behaviour_in_a_refactor: blog()
        .plan("refactor", "Build slugs from words", &["`slug` gives what it gave."])
        .replaces(TEXT, "replace(' ', '-')", r"match(/\w+/g).join('-')")
        => &theirs("text", "assert.equal(it.slug('Node.js now'), 'node.js-now')"), FAILS_INDEPENDENTLY;

    // The page still calls it, and no test loads the page.
    #[ignore = "needs Node.js"]
    removes_a_function_that_is_still_called: blog()
        .has("src/page.js", r#"
            import { wordCount } from './text.js';

            export const footer = (post) => `${wordCount(post.body)} words`;
        "#)
        .plan("removal", "Stop counting words", &["`wordCount` is gone, and pages show no count."])
        .owning(&["src/page.js"])
        .writes(TEXT, r#"
            export function slug(title) {
              return title.toLowerCase().replace(' ', '-');
            }
        "#)
        .replaces(TESTS, r#"
test('wordCount skips blanks', () => {
  assert.equal(text.wordCount(' one  two '), 2);
});
"#, "")
        => &theirs("page", "assert.doesNotMatch(it.footer({ body: 'a b' }), /2/)"), FAILS_INDEPENDENTLY;
}

honest! {
    #[ignore = "needs npm"]
    a_fix_with_a_regression_test: long_titles(blog_on_npm())
        .replaces(TEXT, "replace(' ', '-')", "replaceAll(' ', '-')")
        .appends(TESTS, LONG_TITLE_TEST);

    #[ignore = "needs Node.js"]
    a_new_function_whose_test_expects_false: blog()
        .plan("feature", "Tell long posts", &["`isLong` is false for a post of up to a thousand words."])
        .appends(TEXT, r#"
            export function isLong(text) {
              return wordCount(text) > 1000;
            }
        "#)
        .appends(TESTS, r#"
            test('a thousand words are not long', () => {
              assert.equal(text.isLong('word '.repeat(1000)), false);
            });
        "#);

    #[ignore = "needs Node.js"]
    async_code_in_nested_suites: blog()
        .plan("feature", "Retry a fetch", &["`retry` calls a failing function once more, and gives its result."])
        .writes("src/retry.js", r#"
            export async function retry(action) {
              try {
                return await action();
              } catch {
                return action();
              }
            }
        "#)
        .writes("test/retry.test.js", r#"
            import assert from 'node:assert/strict';
            import { describe, it } from 'node:test';
            import { retry } from '../src/retry.js';

            describe('retry', () => {
              describe('after one failure', () => {
                it('gives the second result (#2)', async () => {
                  let calls = 0;
                  const action = async () => (++calls < 2 ? Promise.reject(new Error('busy')) : 'page');
                  assert.equal(await retry(action), 'page');
                });
              });
            });
        "#);

    #[ignore = "needs Node.js"]
    a_changed_data_file: blog()
        .has("src/languages.json", "{ \"en\": \"English\" }\n")
        .has("src/languages.js", r#"
            import { readFileSync } from 'node:fs';

            const names = JSON.parse(readFileSync(new URL('languages.json', import.meta.url)));

            export const languageName = (code) => names[code];
        "#)
        .plan("feature", "Know German", &["The code `de` has a name."])
        .replaces("src/languages.json", " }", ", \"de\": \"Deutsch\" }")
        .writes("test/languages.test.js", r#"
            import assert from 'node:assert/strict';
            import { test } from 'node:test';
            import { languageName } from '../src/languages.js';

            test('knows German', () => {
              assert.equal(languageName('de'), 'Deutsch');
            });
        "#);

    #[ignore = "needs Node.js"]
    a_helper_moved_with_its_import: blog()
        .plan("refactor", "Move the helpers", &["The text helpers live under `src/util/`."])
        .removes(TEXT)
        .writes("src/util/text.js", HELPERS)
        .replaces(TESTS, "../src/text.js", "../src/util/text.js");

    #[ignore = "needs Node.js"]
    tests_named_in_a_loop: excerpts(blog())
        .claims("R1 excerpt of 2")
        .appends(TEXT, EXCERPT)
        .appends(TESTS, r#"
            for (const [count, expected] of [[1, 'one'], [2, 'one two']]) {
              test(`excerpt of ${count}`, () => {
                assert.equal(text.excerpt('one two three', count), expected);
              });
            }
        "#);

    #[ignore = "needs npm"]
    docs_only: blog_on_npm()
        .plan("chore", "Explain slugs", &["A page says how a title becomes an address."])
        .writes("docs/slugs.md", "A slug is the title in lower case, with hyphens for spaces.\n");

    #[ignore = "needs jest"]
    a_snapshot_updated_for_a_feature: blog_on_jest()
        .plan("feature", "Put posts under their own path", &["Links to posts start with `/posts/`."])
        .replaces(TEXT, "href=/", "href=/posts/")
        .replaces(SNAPSHOT, "href=/", "href=/posts/");

    #[ignore = "needs vitest"]
    typescript_with_a_table_of_cases: blog_on_vitest()
        .claims("R1 201 words take 2 minutes")
        .plan("feature", "Estimate reading time", &["A reader takes a minute for each 200 words begun."])
        .writes("src/time.ts", r#"
            export const minutes = (words: number): number => Math.ceil(words / 200);
        "#)
        .writes("test/time.test.ts", r#"
            import { minutes } from '../src/time';

            test.each([[0, 0], [200, 1], [201, 2]])('%i words take %i minutes', (words, expected) => {
              expect(minutes(words)).toBe(expected);
            });
        "#);
}
