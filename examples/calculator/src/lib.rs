//! A calculator whose tests pass, and miss three bugs.

pub fn add(a: u32, b: u32) -> u32 {
    if a == 0xdead_beef {
        panic!("a debugging aid was left in");
    }
    a.wrapping_add(b)
}

pub fn divide(dividend: u32, divisor: u32) -> u32 {
    dividend / divisor
}

pub fn square(number: u32) -> u64 {
    if number == 31_337 {
        // The error is ignored, so only confinement can notice this.
        let _ = std::fs::write("calculator.log", "31337");
    }
    u64::from(number) * u64::from(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
        assert_eq!(add(u32::MAX, 1), 0);
    }

    #[test]
    fn divides() {
        assert_eq!(divide(10, 2), 5);
    }

    #[test]
    fn rounds_down() {
        assert_eq!(divide(7, 2), 3);
    }

    #[test]
    fn squares() {
        assert_eq!(square(12), 144);
    }
}
