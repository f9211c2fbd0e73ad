package shop

type Shape interface {
	Area() int
}

type Square struct{}

func (Square) Area() int {
	return 4
}

type Circle struct{}

func (Circle) Area() int {
	return 3
}
