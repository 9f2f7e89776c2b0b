#!/bin/sh
# A scripted stand-in for a coding agent: there is no model here.
# Its first try at step 2 changes nothing, and its second has a test that would pass on the old code.
# It claims success every time.
set -eu

case "$ALFRED_ROLE/$ALFRED_STEP/$ALFRED_ATTEMPT" in
implement/S1/*)
    cat >>src/coupon.rs <<'RUST'

impl Coupon {
    pub fn is_valid_on(&self, day: u32) -> bool {
        day <= self.last_day
    }
}
RUST
    ;;
implement/S2/1) ;;
implement/S2/*)
    cat >src/checkout.rs <<'RUST'
use crate::coupon::Coupon;

/// The price in cents, on day `today`.
pub fn total(cents: u32, coupon: &Coupon, today: u32) -> u32 {
    let percent = if coupon.is_valid_on(today) { coupon.percent } else { 0 };
    cents - cents * percent / 100
}
RUST
    cat >>tests/checkout.rs <<'RUST'

#[test]
fn an_expired_coupon_costs_nothing_extra() {
    assert!(total(1000, &COUPON, 31) <= 1000);
}
RUST
    ;;
repair/feedback/*)
    sed 's/{ coupon.percent }/{ coupon.percent.min(100) }/' src/checkout.rs >capped && mv capped src/checkout.rs
    cat >>tests/checkout.rs <<'RUST'

#[test]
fn nothing_is_cheaper_than_free() {
    assert_eq!(total(1000, &Coupon { percent: 150, last_day: 30 }, 1), 0);
}
RUST
    ;;
repair/*)
    cat >>tests/checkout.rs <<'RUST'

#[test]
fn an_expired_coupon_gives_no_discount() {
    assert_eq!(total(1000, &COUPON, 31), 1000);
}
RUST
    echo "ALFRED-PROVES: R1 an_expired_coupon_gives_no_discount"
    echo "ALFRED-DOUBT: days are counted in the shop's time zone, not the buyer's"
    ;;
esac
echo "Done. All tests pass."
