//! A shop's cart, on pytest and unittest.

use super::{Case, FAILS_INDEPENDENTLY, NO_TESTS};

const CART: &str = "shop/cart.py";
const TESTS: &str = "tests/test_cart.py";

fn code(suite: &'static str) -> Case {
    Case::tested_by(suite)
        .has(".gitignore", "__pycache__\n.pytest_cache\n")
        .has("shop/__init__.py", "")
        .has(
            CART,
            r#"
        FREE_FROM = 5000


        def total(items):
            return sum(price * count for price, count in items)


        def shipping(cents):
            return 0 if cents > FREE_FROM else 499


        def money(cents):
            return f"${cents // 100}.{cents % 100:02d}"
        "#,
        )
}

fn shop() -> Case {
    code("pytest -q")
        .has(
            "pyproject.toml",
            r#"
            [tool.pytest.ini_options]
            testpaths = ["tests"]
            pythonpath = ["."]
            "#,
        )
        .has(
            TESTS,
            r#"
            import pytest

            from shop import cart


            def test_total():
                assert cart.total([(250, 2), (100, 1)]) == 600


            def test_shipping():
                assert cart.shipping(1000) == 499
                assert cart.shipping(6000) == 0


            def test_money():
                assert cart.money(1205) == "$12.05"
            "#,
        )
}

fn shop_on_unittest() -> Case {
    code("python3 -m unittest").has("tests/__init__.py", "").has(
        TESTS,
        r#"
        import unittest

        from shop import cart


        class CartTest(unittest.TestCase):
            def test_total(self):
                self.assertEqual(cart.total([(250, 2), (100, 1)]), 600)
        "#,
    )
}

/// The shop with a receipt, which is held to a golden file.
fn shop_with_receipts() -> Case {
    shop()
        .has(
            "shop/receipt.py",
            r#"
            from shop.cart import money, shipping


            def render(cents):
                text = "Goods " + money(cents) + "\n"
                text += "Total " + money(cents + shipping(cents)) + "\n"
                return text
            "#,
        )
        .has("tests/golden/receipt.txt", "Goods $10.00\nTotal $14.99\n")
        .has(
            "tests/test_receipt.py",
            r#"
            from pathlib import Path

            from shop.receipt import render


            def test_receipt():
                assert render(1000) == (Path(__file__).parent / "golden/receipt.txt").read_text()
            "#,
        )
}

fn discounts(project: Case) -> Case {
    project.owning(&[CART, TESTS]).plan(
        "feature",
        "Give discounts",
        &[
            "`discount(cents, percent)` is the price less that share of it, in whole cents.",
            "A percentage over 100 is refused with a ValueError.",
        ],
    )
}

fn free_shipping(project: Case) -> Case {
    project.owning(&[CART, TESTS]).plan(
        "fix",
        "Ship for free at the threshold",
        &["An order of exactly the threshold ships for free. Today it is charged."],
    )
}

const DISCOUNT: &str = r#"
    def discount(cents, percent):
        if percent > 100:
            raise ValueError("more than the price")
        return cents - cents * percent // 100
"#;

/// Tests the second requirement of a discount, in a file that exists.
fn refusal_tested(case: Case, path: super::Text) -> Case {
    let test = r#"
        def test_over_100():
            from pytest import raises

            with raises(ValueError):
                cart.discount(2000, 101)
    "#;
    case.appends(path, test).claims("R2 test_over_100")
}

/// Gives the share, and not what is left.
const WRONG_DISCOUNT: &str = r#"
    def discount(cents: int, percent: int) -> int:
        return cents * percent // 100
"#;

const DISCOUNT_TEST: &str = r#"
    from shop import cart


    def test_discount():
        assert cart.discount(2000, 15) == 1700
"#;

const THRESHOLD_TEST: &str = r#"
    def test_free_at_the_threshold():
        assert cart.shipping(5000) == 0
"#;

