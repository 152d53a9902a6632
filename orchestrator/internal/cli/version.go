package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
)

// stamp is what the linker was given: a release's version by `make dist`, or a clone's commit by `make build`.
var stamp string

// versions is what `kud version` prints. Its JSON form is promised.
type versions struct {
	Format   int    `json:"format"`
	Version  string `json:"version"`
	Platform string `json:"platform"`
	// Kubespray has the default first.
	Kubespray []supported `json:"kubespray"`
	Kata      string      `json:"kata"`
}

type supported struct {
	Version           string `json:"version"`
	OldestKubernetes  string `json:"oldestKubernetes"`
	DefaultKubernetes string `json:"defaultKubernetes"`
}

func (c console) versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print kud's version, and those of kubespray, Kubernetes and Kata that it supports",
		Args: cobra.NoArgs}
	output := addOutputFlag(cmd.Flags())
	cmd.RunE = func(*cobra.Command, []string) error {
		asJSON, err := output()
		if err != nil {
			return err
		}
		all := versions{Format: 1, Version: ownVersion(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Kata: plan.KataVersion}
		for _, release := range kubespray.Releases {
			all.Kubespray = append(all.Kubespray, supported{release.Tag, release.KubeOldest, release.KubeDefault})
		}
		return printResult(c, all, asJSON, showVersions)
	}
	return cmd
}

func showVersions(out io.Writer, all versions) error {
	text := fmt.Sprintf("kud %s %s\n", all.Version, all.Platform)
	note := " (default)"
	for _, release := range all.Kubespray {
		text += fmt.Sprintf("kubespray %s%s\tKubernetes %s to %s\n", release.Version, note, release.OldestKubernetes,
			release.DefaultKubernetes)
		note = ""
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintf(table, "%sKata Containers %s\n", text, all.Kata)
	return cmp.Or(err, table.Flush())
}

func ownVersion() string {
	var built string
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return cmp.Or(stamp, built, "(devel)")
}

// version says it all in one line.
func version() string {
	return fmt.Sprintf("%s, for kubespray %s and Kata %s", ownVersion(), strings.Join(kubespray.Tags(), ", "), plan.KataVersion)
}
