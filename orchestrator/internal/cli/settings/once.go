package settings

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// onceFlags choose what a command acts on, each with how its values compare. With other flags the last value wins,
// which scripts rely on to override their defaults.
var onceFlags = map[string]func(string) string{
	"file": Absolute, "terraform": Absolute, "kubeconfig": Absolute, "name": asGiven, "address": asGiven,
}

func asGiven(value string) string { return value }

// once is a flag's value that rejects a second, different one.
type once struct {
	pflag.Value
	canonical func(string) string
}

func (o once) Set(value string) error {
	if first := o.String(); first != "" && o.canonical(first) != o.canonical(value) {
		return fmt.Errorf("it is also given as %q, and a command acts on one cluster. Give it once", first)
	}
	return o.Value.Set(value)
}

// RejectRepeats guards the flags of a command.
func RejectRepeats(cmd *cobra.Command) {
	for name, canonical := range onceFlags {
		// kud init's --file has a default, and is the file to write.
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.DefValue == "" {
			flag.Value = once{flag.Value, canonical}
		}
	}
}
