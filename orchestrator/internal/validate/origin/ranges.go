package origin

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// inRange reports whether a pattern such as rack[a:c]-[01:20:2] stands for a host.
func inRange(pattern, host string) bool {
	head, rest, ranged := strings.Cut(pattern, "[")
	if !ranged {
		return pattern == host
	}
	bounds, tail, _ := strings.Cut(rest, "]")
	host, ok := strings.CutPrefix(host, head)
	for end := 1; ok && end <= len(host); end++ {
		if within(strings.Split(bounds+"::", ":"), host[:end]) && inRange(tail, host[end:]) {
			return true
		}
	}
	return false
}

// within takes the first, the last and the step.
func within(bounds []string, part string) bool {
	position := func(text string) int {
		if number, err := strconv.Atoi(text); err == nil {
			return number
		}
		return strings.Index(alphabet, text)
	}
	first := cmp.Or(bounds[0], "0")
	from, to, at, step := position(first), position(bounds[1]), position(part), max(1, position(cmp.Or(bounds[2], "1")))
	if at < max(from, 0) || at > to || (at-from)%step != 0 {
		return false
	}
	if strings.Contains(alphabet, first) {
		return at < len(alphabet) && part == alphabet[at:at+1]
	}
	width := 0
	if first[0] == '0' {
		width = len(first)
	}
	return part == fmt.Sprintf("%0*d", width, at)
}
