package files

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
)

// variable is one that the user sets, with the first host that has it.
type variable struct {
	name string
	host *host
}

func (c *cluster) writtenVariables() (written []variable) {
	holders := map[string]*host{}
	for _, h := range slices.Backward(c.hosts) {
		for name := range h.Vars {
			holders[name] = h
		}
	}
	for name := range c.Extra {
		if len(c.hosts) > 0 {
			holders[name] = c.hosts[0]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(holders)) {
		written = append(written, variable{name, holders[name]})
	}
	return written
}

// reportVariable records a fault that does not depend on the host.
func (c *cluster) reportVariable(g grade, v variable, message, hint string) {
	c.faults.addWhole(v.host.finding(g, v.name, message, hint))
}

// eachText calls visit with the strings within a value, and with hostvars.VaultKey for an encrypted one.
func eachText(raw any, visit func(string)) {
	switch raw := raw.(type) {
	case string:
		visit(raw)
	case []any:
		for _, item := range raw {
			eachText(item, visit)
		}
	case map[string]any:
		for key, item := range raw {
			visit(key)
			eachText(item, visit)
		}
	}
}

var identifier = regexp.MustCompile(`[A-Za-z_]\w*`)

func (c *cluster) namedInTemplates() map[string]bool {
	templates, names := map[string]bool{}, map[string]bool{}
	visit := func(text string) {
		if ansible.IsTemplate(text) {
			templates[text] = true
		}
	}
	eachText(c.Extra, visit)
	for _, h := range slices.Concat(c.Inventory.Hosts, c.Outline.Others) {
		eachText(h.Vars, visit)
	}
	for text := range templates {
		for _, name := range identifier.FindAllString(text, -1) {
			names[name] = true
		}
	}
	return names
}

// mirrorVariables are in kubespray's sample, as parts of other variables.
var mirrorVariables = map[string]string{
	"files_repo":    "Set github_url, dl_k8s_io_url, storage_googleapis_url and get_helm_url to the mirror.",
	"registry_host": "Set kube_image_repo, gcr_image_repo, docker_image_repo, quay_image_repo and github_image_repo to the mirror.",
}

func checkUnreadVariables(c *cluster) {
	if !c.Release.Known() {
		return
	}
	unread := slices.DeleteFunc(slices.Clone(c.written), func(v variable) bool {
		return c.facts.Reads(v.name) || c.templated[v.name] || c.wasRemoved(v.name) || c.belongsElsewhere(v.name)
	})
	candidates := slices.Concat(slices.Sorted(maps.Keys(c.facts.Defaults)), c.facts.Mentioned)
	// Short words are near to anything.
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return !strings.Contains(name, "_") })
	var strays []variable
	for i, v := range unread {
		if hint, ok := mirrorVariables[v.name]; ok {
			c.reportVariable(doubtful, v, fmt.Sprintf("nothing reads %s, so the nodes will not use that mirror", v.name), hint)
		} else if nearest := c.meantVariable(v.name, candidates, i < mostSearches); nearest != "" {
			c.reportVariable(doubtful, v, fmt.Sprintf("kubespray %s does not read %s", c.Release.Tag, v.name),
				fmt.Sprintf("Did you mean %s?", nearest))
		} else if len(c.Addons) == 0 {
			strays = append(strays, v)
		}
	}
	if len(strays) > 0 {
		c.reportVariable(doubtful, strays[0], fmt.Sprintf("kubespray %s does not read %s", c.Release.Tag, some(namesOf(strays))),
			"Remove what no playbook of your own reads.")
	}
}

func (c *cluster) meantVariable(name string, candidates []string, search bool) string {
	if lower := strings.ToLower(name); c.facts.Reads(lower) {
		return lower
	}
	if !search {
		return ""
	}
	return finding.Nearest(name, candidates)
}

func namesOf(variables []variable) (names []string) {
	for _, v := range variables {
		names = append(names, v.name)
	}
	return names
}

func (c *cluster) belongsElsewhere(name string) bool {
	// The planner has its own word on kubelet_node_config_extra_args.
	return name == "kubelet_node_config_extra_args" ||
		slices.ContainsFunc(slices.Concat([]string{"ansible", "kud", "vault"}, c.Addons), func(owner string) bool {
			return strings.HasPrefix(name, strings.ReplaceAll(owner, "-", "_")+"_")
		})
}

func checkVault(c *cluster) {
	if c.VaultOpen {
		return
	}
	var encrypted []variable
	seen := map[string]bool{}
	for _, h := range c.hosts {
		for _, name := range h.ownNames() {
			eachText(h.own(name).Raw, func(text string) {
				if text == hostvars.VaultKey && !seen[name] {
					seen[name], encrypted = true, append(encrypted, variable{name, h})
				}
			})
		}
	}
	if len(encrypted) > 0 {
		c.reportVariable(doubtful, encrypted[0],
			"kud was given no vault password, and has not checked the encrypted values in "+some(namesOf(encrypted)),
			"Give --vault-password-file or --vault-id: without a password, the run stops where one of them is first used.")
	}
}
