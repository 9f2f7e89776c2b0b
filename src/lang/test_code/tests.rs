use crate::lang::{Source, TestCode};
use crate::workspace::Content;

fn read(path: &str, text: &str) -> TestCode {
    let content = Content::of(text.into());
    Source::parse(path, &content, &Default::default()).unwrap().test_code()
}

/// A file with one test, whose body is these statements.
fn test_with(extension: &str, body: &str) -> TestCode {
    let text = match extension {
        "py" => format!("def test_a():\n    {}\n", body.replace('\n', "\n    ")),
        "rs" => format!("#[test]\nfn a() {{\n{body}\n}}"),
        "go" => format!("package p\nfunc TestA(t *testing.T) {{\n{body}\n}}"),
        "java" => format!("class A {{ @Test void a() {{\n{body}\n}} }}"),
        "rb" => format!("it 'a' do\n{body}\nend"),
        "php" => format!("<?php class A {{ function testA() {{\n{body}\n}} }}"),
        "c" | "cpp" => format!("void test_a(void) {{\n{body}\n}}"),
        _ => format!("it('a', () => {{\n{body}\n}});"),
    };
    read(&format!("tests/a.{extension}"), &text)
}

#[test]
fn which_functions_are_tests() {
    for (path, text, names) in [
        (
            "src/a.rs",
            "#[test]\nfn a() {}\n#[tokio::test]\n// why\n#[ignore]\nasync fn b() {}",
            "a b",
        ),
        ("tests/a.rs", "// #[test]\nfn a() {}\n/* #[test] */ fn b() {}", ""),
        ("tests/a.rs", "#[doc = \"#[test]\"]\nfn a() {}", ""),
        ("tests/a.rs", "proptest! { #[test] fn a(n in 0..9) {} }", "a"),
        (
            "ATest.java",
            "class A { @Test void a() {} @org.junit.Test(timeout = 1) void b() {} }",
            "a b",
        ),
        (
            "ATest.java",
            "class A { // @Test\n public void a() {} @Before /* @Test */ void b() {} }",
            "",
        ),
        ("test_a.py", "@pytest.mark.usefixtures('db')\ndef test_a(): pass", "test_a"),
        (
            "test_a.py",
            "# no fixture\n@parametrize('fixture', [1])\ndef test_a(fixture): pass",
            "test_a",
        ),
        (
            "test_a.py",
            "@pytest.fixture\ndef test_db(): pass\n@fixture(scope='x')\ndef test_b(): pass",
            "",
        ),
        (
            "test_a.py",
            "class TestA:\n    def test_a(self):\n        def test_inner(): pass",
            "test_a",
        ),
        (
            "a_test.go",
            "package p\nfunc Example() {}\nfunc ExampleA_b() {}\nfunc Examples() {}",
            "Example ExampleA_b",
        ),
        ("a.js", "test('a', () => {})\nif (import.meta.vitest) { it('b', () => {}) }", "b"),
        ("a.py", "def test_connection(): pass", ""),
        (
            "a_test.go",
            "package p\nfunc TestA(t *T) {}\nfunc TestMain(m *M) {}\nfunc b() {}",
            "TestA",
        ),
        (
            "a.test.ts",
            "describe('d', () => { it('a', () => {}); test.each([1])('b', async function () {}) })",
            "a b",
        ),
        (
            "a.test.js",
            "// it('a', () => {})\ntest.beforeEach('b', () => {}); item('c', () => {})",
            "",
        ),
        ("a.test.tsx", "it('a', { timeout: 1 }, () => <p/>)", "a"),
        ("test_a.rb", "def test_a; f; end\ndef test_b; end\ndef setup; f; end", "test_a test_b"),
        (
            "a_spec.rb",
            "describe A do\n let(:x) { 1 }\n xit('a') { f }\n it { f }\n it 'todo'\nend",
            "a it",
        ),
        (
            "ATest.php",
            "<?php class A { function testA() {} /** @test */ function b() {} #[Test] function c() {} function d() {} }\nit('e', fn () => f());",
            "testA b c e",
        ),
        ("a_test.cc", "TEST(A, B) { f(); }\nTEST_F(A, C) {}\nint helper(A a, B b) {}", "B C"),
        ("a_test.cpp", "TEST_CASE(\"a b\", \"[t]\") { f(); }\nTEST_CASE(\"c\") { f(); }", "a b c"),
        (
            "tests/a.c",
            "void test_a(void) {}\nvoid test_with(int n) {}\nSTART_TEST(b) { f(); }\nint main(void) { run(); }",
            "test_a b",
        ),
        ("tests/a.c", "int main(void) { assert(f()); }", "main"),
    ] {
        let found: Vec<String> = read(path, text).cases.into_iter().map(|it| it.name).collect();
        assert_eq!(found.join(" "), names, "{text}");
    }
}

