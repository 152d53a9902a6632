package ansible

import "strings"

// The starts of the lines in which kud's scripts answer. Other lines, such as a login banner's, are none of theirs.
const (
	ScriptPrefix = "kud:"
	// FactPrefix is for what inspect.sh says of the machine itself.
	FactPrefix = "kud-node:"
)

// Answer holds the values of a script's NAME=VALUE lines, by name and in order.
type Answer map[string][]string

// ParseAnswer takes the lines with a prefix.
func ParseAnswer(prefix string, lines []string) Answer {
	answer := Answer{}
	for _, line := range lines {
		if said, ours := strings.CutPrefix(strings.TrimSpace(line), prefix); ours {
			name, value, _ := strings.Cut(said, "=")
			answer[name] = append(answer[name], value)
		}
	}
	return answer
}

// First returns a name's first value, or "".
func (a Answer) First(name string) string {
	if len(a[name]) == 0 {
		return ""
	}
	return a[name][0]
}
