package origin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
)

type files = map[string]string

func TestPlace(t *testing.T) {
	const hosts = "# comment\n[rack]\nweb02 mode=on\n[rack:vars]\nmode = on\n[site:children]\nrack\n"
	const bare = "[rack]\nweb02\n"
	mode := finding.Finding{Variable: "mode", Host: "web02"}
	for name, c := range map[string]struct {
		files   files
		finding finding.Finding
		extra   []string
		want    string
	}{
		"a host": {files{"hosts": hosts}, finding.Finding{Host: "web02"}, nil, "hosts:3"},
		"a host in a range": {files{"hosts": "[rack]\nweb[03:09]\nweb[01:02]:2222\n"}, finding.Finding{Host: "web02"}, nil,
			"hosts:3"},
		"a group":                   {files{"hosts": hosts}, finding.Finding{Variable: "groups.site"}, nil, "hosts:6"},
		"a group that kud declares": {files{"hosts": "\n" + bare}, finding.Finding{Variable: "groups.site"}, nil, "hosts:2"},
		"a default has no place":    {files{"hosts": hosts}, finding.Finding{Variable: "other", Host: "web02"}, nil, ":0"},
		"a place is kept": {files{"hosts": hosts}, finding.Finding{Host: "web02", File: "cluster.yaml", Line: 9}, nil,
			"cluster.yaml:9"},
		"a variable of no named host": {files{"hosts": hosts}, finding.Finding{Variable: "mode"}, nil, "hosts:3"},
		"a section of variables":      {files{"hosts": bare + "[rack:vars]\nmode=on\n"}, mode, nil, "hosts:4"},
		"group_vars beat a section": {files{"hosts": bare + "[rack:vars]\nmode=on\n", "group_vars/all": "mode: on"}, mode, nil,
			"group_vars/all:1"},
		"a host line beats group_vars": {files{"hosts": hosts, "group_vars/rack.yml": "mode: on"}, mode, nil, "hosts:3"},
		"host_vars beat a host line": {files{"hosts": hosts, "host_vars/web02.json": "{\n\"mode\": \"on\"}"}, mode, nil,
			"host_vars/web02.json:2"},
		"-e beats host_vars": {files{"hosts": hosts, "a.yml": "mode: on", "b.yml": "\nmode: on"}, mode,
			[]string{"a.yml", "b.yml"}, "b.yml:2"},
		"a child beats its parent": {files{"hosts": bare, "group_vars/rack": "mode: on", "group_vars/site": "mode: on"}, mode, nil,
			"group_vars/rack:1"},
		"a value that Ansible left out": {files{"hosts": bare, "group_vars/rack": "mode: off", "group_vars/site": "mode: on"}, mode, nil,
			"group_vars/site:1"},
		"the last file of a folder": {
			files{"hosts": bare, "group_vars/all/a.yml": "mode: on", "group_vars/all/b.yml": "mode: on",
				"group_vars/all/c.bak": "mode: on"},
			mode, nil, "group_vars/all/b.yml:1",
		},
		"the item of a list": {
			files{"hosts": bare, "group_vars/all": "gates:\n- A=true\n- B=true\n"},
			finding.Finding{Variable: "gates", Host: "web02", Message: "gates sets B, which is gone"}, nil, "group_vars/all:3",
		},
		"a Windows file": {files{"hosts": "\ufeff[rack]\r\n\r\nweb02 mode='on' # why\r\n"}, mode, nil, "hosts:3"},
		"YAML": {files{"hosts": "site:\n  children:\n    rack:\n      hosts:\n        web02:\n          mode: on\n"}, mode,
			nil, "hosts:6"},
		"YAML that is merged": {files{"hosts": "all:\n  vars:\n    x: &x\n      mode: on\nrack:\n  hosts:\n    web02: {<<: *x}\n"}, mode,
			nil, "hosts:4"},
		"a file in the vault":  {files{"hosts": bare, "group_vars/all": "$ANSIBLE_VAULT;1.1;AES256\n6162\n"}, mode, nil, ":0"},
		"a map merging itself": {files{"hosts": bare, "group_vars/all": "&a {<<: *a,\n  mode: on}"}, mode, nil, "group_vars/all:2"},
	} {
		t.Run(name, func(t *testing.T) {
			sources := sourcesIn(t, c.files)
			for _, file := range c.extra {
				sources.ExtraArgs, sources.Extra = append(sources.ExtraArgs,
					"@"+filepath.Join(sources.Outline.Dirs[0], file)), map[string]any{"mode": "on"}
			}
			findings := []finding.Finding{c.finding}
			Place(findings, sources)
			require.Equal(t, c.want,
				fmt.Sprintf("%s:%d", strings.TrimPrefix(findings[0].File, sources.Outline.Dirs[0]+"/"), findings[0].Line))
		})
	}
}

// sourcesIn writes the files, in which Ansible has found one host in the group rack, a child of site.
func sourcesIn(t *testing.T, contents files) Sources {
	dir := t.TempDir()
	for name, content := range contents {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	members := []string{"web02"}
	return Sources{
		Files: []string{filepath.Join(dir, "hosts")},
		Inventory: &inventory.Inventory{
			Hosts:  []inventory.Host{{Name: "web02", Vars: map[string]any{"mode": "on", "gates": []any{"A=true", "B=true"}}}},
			Groups: map[string][]string{"all": members, "site": members, "rack": members},
		},
		Outline: ansible.Outline{Dirs: []string{dir}, Children: map[string][]string{"all": {"site"}, "site": {"rack"}}},
	}
}

func TestInRange(t *testing.T) {
	for pattern, c := range map[string]struct{ in, out string }{
		"n[1:3]":         {"n1 n3", "n0 n4 n01 n11 m1 n"},
		"n[01:10]":       {"n01 n10", "n1 n11 n001"},
		"n[:2]":          {"n0 n2", "n3"},
		"n[1:9:4].a":     {"n1.a n5.a n9.a", "n2.a n5 n5.b"},
		"r[a:c]-[8:11]":  {"ra-8 rc-11", "rd-8 rA-8 ra-7 r1-8"},
		"n[1:12][10:11]": {"n110 n1211", "n11 n1310"},
	} {
		for _, host := range strings.Fields(c.in) {
			require.True(t, inRange(pattern, host), "%s holds %s", pattern, host)
		}
		for _, host := range strings.Fields(c.out) {
			require.False(t, inRange(pattern, host), "%s lacks %s", pattern, host)
		}
	}
}
