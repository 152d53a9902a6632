package ui

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// printable makes one line, without control characters, of text that came from a node.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || r == '\n' {
			return ' '
		} else if unicode.IsControl(r) {
			return -1
		}
		return r
	}, colourCode.ReplaceAllString(text, ""))
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

// fit makes text one line that a terminal shows as it is, without wrapping.
func fit(text string, columns int) string {
	if text = printable(text); start(text, columns) != text {
		return start(text, columns-3) + "..."
	}
	return text
}

func withoutMiddle(line string, columns int) string {
	const gap = " ... "
	if start(line, columns) == line {
		return line
	}
	half := (columns - len(gap)) / 2
	return start(line, half) + gap + reversed(start(reversed(line), half))
}

// start returns as much of a line as fits in the columns of a terminal.
func start(line string, columns int) string {
	for i, r := range line {
		columns--
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns--
		}
		if columns < 0 {
			return line[:i]
		}
	}
	return line
}

func reversed(line string) string {
	runes := []rune(line)
	slices.Reverse(runes)
	return string(runes)
}
