package fingerprint

import "kud/orchestrator/internal/driver/ansible"

// Form is a record as it is hashed: with names and an order that are spelt out, so that renaming or adding
// a Go field moves no digest. Stored digests depend on every form. A new member must be left out when it is unset.
type Form struct{ ansible.OrderedMap }

// With returns the form with one more member.
func (f Form) With(name string, value any) Form {
	return Form{append(f.OrderedMap[:len(f.OrderedMap):len(f.OrderedMap)], ansible.Pair{Key: name, Value: value})}
}

// WithIf adds a member only if it is set.
func (f Form) WithIf(isSet bool, name string, value any) Form {
	if !isSet {
		return f
	}
	return f.With(name, value)
}

// List gives each item its form. No list and an empty one hash differently, and stay apart.
func List[T any](items []T, form func(T) Form) []Form {
	if items == nil {
		return nil
	}
	forms := make([]Form, len(items))
	for i, item := range items {
		forms[i] = form(item)
	}
	return forms
}

// Map is List for a map.
func Map[T any](items map[string]T, form func(T) Form) map[string]Form {
	if items == nil {
		return nil
	}
	forms := make(map[string]Form, len(items))
	for key, item := range items {
		forms[key] = form(item)
	}
	return forms
}
