use crate::calc::AddNumbers;

pub fn Report() -> (&'static str, i32) {
    ("AddNumbers gives", AddNumbers(2, 3))
}
