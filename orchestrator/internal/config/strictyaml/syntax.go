package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/bom"
)

// The limits of a file. The last two count what aliases stand for each time.
const (
	MaxBytes         = 4 << 20
	maxDepth         = 64
	maxValues        = 1_000_000
	maxExpandedBytes = 8 * MaxBytes
)

// Parse returns the file's one document if that is a map, or nil.
func (r *Reader) Parse(content []byte) *yaml.Node {
	switch root := r.ParseAny(content); {
	case len(r.Found) > 0: // the keys would be misread, and their faults mislead
	case root == nil:
		r.Reject(1, "the file is empty", "`kud init --force` writes one to start from.")
	case root.Kind != yaml.MappingNode:
		r.Reject(root.Line, "the file holds no keys", "It starts with apiVersion: kud/v1. An Ansible inventory goes with -i.")
	case r.WithinLimits(root, 1, &Size{}):
		return root
	}
	return nil
}

// ParseAny returns the file's one document, or nil.
func (r *Reader) ParseAny(content []byte) *yaml.Node {
	if len(content) > MaxBytes {
		r.Reject(0, fmt.Sprintf("the file is larger than %d MiB", MaxBytes>>20),
			"Move hosts to an inventory, and large variables to group_vars.")
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			r.refuseSyntax(err, content)
			return nil
		}
		if len(doc.Content) == 0 || IsNull(doc.Content[0]) {
			continue
		}
		if root != nil {
			r.Reject(doc.Line, "a second YAML document starts here",
				"A file describes one cluster: remove the --- line, or split the file.")
			return nil
		}
		root = doc.Content[0]
	}
	if root != nil {
		r.refuseLookalikes(root)
	}
	return root
}

// Size counts what a tree holds.
type Size struct{ values, bytes int }

// WithinLimits stops at the first excess, so its time is bounded whatever the aliases do.
func (r *Reader) WithinLimits(node *yaml.Node, depth int, total *Size) bool {
	line := node.Line
	node = Target(node)
	total.values++
	total.bytes += len(node.Value)
	if depth > maxDepth {
		r.refuseDepth(line)
		return false
	}
	if total.values > maxValues || total.bytes > maxExpandedBytes {
		r.Reject(line, fmt.Sprintf("with its aliases written out, the file has more than %d values or %d MiB", maxValues,
			maxExpandedBytes>>20),
			"Put what many hosts share into group_vars.")
		return false
	}
	for _, child := range node.Content {
		if !r.WithinLimits(child, depth+1, total) {
			return false
		}
	}
	return true
}

func (r *Reader) refuseDepth(line int) {
	r.Reject(line, fmt.Sprintf("values are nested more than %d deep", maxDepth),
		"Flatten them, and put no alias inside its own anchor.")
}

var (
	// What follows a * may be a password that lacks its quotes.
	quotedAnchor      = regexp.MustCompile(`anchor '.*'`)
	unquotedReference = regexp.MustCompile(`(^|[\[{,:])[^"'\[{,]*\$\{`)
)

// refuseSyntax says where and why, and quotes nothing of the file.
func (r *Reader) refuseSyntax(err error, content []byte) {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.Reject(0, "this is no YAML", "`kud init` writes a file to start from.")
		return
	}
	line := fault.Mark.Line
	switch {
	case fault.Stage == yaml.ReaderStage:
		line = 1 + bytes.Count(content[:min(fault.Mark.Index, len(content))], []byte("\n"))
		r.Reject(line, "this is no text: "+fault.Message, "Save the file as UTF-8, without control characters.")
		return
	case strings.Contains(fault.Message, "max depth"):
		r.refuseDepth(line)
		return
	case strings.Contains(fault.ContextMsg, "quoted scalar"), strings.Contains(fault.ContextMsg, "simple key"):
		line = fault.ContextMark.Line // the parser notices only further down
	}
	var text string
	if lines := strings.SplitN(string(content), "\n", line+1); r.refusePasted(lines, line) {
		return
	} else if line > 0 && line <= len(lines) {
		text = lines[line-1]
	}
	message := quotedAnchor.ReplaceAllString(fault.Message, "anchor")
	hint := `Check the indentation, and that a space follows each colon. Quote a value that holds ": " or starts with a sign such as * @ % or {.`
	switch inBrackets := strings.Contains(fault.ContextMsg, "a flow"); {
	case strings.HasPrefix(strings.TrimLeft(text, " -"), "\t"):
		message, hint = "the line is indented with a tab", "Indent with spaces."
	case strings.HasPrefix(bom.Trim(text), "```"):
		message, hint = "the line is the fence of a Markdown code block", "Remove the ``` lines."
	case inBrackets && unquotedReference.MatchString(text):
		hint = `Between { } or [ ], write "${VAR}" in quotes.`
	case inBrackets:
		hint = fmt.Sprintf("Check the commas and the end of the bracket that opens in line %d.", fault.ContextMark.Line)
	case strings.Contains(message, "escape"):
		hint = "Put a value with backslashes in single quotes."
	case strings.Contains(fault.ContextMsg, "quoted scalar"):
		hint = "Close the quotation."
	case strings.HasPrefix(strings.TrimSpace(bom.Trim(string(content))), "["):
		hint = "An Ansible inventory goes with -i."
	}
	r.Reject(line, "this is no valid YAML: "+message, hint)
}

// Target follows an alias.
func Target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether a node has no value.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
