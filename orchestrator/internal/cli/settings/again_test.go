package settings

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

func TestNextCommandRepeatsNoFinishedStep(t *testing.T) {
	for given, next := range map[string]string{
		"--name a":                  "kud apply --name a",
		"--force --name a":          "kud apply --name a --from addon/web",
		"--force=true":              "kud apply --from addon/web",
		"--from kubespray --name a": "kud apply --name a --from addon/web",
		"--from=kubespray":          "kud apply --from addon/web",
		"--only addon --force":      "kud apply --only addon --force",
		"-e password=hush":          "the same command again",
	} {
		opts := New(pflag.NewFlagSet("", pflag.ContinueOnError))
		opts.AddClusterFlags()
		opts.AddSelectionFlags()
		require.NoError(t, opts.Flags.Parse(strings.Fields(given)))
		require.Equal(t, next, Again(strings.Fields("kud apply "+given), opts.Flags)("addon/web"), given)
	}
}
