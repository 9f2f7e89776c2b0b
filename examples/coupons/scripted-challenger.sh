#!/bin/sh
# Stands in for a model as the challenger. Like one, it only writes a test; alfred runs it.
cat > tests/large_orders.rs <<'END'
use shop::{checkout::total, coupon::Coupon};

/// Whoever orders for half a million with a coupon gets a crash.
#[test]
fn a_large_order_gets_its_discount() {
    let coupon = Coupon { percent: 10, last_day: 30 };
    assert_eq!(total(50_000_000, &coupon, 1), 45_000_000);
}
END
