package document

import (
	"hash/maphash"
	"slices"
	"unicode/utf8"
)

// Index knows which texts hold a word. It may name a text too many, such as one that held
// the word before it changed, but never one too few. The zero Index is empty.
type Index struct {
	ids     map[string]int32
	names   []string
	holders map[Word][]int32
}

// Word is the hash of a word.
type Word uint32

var seed = maphash.MakeSeed()

// Words returns the distinct words of a text, for Add. Only ASCII counts, which is quick, and splits a word alike wherever it occurs.
func Words(text string) (words []Word) {
	start := 0
	for i := range len(text) + 1 {
		if i < len(text) && inASCIIWord[text[i]] {
			continue
		}
		if i > start {
			words = append(words, Word(maphash.String(seed, text[start:i])))
		}
		start = i + 1
	}
	slices.Sort(words)
	return slices.Compact(words)
}

var inASCIIWord = func() (table [256]bool) {
	for r := range rune(utf8.RuneSelf) {
		table[r] = inWord(r)
	}
	return table
}()

// Has reports whether a text of that name was added.
func (x *Index) Has(name string) bool {
	_, known := x.ids[name]
	return known
}

// Add records the words of a text, new or changed.
func (x *Index) Add(name string, words []Word) {
	if x.ids == nil {
		x.ids, x.holders = map[string]int32{}, map[Word][]int32{}
	}
	id, known := x.ids[name]
	if !known {
		id = int32(len(x.names))
		x.ids[name], x.names = id, append(x.names, name)
	}
	for _, word := range words {
		if !known {
			x.holders[word] = append(x.holders[word], id)
		} else if at, listed := slices.BinarySearch(x.holders[word], id); !listed {
			x.holders[word] = slices.Insert(x.holders[word], at, id)
		}
	}
}

// Holding names the texts that may hold a phrase as whole words.
func (x *Index) Holding(phrase string) (names []string) {
	words := Words(phrase)
	if len(words) == 0 {
		return slices.Clone(x.names)
	}
	rarest := slices.MinFunc(words, func(a, b Word) int { return len(x.holders[a]) - len(x.holders[b]) })
	for _, id := range x.holders[rarest] {
		names = append(names, x.names[id])
	}
	return names
}
