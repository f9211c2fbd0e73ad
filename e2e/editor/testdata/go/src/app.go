package shop

import "unicode/utf8"

func Total() int {
	return AddNumbers(Limit, 1)
}

func Shout(word string) int {
	return utf8.RuneCountInString(word)
}
