use shop::coupon::Coupon;

#[test]
fn a_coupon_holds_through_its_last_day() {
    let coupon = Coupon { percent: 10, last_day: 30 };
    assert!(coupon.is_valid_on(30));
    assert!(!coupon.is_valid_on(31));
}
