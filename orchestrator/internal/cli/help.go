package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli/settings"
)

// FlagGroup is the flags under one heading of a command's help. The command's own have no title.
type FlagGroup struct {
	Title string
	Flags []*pflag.Flag
}

// FlagGroups returns the flags that a command's help shows.
func FlagGroups(cmd *cobra.Command) (groups []FlagGroup) {
	for _, title := range append([]string{""}, settings.Groups...) {
		group := FlagGroup{Title: title}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && flag.Name != "help" && settings.GroupOf(flag) == title {
				group.Flags = append(group.Flags, flag)
			}
		})
		if len(group.Flags) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// DescribeFlag returns how a flag is written, and what it means.
func DescribeFlag(flag *pflag.Flag) (form, meaning string) {
	value, meaning := pflag.UnquoteUsage(flag)
	form = strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
	if flag.Shorthand != "" {
		form = "-" + flag.Shorthand + ", " + form
	}
	switch flag.DefValue {
	case "", "false", "[]", "0", "0s":
	case "true":
		meaning += " (default on; --" + flag.Name + "=false turns it off)"
	default:
		usual := strings.Trim(flag.DefValue, "[]")
		if flag.Value.Type() == "duration" {
			usual = strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(usual)
		}
		meaning += " (default " + usual + ")"
	}
	return form, meaning
}

// printUsage takes the place of cobra's, which has no groups of flags.
func printUsage(cmd *cobra.Command) error {
	out := tabwriter.NewWriter(cmd.OutOrStderr(), 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }
	line("Usage:\n  %s", useLine(cmd))
	if cmd.HasExample() {
		line("\nExamples:\n%s", cmd.Example)
	}
	children := slices.DeleteFunc(slices.Clone(cmd.Commands()), func(child *cobra.Command) bool { return !child.IsAvailableCommand() })
	width := 0
	for _, child := range children {
		width = max(width, len(child.Name()))
	}
	for i, child := range children {
		if i == 0 || child.GroupID != children[i-1].GroupID {
			line("\n%s:", cmp.Or(child.GroupID, "Commands"))
		}
		line("  %-*s  %s", width, child.Name(), child.Short)
	}
	for _, group := range FlagGroups(cmd) {
		line("\n%s:", cmp.Or(group.Title, "Flags"))
		for _, flag := range group.Flags {
			form, meaning := DescribeFlag(flag)
			if flag.Shorthand == "" {
				form = "    " + form
			}
			line("  %s\t%s", form, meaning)
		}
	}
	if len(children) > 0 {
		line("\nRun \"%s COMMAND --help\" for a command's flags and examples.", cmd.CommandPath())
	}
	return out.Flush()
}

func useLine(cmd *cobra.Command) string {
	if cmd.HasAvailableSubCommands() && cmd.Use == cmd.Name() {
		return cmd.CommandPath() + " COMMAND"
	}
	return cmd.UseLine()
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}
