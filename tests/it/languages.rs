//! Ruby, PHP, C and C++, each through `prove` with its real runner.

use crate::support::*;

/// One small project, and the same work on it in every language.
struct Shop {
    files: &'static [(&'static str, &'static str)],
    set_up: &'static str,
    /// The file with `holds`, which has a bug, and what takes the place of its line `CODE`:
    /// `fee`, which a test checks, `label`, which a test only calls, and `unused`.
    code: (&'static str, &'static str),
    /// The file with a test of `holds(1, 5)`, and what takes the place of its line `TESTS`.
    tests: (&'static str, &'static str),
    now_passing: &'static str,
    /// An edit that keeps the old test from running.
    skip: (&'static str, &'static str),
}

fn goes_through_prove(shop: Shop) {
    let project = Project::new();
    for (path, text) in shop.files {
        project.write(path, text);
    }
    project.sh(shop.set_up);
    project.commit();
    let fill = |(path, text): (&str, &str), mark: &str| {
        let old = project.read(path);
        project.edit(path, old.lines().find(|line| line.ends_with(mark)).unwrap(), text);
    };
    fill(shop.code, "CODE");
    project.sh(&format!("sed -i 's/day < /day <= /' {}", shop.code.0));
    project.alfred("prove --kind fix").exits(1).says("no test fails without this change");

    fill(shop.tests, "TESTS");
    let result = project.json("prove --kind fix --mutants", 0);
    let proof = &result["proof"];
    assert_eq!(proof["verdict"], "proved", "{result}");
    assert!(proof["tests"]["now_passing"].to_string().contains(shop.now_passing), "{result}");
    assert_eq!(column(&proof["functions"], "name"), "holds fee label unused");
    assert_eq!(column(&proof["functions"], "state"), "checked checked unchecked unreached");
    assert_eq!(column(&proof["mutants"], "state"), "caught caught missed unreached");
    assert_eq!(rules(&result["findings"]).matches("high:").count(), 0, "{result}");

    project.commit().sh(&format!("sed -i 's/day <= /day == /' {}", shop.code.0));
    project.edit(shop.tests.0, shop.skip.0, shop.skip.1);
    project.alfred("prove --kind refactor").exits(1).says("behaviour-changed").says("refuted");
    project.alfred("review").exits(1).says("test-skipped");
}

const RUBY: (&str, &str) = (
    "lib/shop.rb",
    "# frozen_string_literal: true\n\nmodule Shop\n  def self.holds(day, last)\n    day < last\n  end\n  # CODE\nend\n",
);
const RUBY_CODE: (&str, &str) = (
    "lib/shop.rb",
    "  def self.fee(cents) = cents / 10\n  def self.label(n)\n    n * 2\n  end\n  def self.unused(n) = n - 1",
);

#[test]
#[ignore = "needs Ruby and rake"]
fn ruby_with_minitest() {
    goes_through_prove(Shop {
        files: &[
            RUBY,
            (
                "Rakefile",
                "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*.rb' }\n",
            ),
            (
                "test/test_shop.rb",
                "require 'minitest/autorun'\nrequire 'shop'\nclass ShopTest < Minitest::Test\n  def test_early\n    assert Shop.holds(1, 5)\n  end\nend\n# TESTS\n",
            ),
        ],
        set_up: "rake test",
        code: RUBY_CODE,
        tests: (
            "test/test_shop.rb",
            "describe Shop do\n  it('holds on the \"last\" day') { assert Shop.holds(5, 5) && !Shop.holds(6, 5) }\n  \
             it('charges') { Shop.label(1); _(Shop.fee(50)).must_equal 5 }\nend",
        ),
        now_passing: r#"Shop#holds on the \"last\" day"#,
        skip: ("def test_early\n", "def test_early\n    skip\n"),
    });
}

#[test]
#[ignore = "needs Ruby and RSpec"]
fn ruby_with_rspec() {
    goes_through_prove(Shop {
        files: &[
            RUBY,
            (".rspec", "--require shop\n"),
            (
                "spec/shop_spec.rb",
                "RSpec.describe Shop do\n  it 'holds early' do\n    expect(Shop.holds(1, 5)).to be true\n  end\n  # TESTS\nend\n",
            ),
        ],
        set_up: "rspec",
        code: RUBY_CODE,
        tests: (
            "spec/shop_spec.rb",
            "  [5].each { |n| it(\"holds on day #{n}\") { expect([Shop.holds(n, 5), Shop.holds(6, 5)]).to eq [true, false] } }\n  \
             it { Shop.label(1); expect(Shop.fee(50)).to eq 5 }",
        ),
        now_passing: "Shop holds on day 5",
        skip: ("it 'holds early'", "xit 'holds early'"),
    });
}

