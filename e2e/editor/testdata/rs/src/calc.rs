pub const Limit: i32 = 10;

/// AddNumbers gives the sum of two numbers.
pub fn AddNumbers(a: i32, b: i32) -> i32 {
    return a + b;
}
