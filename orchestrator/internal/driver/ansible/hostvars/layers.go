package hostvars

// Layers holds the variables that all hosts share, the highest precedence first. A host's own come between Extra and Fallback.
type Layers struct {
	// Imposed is what kud passes over the user's values.
	Imposed map[string]any
	// Extra holds the user's -e, and the variables of cluster.yaml.
	Extra map[string]any
	// Fallback is what kud passes for hosts without a value of their own.
	Fallback map[string]any
	// Defaults are kubespray's.
	Defaults map[string]any
}

// Get returns the value that kubespray will see on the host with these variables.
func (l Layers) Get(host map[string]any, name string) Value {
	return lookUp(name, l.Imposed, l.Extra, host, l.Fallback, l.Defaults)
}

// Own returns the value that the user gave the host.
func (l Layers) Own(host map[string]any, name string) Value {
	return Layers{Extra: l.Extra}.Get(host, name)
}

func lookUp(name string, layers ...map[string]any) Value {
	for _, layer := range layers {
		if raw, ok := layer[name]; ok {
			return Of(raw)
		}
	}
	return Value{}
}
