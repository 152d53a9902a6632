package settings

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/redact"
)

// Draft returns a file that says what the flags and the environment do.
func (o *Options) Draft(path string) ([]byte, finding.Findings) {
	cfg, found := o.FromFlagsAndEnvironment()
	if len(cfg.EarlierInventories) > 0 {
		found.Refuse("init", "cluster.yaml names one inventory, and -i is given more than once",
			"Run kud init without -i, and give each -i beside -f when you use the file.")
		return nil, found
	}
	if cfg.Inventory != "" {
		var err error
		if cfg.Inventory, err = load.InventoryFile(cfg.Inventory); err != nil {
			return nil, append(found, findingsOf(err)...)
		}
		if cfg.Inventory == path {
			found.Refuse("init", path+" is the inventory itself", "Give another file with -f.")
		}
	}
	// The name is the one that the same flags give to `kud apply`.
	if cfg.AllInOne {
		cfg.Name = cmp.Or(cfg.Name, "all-in-one")
	}
	if cfg.Terraform.Source != "" && (cfg.Terraform.Source == path || cfg.Inventory != "" || cfg.AllInOne) {
		found.Refuse("init", "--terraform names the file to write, or is given with --inventory or --all-in-one",
			"Give one source of hosts, and another file with -f.")
	}
	namedByTerraform := cfg.Name == "" && cfg.Terraform.Source != ""
	cfg.Name = cmp.Or(cfg.Name, config.DefaultName(cmp.Or(cfg.Inventory, path)))
	if found = slices.Concat(found, findingsOf(config.CheckName(cfg.Name)), cfg.Validate()); found.Err() != nil {
		return nil, found
	}

	draft := clusterfile.Draft{Path: path, Values: map[string]any{"name": cfg.Name}}
	if namedByTerraform {
		delete(draft.Values, "name")
	}
	for key, value := range cfg.Settings() {
		if cfg.Sources[key] != "" {
			draft.Values[key] = asWritten(key, value)
		}
	}
	if cfg.Inventory != "" {
		carryProxy(draft.Values)
	}
	if chart := cfg.Kata.Chart; redact.URL(chart) != chart {
		draft.Values["kata.chart"] = clusterfile.Reference("KUD_KATA_CHART")
	}
	content := draft.Content()
	for _, finding := range clusterfile.Parse(path, content, &config.Config{}) {
		found.Refuse("init", "the flags and the environment make no valid file: "+finding.Message, finding.Hint)
	}
	return content, found
}

// asWritten returns a setting as a file has it: with absolute paths, and each item of a list once.
func asWritten(key string, value any) any {
	list, isList := value.([]string)
	if !isList {
		return value
	}
	var once []string
	for _, item := range list {
		if file := strings.Index(item, "@") + 1; key == "vault.ids" {
			item = item[:file] + Absolute(item[file:])
		}
		if !slices.Contains(once, item) {
			once = append(once, item)
		}
	}
	return once
}

// carryProxy is for those who come from installer.sh, where these variables configure the nodes.
func carryProxy(values map[string]any) {
	for key, name := range map[string]string{"proxy.http": "http_proxy", "proxy.https": "https_proxy"} {
		switch url := Variable(name); {
		case url == "":
			continue
		case strings.Contains(url, "@"):
			values[key] = clusterfile.Reference(name)
		default:
			values[key] = url
		}
		if exceptions := Words([]string{Variable("no_proxy")}); len(exceptions) > 0 {
			values["proxy.noProxy"] = exceptions
		}
	}
}

func findingsOf(err error) finding.Findings {
	refusal, _ := errors.AsType[finding.Refusal](err)
	return finding.Findings(refusal)
}
