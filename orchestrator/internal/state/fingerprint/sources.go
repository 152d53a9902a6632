package fingerprint

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Checkout reads the part of a kubespray checkout that cluster.yml can run.
func Checkout(dir string) *Source {
	s := &Source{}
	for _, name := range append([]string{"cluster.yml", "ansible.cfg", "playbooks"}, ansibleFolders...) {
		s.add(filepath.Join(dir, name), name)
	}
	return s
}

var besidePlaybook = regexp.MustCompile(`\{\{ *playbook_dir *\}\}/([\w./-]+)`)

// Addons reads a folder of addons, by the paths of their playbooks. Each gets
// the neighbours that it names, directly or through others, and whatever in
// Ansible's own folders no playbook names.
func Addons(dir string) map[string]*Source {
	sources := map[string]*Source{}
	var playbooks, neighbours, unnamed []string
	for _, name := range list(dir) {
		if matched, _ := filepath.Match("configure-*.yml", name); matched {
			playbooks = append(playbooks, name)
		}
		if !slices.Contains(ansibleFolders, name) {
			neighbours = append(neighbours, name)
			continue
		}
		for _, inner := range list(filepath.Join(dir, name)) {
			unnamed = append(unnamed, filepath.Join(name, inner))
		}
	}
	neighbours = append(neighbours, unnamed...)
	for _, playbook := range playbooks {
		s, taken := follow(dir, playbook, neighbours)
		sources[filepath.Join(dir, playbook)] = s
		unnamed = slices.DeleteFunc(unnamed, func(name string) bool { return taken[name] && !strings.Contains(name, "_vars/") })
	}
	for _, s := range sources {
		for _, name := range unnamed {
			s.add(filepath.Join(dir, name), name)
		}
	}
	return sources
}

func follow(dir, playbook string, neighbours []string) (*Source, map[string]bool) {
	s, taken := &Source{}, map[string]bool{}
	for next := []string{playbook}; len(next) > 0; {
		for _, name := range next {
			taken[name] = true
			s.add(filepath.Join(dir, name), name)
		}
		next = slices.DeleteFunc(slices.Clone(neighbours), func(name string) bool { return taken[name] || !s.names(dir, name) })
		for _, match := range besidePlaybook.FindAllSubmatch(s.text, -1) {
			// A path that ends in a slash goes on in a template, and could take in any folder above.
			if name := string(match[1]); !taken[name] && !strings.HasSuffix(name, "../") && !strings.HasSuffix(name, ".") {
				next = append(next, name)
			}
		}
	}
	return s, taken
}

// names allows for a file that is picked by a pattern or a template, as in "{{ item }}.yaml".
func (s *Source) names(dir, name string) bool {
	base := filepath.Base(name)
	if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.IsDir() && name == base {
		return s.Mentions(base + "/")
	}
	_, extension, has := strings.Cut(base, ".")
	return s.Mentions(base) || (has && !strings.HasPrefix(base, "configure-") && (s.Mentions("}}."+extension) || s.Mentions("*."+extension)))
}

func list(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // the playbook's own run reports a folder that cannot be read
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}
