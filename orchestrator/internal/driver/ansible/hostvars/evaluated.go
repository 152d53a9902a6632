package hostvars

// Result is what Ansible has made of a variable that holds a template.
type Result struct {
	Value any `json:"value"`
	// From names the user's variables that the template has read.
	From []string `json:"from"`
}

// Evaluated returns the result for a host's variable. There is none that rests on a node's facts or on a secret.
type Evaluated func(host, name string) (Result, bool)

// Resolve returns Ansible's value in place of a written one, where it has one. A nil Evaluated has none.
func (evaluated Evaluated) Resolve(host, name string, written Value) Value {
	if evaluated != nil && written.Defined {
		if result, has := evaluated(host, name); has {
			return Of(result.Value)
		}
	}
	return written
}