/// Composer's loader names the project's directory, so a linked `vendor` would load the new code.
#[test]
#[ignore = "needs PHPUnit and Composer"]
fn php_with_phpunit() {
    goes_through_prove(Shop {
        files: &[
            (".gitignore", "/vendor\n.phpunit.*\n"),
            ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src"}}}"#),
            (
                "phpunit.xml",
                "<phpunit bootstrap='vendor/autoload.php'><testsuite name='all'><directory>tests</directory></testsuite></phpunit>",
            ),
            (
                "src/Shop.php",
                "<?php\ndeclare(strict_types=1);\nnamespace App;\n/** A shop. */\nclass Shop {\n  static function holds(int $day, int $last): bool { return $day < $last; }\n  // CODE\n}\n",
            ),
            (
                "tests/ShopTest.php",
                "<?php\nuse App\\Shop;\nclass ShopTest extends PHPUnit\\Framework\\TestCase {\n  function testEarly() { $this->assertTrue(Shop::holds(1, 5)); }\n  function testRisky() { $a = 1; }\n  // TESTS\n}\n",
            ),
        ],
        set_up: "COMPOSER_DISABLE_NETWORK=1 composer dump-autoload && mkdir vendor/bin && \
                 sed '1s|.*|#!/usr/bin/env php|' /usr/bin/phpunit > vendor/bin/phpunit && chmod +x vendor/bin/phpunit",
        code: (
            "src/Shop.php",
            "  static function fee(int $cents): float { return $cents / 10; }\n  \
             static function label($n) { return $n * 2; }\n  static function unused($n) { return $n - 1; }",
        ),
        tests: (
            "tests/ShopTest.php",
            "  static function days() { return [[5, true], [6, false]]; }\n  /** @dataProvider days */\n  \
             function testLastDay($day, $holds) { $this->assertSame($holds, Shop::holds($day, 5)); }\n  \
             /** @test */\n  function charges() { Shop::label(1); $this->assertSame(5.0, Shop::fee(50)); }",
        ),
        now_passing: "ShopTest::testLastDay with data set #0",
        skip: ("testEarly() {", "testEarly() { $this->markTestSkipped();"),
    });
}

