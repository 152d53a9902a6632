package fingerprint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
)

type vars = map[string]any

// site is all that a cluster with the addons web and db is made from.
type site struct {
	t                    *testing.T
	dir                  string
	host, extra, own, db vars
	groups               map[string][]string
	env                  map[string]string
}

func newSite(t *testing.T) *site {
	s := &site{
		t: t, dir: t.TempDir(), extra: vars{}, own: vars{"kubeconfig_localhost": true}, db: vars{"size": 1.0}, env: map[string]string{},
		groups: map[string][]string{"all": {"n1"}, "kube_node": {"n1"}},
		host: vars{
			"ansible_host": "192.0.2.1", "ansible_become_password": "{{ sudo_word }}", "sudo_word": "first",
			"kube_proxy_mode": "{{ site_mode }}", "site_mode": "ipvs", "web_title": "hello", "both_read": 1.0,
			"audit_policy": "{{ lookup('file', inventory_dir + '/audit.yml') }}", "trusted": "{{inventory_dir}}/ca.crt",
			"cloud_token": "{{ lookup('env', 'CLOUD_TOKEN') }}", "made_key": "{{ inventory_dir }}/credentials/key.creds",
		},
	}
	s.write("checkout/cluster.yml", "hosts: kube_node")
	s.write("checkout/roles/node/tasks/main.yml", "{{ kube_proxy_mode }} {{ both_read }} {{ ansible_user }} {{ unsafe_show_logs }}")
	s.write("addons/configure-web.yml", "template: web.j2\nhosts: edge\nsrc: {{ playbook_dir }}/../common/logo.txt")
	s.write("addons/templates/web.j2", "{{ web_title }} {{ both_read }}")
	s.write("addons/configure-db.yml", "chart: db-chart/")
	s.write("addons/db-chart/values.yaml", "replicas: 1")
	s.write("linked/table.sql", "one")
	require.NoError(t, os.Symlink("../../linked", filepath.Join(s.dir, "addons/db-chart/sql")))
	require.NoError(t, os.Symlink(".", filepath.Join(s.dir, "linked/loop")))
	return s
}

func (s *site) write(name, content string) {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
}

// fingerprints returns those of kubespray, web and db.
func (s *site) fingerprints() []string {
	v := &Variables{
		Inventory: &inventory.Inventory{Hosts: []inventory.Host{{Name: "n1", Vars: s.host}}, Groups: s.groups},
		Extra:     s.extra, Dir: filepath.Join(s.dir, "inventory"), Getenv: func(name string) string { return s.env[name] },
	}
	addons := Addons(filepath.Join(s.dir, "addons"))
	web, db := addons[filepath.Join(s.dir, "addons/configure-web.yml")], addons[filepath.Join(s.dir, "addons/configure-db.yml")]
	return []string{v.Kubespray(Checkout(filepath.Join(s.dir, "checkout")), []*Source{web, db}, s.own), v.Addon(web, nil), v.Addon(db, s.db)}
}

func TestAChangeReachesTheStepsThatItBearsOnAndNoOthers(t *testing.T) {
	set := func(name string, value any) func(*site) { return func(s *site) { s.host[name] = value } }
	edit := func(name string) func(*site) { return func(s *site) { s.write(name, "edited") } }
	for name, c := range map[string]struct {
		change func(*site)
		want   string
	}{
		"a user":                    {set("ansible_user", "other"), ""},
		"a key":                     {set("ansible_ssh_private_key_file", "/other"), ""},
		"a password, by reference":  {set("sudo_word", "second"), ""},
		"a password in -e":          {func(s *site) { s.extra["ansible_password"] = "other" }, ""},
		"verbosity":                 {func(s *site) { s.extra["unsafe_show_logs"] = true }, ""},
		"a bastion":                 {func(s *site) { s.groups["bastion"], s.groups["all"] = []string{"b"}, []string{"n1", "b"} }, ""},
		"a group that nothing uses": {func(s *site) { s.groups["rack_7"] = []string{"n1"} }, ""},
		"kubespray's documents":     {edit("checkout/docs/index.md"), ""},
		"compiled Python":           {edit("checkout/library/__pycache__/kube.pyc"), ""},
		"what a run writes":         {edit("inventory/credentials/key.creds"), ""},
		"an addon's test":           {edit("addons/web.sh"), ""},

		"a kubespray variable":          {set("kube_proxy_mode", "iptables"), "kubespray"},
		"one that it refers to":         {set("site_mode", "iptables"), "kubespray"},
		"one that nothing names":        {set("built_at_run_time", 1.0), "kubespray"},
		"one in -e":                     {func(s *site) { s.extra["kube_proxy_mode"] = "iptables" }, "kubespray"},
		"one that is removed":           {func(s *site) { delete(s.host, "site_mode") }, "kubespray"},
		"one of kud's":                  {func(s *site) { s.own["kubeconfig_localhost"] = false }, "kubespray"},
		"a group of kubespray's":        {func(s *site) { s.groups["kube_node"] = []string{"n1", "n2"} }, "kubespray"},
		"a role":                        {edit("checkout/roles/etcd/tasks/main.yml"), "kubespray"},
		"a file that is looked up":      {edit("inventory/audit.yml"), "kubespray"},
		"a file beside the inventory":   {edit("inventory/ca.crt"), "kubespray"},
		"a variable of the environment": {func(s *site) { s.env["CLOUD_TOKEN"] = "new" }, "kubespray"},

		"an addon's value":          {func(s *site) { s.db["size"] = 2.0 }, "db"},
		"its variable":              {set("web_title", "bye"), "web"},
		"its group":                 {func(s *site) { s.groups["edge"] = []string{"n1"} }, "web"},
		"its template":              {func(s *site) { s.write("addons/templates/web.j2", "{{ web_title }}, {{ both_read }}") }, "web"},
		"its folder":                {edit("addons/db-chart/values.yaml"), "db"},
		"a folder linked into that": {edit("linked/table.sql"), "db"},
		"a file above it":           {edit("common/logo.txt"), "web"},
		"the addons' own variables": {edit("addons/group_vars/all.yml"), "web db"},
		"a variable that two read":  {set("both_read", 2.0), "kubespray web"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			before := s.fingerprints()
			c.change(s)
			var changed []string
			for i, after := range s.fingerprints() {
				if after != before[i] {
					changed = append(changed, []string{"kubespray", "web", "db"}[i])
				}
			}
			require.Equal(t, c.want, strings.Join(changed, " "))
		})
	}
}

func TestFingerprintsDoNotDependOnWhereTheFilesAre(t *testing.T) {
	require.Equal(t, newSite(t).fingerprints(), newSite(t).fingerprints())
}

func TestAnAddonWithARoleMayReadAnyVariableButNoLogin(t *testing.T) {
	s := newSite(t)
	s.write("addons/configure-db.yml", "roles: [from.galaxy]")
	before := s.fingerprints()[2]
	s.host["ansible_user"] = "other"
	require.Equal(t, before, s.fingerprints()[2])
	s.host["sudo_word"] = "second"
	require.Equal(t, before, s.fingerprints()[2])
	s.host["galaxy_setting"] = true
	require.NotEqual(t, before, s.fingerprints()[2])
}
