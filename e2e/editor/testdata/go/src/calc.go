package shop

const Limit = 10

// AddNumbers gives the sum of two numbers.
func AddNumbers(a, b int) int {
	return a + b
}
