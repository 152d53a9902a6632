package poolfile

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config/strictyaml"
)

// patcher applies RFC 6902 to a YAML tree. A way through JSON would lose each value's line, and tags such as !vault.
type patcher struct {
	*reader
	// top is a list of the one document, so that the document can be replaced like any value.
	top *yaml.Node
	// copied bounds what a series of copies can make of a small file.
	copied strictyaml.Size
}

var (
	unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")
	listPosition    = regexp.MustCompile(`^(0|[1-9]\d{0,8})$`)
	errAbsent       = errors.New("there is no such value")
)

// find returns the list or map that holds the value at a pointer, and its key in there.
func (p *patcher) find(pointer string) (parent *yaml.Node, key string, err error) {
	parent, key = p.top, "0"
	for _, next := range strings.Split(pointer, "/")[1:] {
		at := position(parent, key)
		if at < 0 || parent.Content[at].Kind == yaml.ScalarNode {
			return nil, "", fmt.Errorf("there is no list or map %q to hold it", key)
		}
		parent, key = parent.Content[at], unescapePointer.Replace(next)
	}
	return parent, key, nil
}

func position(parent *yaml.Node, key string) int {
	if parent.Kind == yaml.MappingNode {
		return strictyaml.IndexOf(parent, key)
	}
	if at, _ := strconv.Atoi(key); listPosition.MatchString(key) && at < len(parent.Content) {
		return at
	}
	return -1
}

// take returns the value at a pointer, and removes it if told to.
func (p *patcher) take(pointer string, remove bool) (*yaml.Node, error) {
	parent, key, err := p.find(pointer)
	if err != nil {
		return nil, err
	}
	at := position(parent, key)
	if at < 0 {
		return nil, errAbsent
	}
	value, first := parent.Content[at], at
	if parent.Kind == yaml.MappingNode {
		first--
	}
	if remove {
		parent.Content = slices.Delete(parent.Content, first, at+1)
	}
	return value, nil
}

func (p *patcher) add(pointer string, value *yaml.Node) error {
	parent, key, err := p.find(pointer)
	switch {
	case err != nil:
		return err
	case parent == p.top:
		parent.Content = []*yaml.Node{value}
	case parent.Kind == yaml.MappingNode:
		strictyaml.SetChild(parent, key, value)
	case key == "-" || key == strconv.Itoa(len(parent.Content)):
		parent.Content = append(parent.Content, value)
	case position(parent, key) >= 0:
		parent.Content = slices.Insert(parent.Content, position(parent, key), value)
	default:
		return errors.New("the list has no such position")
	}
	return nil
}

func (p *patcher) apply(o operation) error {
	path, from := string(*o.Path), string(o.From)
	switch o.Op {
	case "add":
		return p.add(path, p.Flatten(&o.Value))
	case "remove", "replace":
		if _, err := p.take(path, true); err != nil || o.Op == "remove" {
			return err
		}
		return p.add(path, p.Flatten(&o.Value))
	case "move", "copy":
		value, err := p.take(from, o.Op == "move")
		if err != nil {
			return fmt.Errorf("%s: %w", from, err)
		}
		if !p.WithinLimits(value, strings.Count(path, "/"), &p.copied) {
			return errors.New("the result is too large")
		}
		return p.add(path, p.Flatten(value))
	default:
		value, err := p.take(path, false)
		if err == nil && !reflect.DeepEqual(strictyaml.Plain(value, false, strictyaml.HoldsSecret, strictyaml.AsWritten),
			strictyaml.Plain(&o.Value, false, strictyaml.HoldsSecret, strictyaml.AsWritten)) {
			return errors.New("the value differs")
		}
		return err
	}
}
