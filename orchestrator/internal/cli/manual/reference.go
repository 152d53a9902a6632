package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli"
	"kud/orchestrator/internal/config/clusterfile"
)

const generated = "`make reference` writes this page from the code."

// reference returns the pages by their file names.
func reference() (map[string]string, error) {
	keys, err := keysPage()
	return map[string]string{"commands.md": commandsPage(), "cluster-yaml.md": keys}, err
}

// cell keeps text as it is in a table.
var cell = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`, "\n", " ").Replace

func commandsPage() string {
	var index, sections string
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		index += fmt.Sprintf("| [`%s`](#%s) | %s |\n", path, strings.ReplaceAll(path, " ", "-"), cell(cmd.Short))
		sections += fmt.Sprintf("\n## %s\n\n```\n%s\n\n%s\n```\n", path, cmd.UseLine(),
			strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)+"\n\n"+cmd.Example))
		if cmd.HasAvailableLocalFlags() {
			sections += "\n| Flag | Default | Meaning |\n|---|---|---|\n"
			cmd.Flags().VisitAll(func(flag *pflag.Flag) { sections += flagRow(flag) })
		}
		for _, child := range cmd.Commands() {
			if child.IsAvailableCommand() {
				describe(child)
			}
		}
	}
	describe(cli.Commands())
	return "# Every command and flag\n\n" + generated + " [Commands](../commands.md) has the steps, exit codes and JSON.\n\n| Command | Does |\n|---|---|\n" + index + sections
}

func flagRow(flag *pflag.Flag) string {
	if flag.Hidden {
		return ""
	}
	value, usage := pflag.UnquoteUsage(flag)
	name, usual := strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value)), ""
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "false", "[]", "0", "0s"}, flag.DefValue) {
		usual = "`" + flag.DefValue + "`"
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", name, usual, cell(usage))
}

func keysPage() (string, error) {
	text, err := clusterfile.Schema()
	if err != nil {
		return "", err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		return "", err
	}
	return "# Every key of cluster.yaml\n\n" + generated + " [cluster.yaml](../cluster-yaml.md) explains the file, and `kud schema` prints its schema.\n\n" +
		"| Key | Value | Meaning |\n|---|---|---|\n" + keyRows("", &schema), nil
}

func keyRows(parent string, section *jsonschema.Schema) (rows string) {
	for pair := section.Properties.Oldest(); pair != nil; pair = pair.Next() {
		key, value := parent+pair.Key, valueOf(pair.Value)
		if slices.Contains(section.Required, pair.Key) {
			value += "; required"
		}
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", key, value, cell(pair.Value.Description)) + keyRows(key+".", pair.Value)
		if item := pair.Value.Items; item != nil {
			for _, form := range append([]*jsonschema.Schema{item}, item.AnyOf...) {
				rows += keyRows(key+"[].", form)
			}
		}
	}
	return rows
}

func valueOf(s *jsonschema.Schema) string {
	var forms []string
	for _, choice := range s.Enum {
		forms = append(forms, fmt.Sprintf("`%v`", choice))
	}
	for _, form := range s.AnyOf {
		// ${VAR} may stand anywhere.
		if !strings.HasPrefix(form.Pattern, `\$`) {
			forms = append(forms, valueOf(form))
		}
	}
	switch {
	case len(forms) > 0:
		return strings.Join(forms, " or ")
	case s.Items != nil:
		return "list of " + valueOf(s.Items)
	case s.Type == "object":
		return "map"
	default:
		return s.Type
	}
}
