package addon

import (
	"fmt"
	"net/netip"
	"strings"
)

// Range names a value that holds addresses which the addon hands out: one range, or a list of them.
type Range struct {
	Value string `yaml:"value" doc:"A path with dots into the values."`
	Hint  string `yaml:"hint" doc:"What to tell the user."`
}

// Span is a run of addresses.
type Span struct {
	Text        string
	first, last netip.Addr
}

// ParseSpan reads an address, a network with its prefix length, or FIRST-LAST.
func ParseSpan(text string) (Span, bool) {
	if network, err := netip.ParsePrefix(text); err == nil {
		bytes := network.Addr().AsSlice()
		for bit := network.Bits(); bit < 8*len(bytes); bit++ {
			bytes[bit/8] |= 0x80 >> (bit % 8)
		}
		last, _ := netip.AddrFromSlice(bytes)
		return Span{text, network.Masked().Addr(), last}, true
	}
	from, to, isPair := strings.Cut(text, "-")
	if !isPair {
		to = from
	}
	first, _ := netip.ParseAddr(strings.TrimSpace(from))
	last, _ := netip.ParseAddr(strings.TrimSpace(to))
	return Span{text, first, last}, first.IsValid() && first.BitLen() == last.BitLen() && !last.Less(first)
}

// Overlaps reports whether the spans share an address.
func (s Span) Overlaps(other Span) bool {
	return !s.last.Less(other.first) && !other.last.Less(s.first)
}

// Spans returns the addresses of a range: the user's, or else the descriptor's.
func (a Addon) Spans(r Range) (spans []Span, err error) {
	layers := []map[string]any{a.Values, a.FileValues}
	for _, part := range a.Install {
		layers = append(layers, part.Values)
	}
	value := Lookup(r.Value, layers...)
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("it needs the value %s", r.Value)
	}
	for _, item := range items {
		text := fmt.Sprint(item)
		span, ok := ParseSpan(text)
		if !ok || !strings.ContainsAny(text, "/-") {
			return nil, fmt.Errorf("%q in its value %s is no range, such as 192.0.2.0/28 or 192.0.2.10-192.0.2.20", text, r.Value)
		}
		spans = append(spans, span)
	}
	return spans, nil
}

// Lookup returns the value at a path with dots, from the first layer that has one.
func Lookup(path string, layers ...map[string]any) any {
	for _, layer := range layers {
		var value any = layer
		for key := range strings.SplitSeq(path, ".") {
			inner, _ := value.(map[string]any)
			value = inner[key]
		}
		if value != nil {
			return value
		}
	}
	return nil
}
