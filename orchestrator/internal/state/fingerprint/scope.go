package fingerprint

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
)

// These two only spare a run without lookups the start of Ansible, which alone says what is one.
var (
	mayCallLookup = regexp.MustCompile(`\b(lookup|query|q)\s*\(`)
	loopKeyword   = regexp.MustCompile(`\bwith_([\w.]+)["']?\s*:`)
	plainLoops    = []string{"dict", "indexed_items", "items", "list", "nested", "sequence", "subelements", "together"}
)

// pathVariables are kubespray's variables that name files, with the folder in which Ansible looks for such a file.
var pathVariables = map[string]string{
	"cinder_cacert": "files", "custom_cni_manifests": "templates", "external_openstack_cacert": "files",
	"gcp_pd_csi_sa_cred_file": "files", "https_proxy_cert_file": "files",
}

var inRole = regexp.MustCompile(`^(roles/.+?)/(tasks|handlers|templates)/`)

// KubesprayLookups returns what Ansible must evaluate for the checkout in dir, and the results that need no Ansible.
func (v *Variables) KubesprayLookups(dir string, checkout *Source, addons []*Source) (ansible.LookupScope, Results) {
	read := v.readBy(checkout, addons)
	scope, known := v.scope(read), Results{}
	for name, folder := range pathVariables {
		if !read[name] {
			continue
		}
		if digests, plain := v.plainFiles(name); plain {
			known[name] = ansible.LookupResult{Digests: digests}
		} else {
			scope.Variables[name] = ansible.LookupVariable{Paths: folder}
		}
	}
	for name, variable := range scope.Variables {
		variable.Search = v.rolesThatUse(name, dir, checkout)
		scope.Variables[name] = variable
	}
	// The plays are in the file that cluster.yml imports.
	if scope.Dir = dir; checkout.files["playbooks/cluster.yml"] != "" {
		scope.Dir = filepath.Join(dir, "playbooks")
	}
	for _, name := range slices.Sorted(maps.Keys(checkout.texts)) {
		if strings.HasPrefix(name, "roles/kubespray_defaults/defaults/") {
			scope.Defaults = append(scope.Defaults, checkout.texts[name].path)
		}
	}
	return scope, known
}

// AddonLookups returns what Ansible must evaluate for an addon's playbook, which is given these values.
func (v *Variables) AddonLookups(playbook string, source *Source, values map[string]any) ansible.LookupScope {
	// As JSON, the ordered maps of cluster.yaml can be walked.
	var plain map[string]any
	content, _ := json.Marshal(values) // Ansible gets them as JSON too
	_ = json.Unmarshal(content, &plain)
	scope := v.scope(v.readByAddon(source, plain))
	scope.Dir, scope.Playbook, scope.Extra = filepath.Dir(playbook), filepath.Base(playbook), values
	for name, value := range plain {
		if holdsLookup(value) {
			scope.Variables[name] = ansible.LookupVariable{}
		}
	}
	loops := slices.ContainsFunc(loopKeyword.FindAllSubmatch(source.text, -1), func(match [][]byte) bool {
		return !slices.Contains(plainLoops, string(match[1]))
	})
	if len(scope.Variables) > 0 || loops || mayCallLookup.Match(source.text) {
		scope.Files = map[string]string{}
		for name, text := range source.texts {
			scope.Files[name] = text.path
		}
	}
	return scope
}

func holdsLookup(value any) (holds bool) {
	eachText(value, func(text string) { holds = holds || (ansible.IsTemplate(text) && mayCallLookup.MatchString(text)) })
	return holds
}

func (v *Variables) scope(read map[string]bool) ansible.LookupScope {
	scope := ansible.LookupScope{Variables: map[string]ansible.LookupVariable{}}
	for _, host := range v.Inventory.Hosts {
		scope.Hosts = append(scope.Hosts, host.Name)
	}
	for name := range read {
		if v.calling[name] {
			scope.Variables[name] = ansible.LookupVariable{}
		}
	}
	return scope
}

// plainFiles hashes, by host, the files of a variable whose paths are all absolute, and whose files hold no lookup.
func (v *Variables) plainFiles(name string) (digests map[string]string, plain bool) {
	digests, plain = map[string]string{}, true
	for _, host := range v.Inventory.Hosts {
		value, isExtra := v.Extra[name]
		if !isExtra {
			value = host.Vars[name]
		}
		var files Source
		eachText(value, func(path string) {
			if filepath.IsAbs(path) && !ansible.IsTemplate(path) {
				files.add(path, path)
				digests[host.Name] = files.Files()
			} else if path != "" {
				plain = false
			}
		})
		plain = plain && !mayCallLookup.Match(files.text)
	}
	return digests, plain
}

// rolesThatUse returns where Ansible first looks for a variable's relative path: in the role whose task renders it.
func (v *Variables) rolesThatUse(name, dir string, checkout *Source) (folders []string) {
	users := []string{name}
	for i := 0; i < len(users); i++ {
		for user, uses := range v.uses {
			if uses[users[i]] && !slices.Contains(users, user) {
				users = append(users, user)
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(checkout.texts)) {
		text, role := checkout.texts[file], inRole.FindStringSubmatch(file)
		uses := func(user string) bool { return bytes.Contains(checkout.text[text.start:text.end], []byte(user)) }
		if role != nil && slices.ContainsFunc(users, uses) && !slices.Contains(folders, filepath.Join(dir, role[1])) {
			folders = append(folders, filepath.Join(dir, role[1]), filepath.Join(dir, role[1], "tasks"))
		}
	}
	return folders
}
