package shop

func Report() (string, int) {
	return "AddNumbers gives", AddNumbers(2, 3)
}
