pub struct Coupon {
    pub percent: u32,
    /// Days are counted from the shop's opening.
    pub last_day: u32,
}
