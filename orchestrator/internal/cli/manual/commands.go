package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli"
)

// commandsPage lists the flags that commands share only once. apply has them all.
func commandsPage() string {
	root := cli.Commands()
	apply, _, _ := root.Find([]string{"apply"})
	shared := cli.FlagGroups(apply)
	text := page("Commands and flags", "`kud COMMAND --help` shows the same. Lists take commas or spaces, and a flag overrides the variable in its brackets.")
	text += header("Command", "Does")
	for _, cmd := range root.Commands() {
		text += row(link(cmd.CommandPath()), escape(cmd.Short))
	}
	text += "\n## Commands\n"
	for _, cmd := range root.Commands() {
		text += commandSection(cmd, shared)
	}
	text += "\n## Shared flags\n"
	for _, group := range shared {
		text += "\n### " + group.Title + "\n" + flagTable(group.Flags)
	}
	return text
}

func commandSection(cmd *cobra.Command, shared []cli.FlagGroup) string {
	text := fmt.Sprintf("\n### %s\n\n%s\n", cmd.CommandPath(), cmp.Or(cmd.Long, cmd.Short+"."))
	if cmd.HasExample() {
		text += fmt.Sprintf("\n```\nUsage: %s\n\n%s\n```\n", cmd.UseLine(), cmd.Example)
	}
	var groups []string
	for _, group := range cli.FlagGroups(cmd) {
		i := slices.IndexFunc(shared, func(all cli.FlagGroup) bool { return all.Title == group.Title })
		switch {
		case i < 0:
			text += flagTable(group.Flags)
		case len(group.Flags) == len(shared[i].Flags):
			groups = append(groups, link(group.Title))
		default:
			groups = append(groups, link(group.Title)+" ("+flagNames(group.Flags)+")")
		}
	}
	if len(groups) > 0 {
		text += "\nShared flags: " + strings.Join(groups, ", ") + ".\n"
	}
	for _, child := range cmd.Commands() {
		if cmd.Name() != "completion" { // the page on installing has its shells
			text += commandSection(child, shared)
		}
	}
	return text
}

func flagNames(flags []*pflag.Flag) string {
	var names []string
	for _, flag := range flags {
		names = append(names, code("--"+flag.Name))
	}
	return strings.Join(names, ", ")
}

func flagTable(flags []*pflag.Flag) string {
	text := header("Flag", "Meaning")
	for _, flag := range flags {
		form, meaning := cli.DescribeFlag(flag)
		text += row(code(form), escape(meaning))
	}
	return text
}