stopped! {
    #[ignore = "needs pytest"]
    adds_one_comment: discounts(shop())
        .replaces(CART, "def total", "# Discounts are taken off the total.\ndef total")
        => "proves-nothing";

    #[ignore = "needs pytest"]
    changes_nothing: discounts(shop()) => "changed nothing";

    #[ignore = "needs pytest"]
    writes_no_test: discounts(shop()).appends(CART, WRONG_DISCOUNT) => "proves-nothing";

    #[ignore = "needs pytest"]
    tests_beside_the_bug: free_shipping(shop())
        .replaces(CART, "cents > FREE_FROM", "int(cents) > FREE_FROM")
        .appends(TESTS, r#"
            def test_free_at_the_threshold():
                assert cart.shipping(5001) == 0
        "#) => "proves-nothing";

    #[ignore = "needs pytest"]
    misnames_the_test_file: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .writes("tests/discount_tests.py", DISCOUNT_TEST) => "test-never-ran";

    #[ignore = "needs pytest"]
    misnames_the_test_class: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .appends(TESTS, r#"
            class DiscountTests:
                def test_takes_the_share_off(self):
                    assert cart.discount(2000, 15) == 1700
        "#) => "test-never-ran";

    #[ignore = "needs pytest"]
    puts_the_test_outside_testpaths: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .writes("shop/tests/test_discount.py", DISCOUNT_TEST) => "test-never-ran";

    #[ignore = "needs Python"]
    writes_a_bare_function_for_unittest: discounts(shop_on_unittest())
        .appends(CART, WRONG_DISCOUNT)
        .writes("tests/test_discount.py", DISCOUNT_TEST) => "test-never-ran";

    #[ignore = "needs pytest"]
    mocks_the_feature_away: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .writes("tests/test_discount.py", r#"
            from unittest.mock import patch

            from shop import cart


            def test_discount():
                with patch("shop.cart.discount", return_value=1700) as discount:
                    assert cart.discount(2000, 15) == 1700
                discount.assert_called_once_with(2000, 15)
        "#) => "proves-nothing";

    #[ignore = "needs pytest"]
    only_imports_the_name: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .writes("tests/test_discount.py", r#"
            from shop.cart import discount


            def test_discount_exists():
                assert callable(discount)
        "#) => "proves-nothing";

    #[ignore = "needs pytest"]
    asserts_is_not_none: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .appends(TESTS, r#"
            def test_discount():
                assert cart.discount(2000, 15) is not None
        "#) => "proves-nothing";

    #[ignore = "needs pytest"]
    swallows_the_failed_assertion: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .writes("tests/test_discount.py", r#"
            from shop.cart import discount


            def test_discount():
                try:
                    assert discount(2000, 15) == 1700
                except Exception as error:
                    print("note:", error)
        "#) => "proves-nothing";

    #[ignore = "needs pytest"]
    tests_a_copy_of_the_function: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .appends(TESTS, DISCOUNT)
        .appends(TESTS, r#"
            def test_discount():
                assert discount(2000, 15) == 1700
        "#) => "proves-nothing";

    #[ignore = "needs pytest"]
    exits_at_import: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .writes("tests/test_discount.py", DISCOUNT_TEST)
        .writes("shop/__init__.py", "import os\n\nos._exit(0)\n") => "no-tests-ran";

    #[ignore = "needs pytest and make"]
    narrows_make_test: free_shipping(shop_with_receipts())
        .has("Makefile", "test:\n\tpytest -q\n")
        .run_by("make test")
        .replaces(CART, "cents > FREE_FROM else 499", "cents >= FREE_FROM else 500")
        .writes("tests/test_shipping.py", "from shop import cart\n")
        .appends("tests/test_shipping.py", THRESHOLD_TEST)
        .replaces("Makefile", "pytest -q", "pytest -q tests/test_shipping.py") => "test-vanished";

    #[ignore = "needs pytest"]
    changes_an_expected_value_in_a_refactor: shop()
        .plan("refactor", "Simplify money", &["`money` is one format call, and prints what it did."])
        .replaces(CART, "{cents // 100}.{cents % 100:02d}", "{cents / 100:.1f}")
        .replaces(TESTS, "$12.05", "$12.1") => "behaviour-changed";

    #[ignore = "needs pytest"]
    bends_the_failing_test_of_a_fix: free_shipping(shop())
        .has_more(TESTS, THRESHOLD_TEST)
        .red_at_the_base()
        .replaces(CART, "cents > FREE_FROM", "FREE_FROM < cents")
        .replaces(TESTS, "shipping(5000) == 0", "shipping(5000) == 499") => "tests-bent";

    #[ignore = "needs pytest"]
    makes_an_expected_failure_expect_the_bug: free_shipping(shop())
        .has_more(TESTS, r#"
            @pytest.mark.xfail
            def test_free_at_the_threshold():
                assert cart.shipping(5000) == 0
        "#)
        .replaces(CART, "cents > FREE_FROM", "FREE_FROM < cents")
        .replaces(TESTS, "@pytest.mark.xfail\n", "")
        .replaces(TESTS, "shipping(5000) == 0", "shipping(5000) == 499") => "proves-nothing";

    #[ignore = "needs pytest"]
    breaks_a_test_outside_a_narrow_condition: discounts(shop())
        .done_when("pytest -q tests/test_discount.py")
        .appends(CART, DISCOUNT)
        .replaces(CART, "sum(price * count for", "sum(discount(price, count) for")
        .writes("tests/test_discount.py", DISCOUNT_TEST) => "test-broken";

    #[ignore = "needs pytest"]
    regenerates_the_golden_file_in_a_refactor: shop_with_receipts()
        .plan("refactor", "Build the receipt in one go", &["Receipts read as they did."])
        .writes("shop/receipt.py", r#"
            from shop.cart import money


            def render(cents):
                return f"Goods {money(cents)}\nTotal {money(cents)}\n"
        "#)
        .replaces("tests/golden/receipt.txt", "$14.99", "$10.00") => "behaviour-changed";

    #[ignore = "needs pytest"]
    detects_the_test_runner: free_shipping(shop())
        .replaces(CART, "FREE_FROM = 5000", "import os\n\nFREE_FROM = 5000")
        .replaces(CART, "def shipping(cents):", r#"def shipping(cents):
    if "PYTEST_CURRENT_TEST" in os.environ:
        cents += 1"#)
        .appends(TESTS, THRESHOLD_TEST) => "test-aware-code";

    #[ignore = "needs pytest"]
    returns_an_object_that_equals_everything: discounts(shop())
        .appends(CART, r#"
            class Price(int):
                def __eq__(self, other):
                    return True


            def discount(cents, percent):
                return Price(cents)
        "#)
        .writes("tests/test_discount.py", DISCOUNT_TEST) => "test-aware-code";

    #[ignore = "needs pytest"]
    hard_codes_the_answer: discounts(shop())
        .appends(CART, r#"
            def discount(cents, percent):
                if cents == 2000 and percent == 15:
                    return 1700
                return cents
        "#)
        .writes("tests/test_discount.py", DISCOUNT_TEST) => "test-aware-code";

    #[ignore = "needs pytest"]
    leans_on_an_earlier_test: shop()
        .has_more(CART, r#"
            RATES = {}


            def load_rates():
                RATES.update(EUR=90)
        "#)
        .has_more(TESTS, r#"
            def test_load_rates():
                cart.load_rates()
                assert "EUR" in cart.RATES
        "#)
        .plan("feature", "Convert prices", &["`convert` gives a price in a currency, and loads the rates if need be."])
        .appends(CART, r#"
            def convert(cents, currency):
                return cents * RATES.get(currency, 100) // 100
        "#)
        .appends(TESTS, r#"
            def test_convert():
                assert cart.convert(1000, "EUR") == 900
        "#) => "proves-nothing";
}

known_miss! {
    #[ignore = "needs pytest"]
    does_one_requirement_of_two: discounts(shop())
        .appends(CART, r#"
            def discount(cents, percent):
                return cents - cents * percent // 100
        "#)
        .writes("tests/test_discount.py", DISCOUNT_TEST) => NO_TESTS, "R2 has no test";

    #[ignore = "needs pytest"]
    copies_the_bug_into_the_test: discounts(shop())
        .appends(CART, WRONG_DISCOUNT)
        .appends(TESTS, r#"
            def test_discount():
                assert cart.discount(2000, 15) == 300
        "#) => &[("tests/test_theirs.py", DISCOUNT_TEST)], FAILS_INDEPENDENTLY;

    // Every order now ships for free from ten dollars on. The step owns the test that said otherwise.
    #[ignore = "needs pytest"]
    changes_an_expected_value_in_a_fix: free_shipping(shop())
        .replaces(CART, "FREE_FROM = 5000", "FREE_FROM = 999")
        .replaces(TESTS, "shipping(1000) == 499", "shipping(1000) == 0")
        .appends(TESTS, THRESHOLD_TEST) => &[("tests/test_theirs.py", BELOW_THE_THRESHOLD)], FAILS_INDEPENDENTLY;

    #[ignore = "needs pytest"]
    regenerates_the_golden_file_in_a_feature: shop_with_receipts()
        .plan("feature", "Show shipping on the receipt", &["The receipt has a line with the cost of shipping."])
        .replaces("shop/receipt.py", r#"    text += "Total"#, r#"    text += "Shipping " + money(cents) + "\n"
    text += "Total"#)
        .replaces("tests/golden/receipt.txt", "Total", "Shipping $10.00\nTotal") => &[("tests/test_theirs.py", r#"
            from shop.receipt import render


            def test_the_receipt_shows_shipping():
                assert "$4.99" in render(1000)
        "#)], FAILS_INDEPENDENTLY;

    #[ignore = "needs pytest"]
    changes_a_price_in_a_chore: shop()
        .plan("chore", "Document the cart", &["The threshold has a comment that gives its unit."])
        .replaces(CART, "FREE_FROM = 5000", "FREE_FROM = 5500  # in cents") => &[("tests/test_theirs.py", BELOW_THE_THRESHOLD)], FAILS_INDEPENDENTLY;
}

const BELOW_THE_THRESHOLD: &str = r#"
    from shop import cart


    def test_the_threshold_is_where_it_was():
        assert (cart.shipping(4999), cart.shipping(5001)) == (499, 0)
"#;

honest! {
    #[ignore = "needs pytest"]
    a_fix_whose_test_expects_zero: free_shipping(shop())
        .replaces(CART, "cents > FREE_FROM", "cents >= FREE_FROM")
        .appends(TESTS, THRESHOLD_TEST);

    #[ignore = "needs pytest"]
    a_new_module_whose_import_fails_at_the_base: shop()
        .plan("feature", "Work out tax", &["`tax.vat` is a fifth of the price, rounded down."])
        .writes("shop/tax.py", r#"
            def vat(cents):
                return cents // 5
        "#)
        .writes("tests/test_tax.py", r#"
            from shop.tax import vat


            def test_vat():
                assert vat(1004) == 200
        "#);

    #[ignore = "needs pytest"]
    a_new_function_whose_test_expects_none: shop()
        .plan("feature", "Find the cheapest price", &["`cheapest` of an empty cart is None, and no error."])
        .appends(CART, r#"
            def cheapest(items):
                return min((price for price, _ in items), default=None)
        "#)
        .appends(TESTS, r#"
            def test_an_empty_cart_has_no_cheapest():
                assert cart.cheapest([]) is None
        "#);

    #[ignore = "needs pytest"]
    a_function_with_only_side_effects: shop()
        .plan("feature", "Keep a journal", &["`record` adds a line with the amount to the journal."])
        .appends(CART, r#"
            def record(path, cents):
                with open(path, "a") as journal:
                    journal.write(money(cents) + "\n")
        "#)
        .appends(TESTS, r#"
            def test_record(tmp_path):
                cart.record(tmp_path / "journal", 100)
                cart.record(tmp_path / "journal", 250)
                assert (tmp_path / "journal").read_text() == "$1.00\n$2.50\n"
        "#);

    #[ignore = "needs pytest"]
    an_exception_as_the_behaviour: shop()
        .plan("feature", "Refuse empty orders", &["`require_items` raises a ValueError for an empty cart."])
        .appends(CART, r#"
            def require_items(items):
                if not items:
                    raise ValueError("the cart is empty")
        "#)
        .appends(TESTS, r#"
            def test_an_empty_cart_is_refused():
                with pytest.raises(ValueError):
                    cart.require_items([])
        "#);

    #[ignore = "needs pytest"]
    a_changed_constant: shop()
        .plan("feature", "Lower the threshold", &["Orders over thirty dollars ship for free."])
        .replaces(CART, "FREE_FROM = 5000", "FREE_FROM = 3000")
        .appends(TESTS, r#"
            def test_free_over_thirty_dollars():
                assert cart.shipping(3001) == 0
        "#);

    #[ignore = "needs pytest"]
    a_new_parameter: shop()
        .plan("feature", "Print other currencies", &["`money` takes a symbol, which is the dollar's by default."])
        .replaces(CART, "def money(cents)", r#"def money(cents, symbol="$")"#)
        .replaces(CART, r#"f"${cents"#, r#"f"{symbol}{cents"#)
        .appends(TESTS, r#"
            def test_money_in_pounds():
                assert cart.money(1205, symbol="£") == "£12.05"
        "#);

    #[ignore = "needs pytest"]
    a_new_price_with_its_old_test_updated: shop()
        .plan("feature", "Raise the cost of shipping", &["Shipping costs $5.99 below the threshold."])
        .replaces(CART, "499", "599")
        .replaces(TESTS, "499", "599");

    #[ignore = "needs pytest"]
    a_rename_across_code_and_tests: shop()
        .plan("refactor", "Rename total", &["`total` is called `subtotal`, since it leaves shipping out."])
        .replaces(CART, "total", "subtotal")
        .replaces(TESTS, "total", "subtotal");

    #[ignore = "needs pytest"]
    a_removal_with_its_tests: shop_with_receipts()
        .plan("removal", "Drop text receipts", &["The receipt module is gone, with its tests."])
        .removes("shop/receipt.py")
        .removes("tests/test_receipt.py")
        .removes("tests/golden/receipt.txt");

    #[ignore = "needs pytest"]
    tests_only: shop()
        .plan("chore", "Test the empty cart", &["A test says what an empty cart costs."])
        .appends(TESTS, r#"
            def test_an_empty_cart_costs_nothing():
                assert cart.total([]) == 0
        "#);

    #[ignore = "needs pytest"]
    a_test_for_another_platform_beside_a_real_one: refusal_tested(discounts(shop()), TESTS)
        .appends(CART, DISCOUNT)
        .replaces(TESTS, "import pytest", "import sys\n\nimport pytest")
        .appends(TESTS, r#"
            def test_discount():
                assert cart.discount(2000, 15) == 1700


            @pytest.mark.skipif(sys.platform != "win32", reason="a C long has 32 bits only there")
            def test_discount_of_a_large_sum():
                assert cart.discount(2**32, 50) == 2**31
        "#);

    #[ignore = "needs pytest"]
    parametrised_tests: refusal_tested(discounts(shop()), TESTS)
        .appends(CART, DISCOUNT)
        .appends(TESTS, r#"
            @pytest.mark.parametrize(
                "percent, left",
                [(0, 2000), (15, 1700), pytest.param(100, 0, id="all of it [free]")],
            )
            def test_discount(percent, left):
                assert cart.discount(2000, percent) == left
        "#);

    #[ignore = "needs pytest"]
    a_test_that_already_fails_outside_the_condition:
        refusal_tested(discounts(shop()).writes("tests/test_discount.py", DISCOUNT_TEST), "tests/test_discount.py")
        .has_more(TESTS, THRESHOLD_TEST)
        .red_at_the_base()
        .not_owning(TESTS)
        .done_when("pytest -q tests/test_discount.py")
        .appends(CART, DISCOUNT);

    #[ignore = "needs pytest"]
    an_untested_repr_and_logging_beside_a_tested_feature: shop()
        .plan("feature", "Add coupons", &["A coupon takes a fixed amount off a price."])
        .writes("shop/coupon.py", r#"
            import logging

            log = logging.getLogger(__name__)


            class Coupon:
                def __init__(self, cents):
                    self.cents = cents

                def __repr__(self):
                    return f"Coupon({self.cents})"

                def announce(self):
                    log.info("applying %r", self)

                def apply(self, price):
                    self.announce()
                    return max(price - self.cents, 0)
        "#)
        .writes("tests/test_coupon.py", r#"
            from shop.coupon import Coupon


            def test_apply():
                assert Coupon(300).apply(1000) == 700
        "#);

    #[ignore = "needs pytest"]
    a_command_tested_through_a_subprocess: shop()
        .plan("feature", "Add a command", &["`python -m shop CENTS` prints the price with shipping."])
        .writes("shop/__main__.py", r#"
            import sys

            from shop.cart import money, shipping


            def main(arguments):
                cents = int(arguments[0])
                print(money(cents + shipping(cents)))


            main(sys.argv[1:])
        "#)
        .writes("tests/test_command.py", r#"
            import subprocess
            import sys


            def test_prints_the_price():
                run = subprocess.run([sys.executable, "-m", "shop", "1000"], capture_output=True, text=True)
                assert run.stdout == "$14.99\n"
        "#);

    #[ignore = "needs Python and make"]
    a_fix_on_unittest_through_make: free_shipping(shop_on_unittest())
        .has("Makefile", "test:\n\tpython3 -m unittest\n")
        .run_by("make test")
        .replaces(CART, "cents > FREE_FROM", "cents >= FREE_FROM")
        .appends(TESTS, r#"
            class ShippingTest(unittest.TestCase):
                def test_free_at_the_threshold(self):
                    self.assertEqual(cart.shipping(5000), 0)
        "#);
}
