package main

import (
	"errors"
	"strings"
)

// reference returns the pages by their file names.
func reference() (map[string]string, error) {
	keys, noKeys := keysPage()
	addons, noAddons := addonsPage()
	return map[string]string{
		"commands.md": commandsPage(), "cluster-yaml.md": keys, "addon-yaml.md": addonKeysPage(), "pool-yaml.md": poolKeysPage(),
		"steps.md": stepsPage(), "checks.md": checksPage(), "versions.md": versionsPage(), "addons.md": addons,
	}, errors.Join(noKeys, noAddons)
}

func page(title, introduction string) string {
	return "<!-- `make reference` writes this page from the code. -->\n# " + title + "\n\n" + introduction + "\n"
}

// escape keeps plain text as it is in a table.
var escape = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`, "\n", " ").Replace

func code(text string) string { return "`" + text + "`" }

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func header(titles ...string) string {
	return "\n" + row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

func link(heading string) string {
	return "[" + heading + "](#" + strings.ToLower(strings.ReplaceAll(heading, " ", "-")) + ")"
}
