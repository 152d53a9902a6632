package rule

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"kud/orchestrator/internal/finding"
)

// Speller finds the name that was meant. It compares word by word: names that share a long ending, such as krew_enabled and
// crun_enabled, are near by any count of letters and yet unrelated.
type Speller struct {
	names []string
	// words are those of the names. One of them in another's place is no typing error.
	words map[string]bool
}

// NewSpeller returns a speller that knows these names.
func NewSpeller(names []string) Speller {
	s := Speller{names: names, words: map[string]bool{}}
	for _, name := range names {
		for _, word := range wordsOf(name) {
			s.words[word] = true
		}
	}
	return s
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' })
}

// Meant returns the known name that name is a misspelling of, or "".
func (s Speller) Meant(name string) string {
	const mostEdits = 3
	words := wordsOf(name)
	return finding.Nearest(name, slices.DeleteFunc(slices.Clone(s.names), func(known string) bool {
		return max(len(name)-len(known), len(known)-len(name)) > mostEdits || !s.misspells(words, wordsOf(known))
	}))
}

func (s Speller) misspells(words, meant []string) bool {
	if len(words) != len(meant) {
		return strings.Join(words, "") == strings.Join(meant, "")
	}
	for i, word := range words {
		if word != meant[i] && !inflects(word, meant[i]) && !inflects(meant[i], word) && (s.words[word] || !mistypes(word, meant[i])) {
			return false
		}
	}
	return true
}

func inflects(word, stem string) bool {
	ending, ok := strings.CutPrefix(word, stem)
	return ok && slices.Contains([]string{"s", "es", "d", "ed"}, ending)
}

func mistypes(word, meant string) bool {
	// Among abbreviations, another letter makes another word.
	const longestAbbreviation, shortestLongWord = 3, 7
	switch levenshtein.ComputeDistance(word, meant) {
	case 1:
		return len(word) != len(meant) || len(word) > longestAbbreviation
	case 2:
		return len(meant) >= shortestLongWord || slices.Equal(slices.Sorted(slices.Values([]byte(word))),
			slices.Sorted(slices.Values([]byte(meant))))
	default:
		return false
	}
}
