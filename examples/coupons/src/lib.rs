//! A shop's checkout.

pub mod checkout;
pub mod coupon;