/// As strict as projects in C are, and with one test of CTest's for a whole program.
#[test]
#[ignore = "needs CMake"]
fn c_with_ctest() {
    goes_through_prove(Shop {
        files: &[
            (".gitignore", "/build\n"),
            (
                "CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.20)\nproject(shop C)\nenable_testing()\n\
                 add_compile_options(-std=c89 -pedantic -Wall -Wextra -Wunused-macros -Wconversion -Werror)\n\
                 add_executable(all_tests tests/shop.c shop.c)\nadd_test(NAME shop COMMAND all_tests)\n",
            ),
            (
                "shop.c",
                "typedef int flag;\nflag holds(int day, int last) { int is = day < last; return is; }\n#undef CODE\n",
            ),
            (
                "tests/shop.c",
                "#include <assert.h>\n#define TEST_IGNORE() return\n#ifdef TEST_IGNORE\n#endif\nint holds(int, int), fee(int), label(int);\n\
                 static void test_early(void) { assert(holds(1, 5)); }\n\
                 int main(void) {\n  test_early();\n#undef TESTS\n  return 0;\n}\n",
            ),
        ],
        set_up: "true",
        code: (
            "shop.c",
            "int fee(int cents) { return cents / 10; }\nint label(int n) { return n * 2; }\nint unused(int n) { return n - 1; }",
        ),
        tests: (
            "tests/shop.c",
            "  assert(holds(5, 5) && !holds(6, 5));\n  label(1);\n  assert(fee(50) == 5);",
        ),
        now_passing: "shop",
        skip: ("test_early(void) {", "test_early(void) { TEST_IGNORE();"),
    });
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn cpp_with_googletest_and_ctest() {
    goes_through_prove(Shop {
        files: &[
            (".gitignore", "/build\n"),
            (
                "CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.20)\nproject(shop CXX)\nenable_testing()\nfind_package(GTest REQUIRED)\n\
                 add_compile_options(-Wall -Wextra -Werror)\nadd_executable(all_tests shop_test.cc)\n\
                 target_link_libraries(all_tests GTest::gtest_main)\ngtest_discover_tests(all_tests)\n",
            ),
            (
                "shop.h",
                "#pragma once\n#include <string>\nclass Shop {\npublic:\n  static bool holds(int day, int last) { return day < last; }\n  // CODE\n};\n",
            ),
            (
                "shop_test.cc",
                "#include <gtest/gtest.h>\n#include \"shop.h\"\nTEST(Shop, Early) { EXPECT_TRUE(Shop::holds(1, 5)); }\n// TESTS\n",
            ),
        ],
        set_up: "true",
        code: (
            "shop.h",
            "  template <class T> static T fee(T cents) { return cents / 10; }\n  \
             static std::string label(int n) { return std::to_string(n * 2); }\n  static int unused(int n) { return n - 1; }",
        ),
        tests: (
            "shop_test.cc",
            "TEST(Shop, LastDay) { EXPECT_TRUE(Shop::holds(5, 5)); EXPECT_FALSE(Shop::holds(6, 5)); }\n\
             TEST(Shop, Charges) { Shop::label(1); EXPECT_EQ(5, Shop::fee(50)); }",
        ),
        now_passing: "Shop.LastDay",
        skip: ("TEST(Shop, Early) {", "TEST(Shop, Early) { GTEST_SKIP();"),
    });
}

#[test]
#[ignore = "needs make"]
fn a_makefile_that_names_no_header_does_not_run_another_trees_program() {
    let project = Project::new();
    project
        .write(".gitignore", "/t\n")
        .write("Makefile", "test: t\n\t./t\nt: tests/t.c\n\t$(CC) -I. -o t tests/t.c\n")
        .write("rate.h", "#define RATE 10\n")
        .write(
            "tests/t.c",
            "#include <assert.h>\n#include \"rate.h\"\nint main(void) { assert(RATE == 10); }\n",
        )
        .commit();
    project.write("rate.h", "#define RATE (5 + 5)\n").alfred("prove --kind refactor").exits(0);
    project.write("rate.h", "#define RATE 5\n").alfred("prove").exits(1).says("test-broken");
    project.edit("tests/t.c", "== 10", "== 5");
    project.alfred("prove --kind refactor").exits(1).says("behaviour-changed");
    assert_eq!(project.json("prove --kind fix --accept", 0)["proof"]["verdict"], "proved");
}

#[test]
#[ignore = "needs RSpec, PHPUnit, pytest and Node.js"]
fn a_test_that_only_asks_for_a_name_or_mocks_it_is_no_evidence() {
    let ruby = ("lib/cart.rb", "class Cart\nend\n", "class Cart\n  def fee(n) = n / 10\nend\n");
    let php = (
        "Cart.php",
        "<?php class Cart {}",
        "<?php class Cart { function fee($n) { return $n / 10; } }",
    );
    let python = ("cart.py", "", "def fee(n):\n    return n // 10\n");
    let node = ("cart.js", "", "exports.fee = (n) => n / 10;\n");
    let spec = |body| format!("require 'cart'\nRSpec.describe(Cart) {{\n specify {{ {body} }}\n}}");
    let unit = |body| {
        format!(
            "<?php require 'Cart.php'; class CartTest extends PHPUnit\\Framework\\TestCase {{ function testFee() {{ {body} }} }}"
        )
    };
    let (rspec, phpunit) =
        (("spec/cart_spec.rb", "rspec"), ("CartTest.php", "phpunit CartTest.php"));
    for ((file, before, after), (test_file, command), test, verdict) in [
        (ruby, rspec, spec("expect(subject.fee(90)).to eq 9"), "proved"),
        (ruby, rspec, spec("is_expected.to respond_to(:fee)"), "unproved"),
        (ruby, rspec, spec("expect(instance_double(Cart, fee: 9).fee(1)).to eq 9"), "unproved"),
        (php, phpunit, unit("$this->assertTrue(method_exists('Cart', 'fee'));"), "unproved"),
        (php, phpunit, unit("$m = $this->createMock('Cart'); $m->method('fee')->willReturn(9); $this->assertSame(9, $m->fee(1));"), "unproved"),
        (python, ("test_cart.py", "pytest"), "import cart\ndef test_fee():\n    assert hasattr(cart, 'fee')\n".into(), "unproved"),
        (node, ("cart.test.js", "node --test"), "const assert = require('assert'), cart = require('./cart'), { test } = require('node:test');\ntest('fee', () => { assert.equal(typeof cart.fee, 'function'); });".into(), "unproved"),
    ] {
        let project = Project::new();
        project.write(".gitignore", ".*cache\n").write(file, before).commit();
        project.write(file, after).write(test_file, &test);
        let code = i32::from(verdict != "proved");
        let result = project.json(&format!("prove --kind feature --verify '{command}'"), code);
        assert_eq!(result["proof"]["verdict"], verdict, "{test}");
    }
}
