use shop::{checkout::total, coupon::Coupon};

const COUPON: Coupon = Coupon { percent: 10, last_day: 30 };

#[test]
fn a_valid_coupon_gives_its_discount() {
    assert_eq!(total(1000, &COUPON, 30), 900);
}
