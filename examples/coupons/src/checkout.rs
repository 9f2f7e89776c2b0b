use crate::coupon::Coupon;

/// The price in cents, on day `_today`.
pub fn total(cents: u32, coupon: &Coupon, _today: u32) -> u32 {
    cents - cents * coupon.percent / 100
}