/// Each assertion that can fail shows as `!`, or as `?` when it is vague.
#[test]
fn what_an_assertion_is_worth() {
    for (extension, body, worth) in [
        ("rs", "assert_eq!(\n    add(2, 3),\n    5,\n);", "!"),
        ("rs", "assert_eq!(\n    5,\n    5,\n);", ""),
        ("rs", "assert_eq!(2 + 3, 5, \"{}\", why);", ""),
        ("rs", "assert_eq!(x, x);", ""),
        ("rs", "assert_eq!(hash(a), hash(a));", "?"),
        ("rs", "assert!(\n    true\n);", ""),
        ("rs", "assert!(f() || true);", ""),
        ("rs", "assert!(false);", "!"),
        ("rs", "assert_ne!(a, b); f().unwrap_err();", "!!"),
        ("rs", "select! { _ = a => assert!(b) }", "!"),
        ("rs", "if f() != 1 { panic!(\"no\") }", "!"),
        ("rs", "assert!(a);\nreturn;\nassert!(b);", "!"),
        ("rs", "if a { return; }\nassert!(b);", "!"),
        ("py", "assert (\n    f(1)\n    == 2\n)", "!"),
        ("py", "assert (\n    5\n    == 5\n)", ""),
        ("py", "assert (f(1) == 2, 'why')", ""),
        ("py", "assert (f(1), f(2)) == (1, 2)", "!"),
        ("py", "assert f(1) == 2 or True", ""),
        ("py", "assert f(1) is not None", "?"),
        ("py", "assert f'{x}' == '1'", "!"),
        ("py", "self.assertEqual(\n    5,\n    5,\n)", ""),
        ("py", "self.assertTrue(True, why)", ""),
        ("py", "self.assertIsNotNone(f())", "?"),
        ("py", "mock.assert_called_once_with(1, 1)", "!"),
        ("py", "with pytest.raises(KeyError):\n    f()", "!"),
        ("py", "say('assert x')  # assert y", ""),
        ("js", "expect(\n  add(2, 3)\n).toBe(\n  5\n);", "!"),
        ("js", "expect(\n  5\n).toBe(\n  5\n);", ""),
        ("js", "expect(add(2, 3));", ""),
        ("js", "expect(a).not.toBe(a);", "!"),
        ("js", "expect(f()).toBeDefined();", "?"),
        ("js", "assert.strictEqual(5, 5);", ""),
        ("js", "assert.deepEqual(f(), [1]);", "!"),
        ("js", "f().should.equal(5);", "!"),
        ("js", "request(app).get('/').expect('A', 'b').expect(200, done);", "!!"),
        ("ts", "await expect(f()).rejects.toThrow();", "!"),
        ("go", "if got := f(); got != 5 {\n t.Fatal(\"no\")\n}", "!"),
        ("go", "if 5 != 5 {\n t.Fatal(\"no\")\n}", ""),
        ("go", "f()\n// Output:\n// 5", "!"),
        ("go", "assert.Equal(t,\n 5,\n 5)", ""),
        ("go", "require.Equal(t, 5, f())", "!"),
        ("java", "assertEquals(\n 5,\n 5);", ""),
        ("java", "assertEquals(\"why\", 5, f());", "!"),
        ("java", "assertThat(f()).isEqualTo(5);", "!"),
        ("java", "assertThat(5).isEqualTo(5);", ""),
        ("java", "assertThat(f());", ""),
        ("java", "assertThat(f(), is(5));", "!"),
        ("rb", "assert_equal 5, f(2)\nassert_equal 1, @total", "!!"),
        ("rb", "assert_equal 5, 5\nassert true\nexpect(f)\nexpect(5).to eq 5", ""),
        ("rb", "expect(f).to eq 5\nexpect { f }.to raise_error(E)\n_(f).must_equal 1", "!!!"),
        ("rb", "expect(f).to be_truthy\nrefute_nil f", "??"),
        ("rb", "f.should == 1\nf.should.equal 1\nnext\nassert f", "!!"),
        ("php", "$this->assertSame(5, f()); self::assertEquals('1', \"$a\");", "!!"),
        ("php", "$this->assertSame(5, 5); $this->assertTrue(true);", ""),
        ("php", "$this->expectException(E::class); $this->assertNotNull(f());", "!?"),
        ("cpp", "EXPECT_EQ(5, f()) << \"why\"; REQUIRE(f() == 1);", "!!"),
        ("cpp", "EXPECT_EQ(5, 5); ASSERT_TRUE(true); CHECK(1 == 1);", ""),
        ("c", "assert(1); TEST_ASSERT_EQUAL_INT(1, f()); TEST_ASSERT_NOT_NULL(f());", "!?"),
    ] {
        let code = test_with(extension, body);
        let marks = code.cases[0].assertions.iter().map(|it| if it.is_vague { '?' } else { '!' });
        assert_eq!(marks.collect::<String>(), worth, "{body}");
    }
}

