package strictyaml

import (
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/bom"
)

// Text from a web page or a word processor has signs that look like YAML's, but count as letters.

const pastedHint = "Type it again with plain spaces and quotes. If the sign belongs to the text, put the text in plain quotes."

// lookalike names the first such sign in unquoted text.
func lookalike(text string) string {
	for i, sign := range text {
		switch {
		case sign > unicode.MaxASCII && unicode.IsSpace(sign):
			return fmt.Sprintf("a non-breaking or wide space (%U)", sign)
		case sign == '\u200b', sign == '\u2060', sign == '\ufeff':
			return fmt.Sprintf("an invisible sign (%U)", sign)
		case i == 0 && strings.ContainsRune("“”„‘’", sign):
			return "a typographic quote"
		}
	}
	return ""
}

// refuseLookalikes visits each node once: an alias has no content of its own.
func (r *Reader) refuseLookalikes(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Style&^yaml.TaggedStyle == 0 {
		if sign := lookalike(node.Value); sign != "" {
			r.Reject(node.Line, "unquoted text holds "+sign, pastedHint)
		}
	}
	for _, child := range node.Content {
		r.refuseLookalikes(child)
	}
}

// refusePasted reports a lookalike that can have caused a syntax error at line. The
// parser takes the line that holds it for the start of a longer text, and fails on the next.
func (r *Reader) refusePasted(lines []string, line int) bool {
	for number := min(line, len(lines)); number > 0 && number >= line-1; number-- {
		syntax, _, _ := strings.Cut(bom.Trim(lines[number-1]), "#")
		if quote := strings.IndexAny(syntax, `"'`); quote >= 0 {
			syntax = syntax[:quote]
		}
		if sign := lookalike(syntax); sign != "" {
			r.Reject(number, "this is no valid YAML: the line holds "+sign, pastedHint)
			return true
		}
	}
	return false
}
