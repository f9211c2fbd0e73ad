package mesh

import (
	"slices"
	"strings"
	"unicode"
)

var (
	// thanksWords can make a message on their own. "OK", "yes" and "done" can't, since a peer may be waiting for those.
	thanksWords = strings.Fields("thanks thank thx ty cheers appreciated appreciate welcome noted understood acknowledged ack 👍 🙏")
	// fillerWords only go with them.
	fillerWords = strings.Fields("ok okay great perfect good nice excellent awesome cool you you're your very so much many a lot it that that's this " +
		"helps helped helpful clear for the answer help info reply update quick again i")
)

// onlyThanks reports whether a text acknowledges a peer's message and says nothing else.
func onlyThanks(content, peerName string) bool {
	if len(content) > 200 || strings.Contains(content, "?") {
		return false
	}
	content = strings.NewReplacer("’", "'", "no problem", "thanks", "got it", "thanks").Replace(strings.ToLower(content))
	words := strings.FieldsFunc(content, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",.!;:—–", r) })
	thanked := false
	for _, word := range words {
		if slices.Contains(thanksWords, word) {
			thanked = true
		} else if !slices.Contains(fillerWords, word) && word != strings.ToLower(peerName) {
			return false
		}
	}
	return thanked
}
