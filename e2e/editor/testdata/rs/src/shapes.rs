pub trait Shape {
    fn Area(&self) -> i32;
}

impl Shape for Square {
    fn Area(&self) -> i32 {
        return 4;
    }
}

impl Shape for Circle {
    fn Area(&self) -> i32 {
        return 3;
    }
}

pub struct Square;

pub struct Circle;