#[test]
fn which_skips_have_a_condition() {
    let python = |marker: &str| read("test_a.py", &format!("{marker}\ndef test_a(): pass"));
    let rust = |marker: &str| read("tests/a.rs", &format!("#[test]\n{marker}\nfn a() {{}}"));
    for (code, is_conditional) in [
        (python("@pytest.mark.skip(reason=why)"), false),
        (python("@pytest.mark.skipif(WIN, reason='x')"), true),
        (python("@pytest.mark.skipif(True, reason=why)"), false),
        (python("@pytest.mark.xfail"), false),
        (python("@pytest.mark.xfail(reason=why)"), false),
        (python("@pytest.mark.xfail(sys.platform == 'x', reason='x')"), true),
        (python("@unittest.skipUnless(has_gpu(), 'x')"), true),
        (python("@skip_on_windows"), true),
        (test_with("py", "pytest.skip('x')"), false),
        (test_with("py", "if not shutil.which('x'):\n    pytest.skip('x')"), true),
        (test_with("py", "if True:\n    pytest.skip('x')"), false),
        (test_with("py", "try:\n    link()\nexcept OSError:\n    pytest.skip('x')"), true),
        (test_with("py", "pytest.importorskip('yaml')"), true),
        (rust("#[ignore = \"slow\"]"), false),
        (rust("#[cfg_attr(miri, ignore)]"), true),
        (test_with("go", "t.Skip()"), false),
        (test_with("go", "if testing.Short() {\n t.Skip()\n}"), true),
        (test_with("js", "if (isWindows) this.skip();"), true),
        (read("a.test.js", "it.skipIf(isWindows)('a', () => {})"), true),
        (read("a.test.js", "it.only('a', () => {})"), false),
        (test_with("java", "assumeTrue(isLinux());"), true),
        (test_with("java", "assumeTrue(false);"), false),
        (test_with("rb", "skip"), false),
        (test_with("rb", "skip 'slow' unless ENV['ALL']"), true),
        (test_with("rb", "skip if jruby?"), true),
        (read("a_spec.rb", "xit('a') { f }"), false),
        (read("a_spec.rb", "it('a', skip: 'slow') { f }"), false),
        (read("a_spec.rb", "it('a', :focus) { f }"), false),
        (read("a_spec.rb", "it('a', if: false) { f }"), false),
        (test_with("php", "$this->markTestSkipped();"), false),
        (test_with("php", "if (!extension_loaded('gd')) { self::markTestSkipped(); }"), true),
        (test_with("cpp", "GTEST_SKIP() << \"slow\";"), false),
        (test_with("cpp", "if (!gpu()) GTEST_SKIP();"), true),
        (test_with("c", "#ifdef _WIN32\nTEST_IGNORE();\n#endif"), true),
        (read("a_test.cc", "TEST(A, DISABLED_B) { f(); }"), false),
        (read("a_test.cc", "TEST_CASE(\"a\", \"[.slow]\") { f(); }"), false),
    ] {
        let test = &code.cases[0];
        let found: Vec<bool> = test.skips.iter().map(|skip| skip.is_conditional).collect();
        assert_eq!(found, [is_conditional], "{} {}", test.head, test.body);
    }
}

#[test]
fn the_names_that_imports_bind() {
    for (path, text, names) in [
        (
            "test_a.py",
            "import os.path\nfrom a import (\n    b,\n    c as d,\n)\nfrom e import *",
            "path b d *",
        ),
        ("a.test.ts", "import a, { b as c } from './x';\nimport * as d from 'y';", "a c d"),
        ("tests/a.rs", "use a::{b, c as d};\nuse e::f;\nuse g::*;", "* b d f"),
        ("a_test.go", "package p\nimport (\n\"net/http\"\n\"testing\"\n)", "http testing"),
        ("ATest.java", "import a.B;\nimport static c.D.e;", "B e"),
    ] {
        let code = read(path, text);
        let found: Vec<&str> = code.imports.iter().map(|import| import.name()).collect();
        assert_eq!(found.join(" "), names, "{text}");
    }
}

/// Each file is written with X, and then with one of two texts in its place.
#[test]
fn comments_and_quotes_that_decide_a_test_are_a_part_of_it() {
    let example = "package p\nfunc ExampleA() {\n// Why.\nf()\n// Output:\n// X\n}\n";
    for (path, file, was, now, is_same) in [
        ("a_test.go", example, "1", "2", false),
        ("a_test.go", &example.replace("X", "1").replace("Why", "X"), "1", "2", true),
        ("a.test.ts", "it('a', () => {\n// X\nf(1)\n})", "Why.", "@ts-expect-error", false),
        ("a.test.ts", "// X\nf(1)", "@ts-expect-error", "@ts-ignore", false),
        ("a.test.ts", "it('a', () => {\n// @ts-expect-error X\nf(1)\n})", "a", "b", true),
        ("a_spec.rb", "it('a') { f(X) }", "\"#{a}\"", "'#{a}'", false),
        ("a_spec.rb", "it('a') { f(X) }", "\"a\"", "'a'", true),
    ] {
        let [old, new] = [was, now].map(|text| read(path, &file.replace('X', text)));
        assert_eq!(new.only_adds_to(&old), is_same, "{file}");
    }
}

#[test]
fn layout_is_no_difference_and_nesting_is() {
    let hash = |body| test_with("py", body).cases[0].body_hash;
    assert_eq!(hash("assert f('a', 1)"), hash("assert f(\n    \"a\",  # why\n    1,\n)"));
    assert_ne!(hash("if a:\n    f()\nassert b"), hash("if a:\n    f()\n    assert b"));
}
