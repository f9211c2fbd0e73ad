package text

import "fmt"

// Clip cuts s to limit bytes, and says so at its end.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return fmt.Sprintf("%s… [cut from %d bytes]", Head(s, limit), len(s))
}
