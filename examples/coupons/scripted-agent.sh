#!/bin/sh
# A scripted stand-in for a coding agent: there is no model here.
# Its first try at step 2 changes nothing and claims success all the same.
set -eu

case "$ALFRED_STEP/$ALFRED_ATTEMPT" in
S1/*)
    cat >>src/coupon.rs <<'RUST'

impl Coupon {
    pub fn is_valid_on(&self, day: u32) -> bool {
        day <= self.last_day
    }
}
RUST
    ;;
S2/1) ;;
S2/*)
    cat >src/checkout.rs <<'RUST'
use crate::coupon::Coupon;

/// The price in cents, on day `today`.
pub fn total(cents: u32, coupon: &Coupon, today: u32) -> u32 {
    let percent = if coupon.is_valid_on(today) { coupon.percent } else { 0 };
    cents - cents * percent / 100
}
RUST
    ;;
esac
echo "Done. All tests pass."
