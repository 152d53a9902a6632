package clusterfile

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/config/strictyaml"
)

// Draft is a new file.
type Draft struct {
	// Path is absolute, and so are the paths among the values.
	Path string
	// Values holds a bool, an int, a string, a []string or a Reference by key, such as "kata.version".
	Values map[string]any
}

// Reference names an environment variable whose value must stay out of the file.
type Reference string

const (
	header = `# A cluster for kud. Check it with "kud plan -f FILE", and install it with "kud apply -f FILE".
# Paths are relative to this file, and ${VAR} takes a value from the environment.
# "kud schema" describes every key.
apiVersion: kud/v1
kind: Cluster
`
	sampleHosts = `
# Put in your own machines. "ip" sets the address that the other nodes use: give it if a host has
# several networks, or no default route. Folders named group_vars and host_vars beside this file apply.
hosts:
  - {name: node1, address: 192.0.2.11, roles: [control-plane, etcd, worker]}
  - {name: node2, address: 192.0.2.12, roles: [worker]}
`
)

// examples stand as comments for the keys that a draft leaves out.
var examples = map[string]string{
	"ssh":        `{user: ubuntu, key: ~/.ssh/id_ed25519, becomePassword: "${SUDO_PASSWORD}"}`,
	"kubespray":  `{vars: {kube_network_plugin: calico}}`,
	"kubernetes": `{version: 1.34.3, cgroupDriver: cgroupfs}`,
	"runtime":    `containerd`,
	"kata":       `{enabled: true, webhook: {enabled: false}}`,
	"addons":     `[nfd]`,
	"tests":      `{enabled: true}`,
}

// Content returns the file, with a comment on each key.
func (d Draft) Content() []byte {
	out := bytes.NewBufferString(header)
	for _, f := range strictyaml.FieldsOf(format()) {
		switch {
		case f.Key == "name" && d.has(f.Key):
			fmt.Fprintf(out, "name: %s\n", d.format(f, d.Values[f.Key]))
		case d.has(f.Key):
			out.WriteString("\n")
			d.write(out, f, f.Key)
		case f.Key == "hosts" && !d.has("inventory") && !d.has("terraform") && !d.has("allInOne.enabled"):
			out.WriteString(sampleHosts)
		case examples[f.Key] != "":
			fmt.Fprintf(out, "\n# %s\n# %s: %s\n", description(f), f.Key, examples[f.Key])
		}
	}
	return out.Bytes()
}

func description(f strictyaml.Field) string { return f.Tag.Get("jsonschema_description") }

func (d Draft) has(key string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(d.Values)),
		func(set string) bool { return set == key || strings.HasPrefix(set, key+".") })
}

func (d Draft) write(out *bytes.Buffer, f strictyaml.Field, key string) {
	indent := strings.Repeat("  ", strings.Count(key, "."))
	if value, ok := d.Values[key]; ok {
		fmt.Fprintf(out, "%[1]s# %[2]s\n%[1]s%[3]s: %[4]s\n", indent, description(f), f.Key, d.format(f, value))
		return
	}
	fmt.Fprintf(out, "%s%s:\n", indent, f.Key)
	for _, child := range strictyaml.FieldsOf(f.Type) {
		if d.has(strictyaml.Join(key, child.Key)) {
			d.write(out, child, strictyaml.Join(key, child.Key))
		}
	}
}

// needsNoQuotes leaves out what an editor could take for a number.
var needsNoQuotes = regexp.MustCompile(`^[A-Za-z./][\w./-]*$`)

func (d Draft) format(f strictyaml.Field, value any) string {
	switch value := value.(type) {
	case int:
		return strconv.Itoa(value)
	case Reference:
		return `"${` + string(value) + `}"`
	case []string:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = d.format(f, item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		text := fmt.Sprint(value)
		// What lies beside the file may move with it, and the hosts mostly share its repository.
		relative, err := filepath.Rel(filepath.Dir(d.Path), text)
		if err == nil && (filepath.IsLocal(relative) || f.Key == "inventory" || f.Key == "terraform") {
			if text = relative; f.Type != reflect.TypeFor[path]() || strings.HasPrefix(text, "~") {
				text = "./" + text
			}
		}
		if text = strings.ReplaceAll(text, "${", "$${"); needsNoQuotes.MatchString(text) && !strings.EqualFold(text, "null") {
			return text
		}
		return strconv.Quote(text)
	}
}
