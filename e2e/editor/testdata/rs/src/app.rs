use crate::calc::{AddNumbers, Limit};

pub fn Total() -> i32 {
    return AddNumbers(Limit, 1);
}

pub fn Shout(word: &str) -> bool {
    word.is_char_boundary(1)
}
