package pool

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/kubernetes/manifest"
)

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {from: %s}}\n", name, value)
}

func TestTheSlotWinsOverThePool(t *testing.T) {
	t.Setenv("PROXY_PASSWORD", "from-the-environment")
	s := newSite(t)
	s.write("base.yaml", configMap("base", "template"))
	s.write("all/base.yaml", configMap("base", "pool"))
	s.write("all/two.yaml", configMap("one", "pool")+"---\n"+configMap("two", "pool"))
	s.write("all/login.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {config.yaml: 'token: hush'}}")
	s.write("b.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: b}, data: {base.yaml: "+base64.StdEncoding.EncodeToString([]byte(configMap("base", "slot")))+"}}")
	s.describe(`template:
  manifests: [base.yaml]
  kubernetes: {version: 1.33.4}
  ssh: {password: hush}
  proxy: {http: "http://me:${PROXY_PASSWORD}@proxy"}
  addons: [{name: own, chart: c, version: 1.30}]
  kubespray: {vars: {a: &shared [1], b: *shared, sealed: !vault hush}}
customization:
  manifests: [all]
  patches: [{op: replace, path: /kubernetes/version, value: 1.34.2}]
  manifestPatches: [{glob: "t*", patch: [{op: test, path: /metadata/name, value: two}, {op: add, path: /data/by, value: pool}]}]`, "a",
		`b customization: {manifests: [b.yaml], patches: [{op: replace, path: /kubernetes/version, value: 1.34.3}, {op: add, path: /kubespray/vars/a/-, value: 2}],`+
			` manifestPatches: [{glob: two.yaml, patch: [{op: add, path: /data/by, value: slot}]}]}`)
	plan, err := s.plan(t.Context())
	require.NoError(t, err)
	shown, err := json.Marshal(plan)
	require.NoError(t, err)
	require.NotRegexp(t, "hush|from-the-environment", string(shown))
	require.Contains(t, string(shown), `"version":"1.30"`)

	s.apply()
	for slot, want := range map[string]string{
		"a": "1.34.2 [1] [1] base=map[from:pool] login=<nil> one=map[from:pool] two=map[by:pool from:pool]",
		"b": "1.34.3 [1 2] [1] base=map[from:slot] login=<nil> one=map[by:slot from:pool] two=map[by:slot from:pool]",
	} {
		var cfg config.Config
		require.Empty(t, clusterfile.Load(s.file(slot), &cfg))
		vars := cfg.File.Variables
		got := fmt.Sprint(vars["kube_version"].Shown, " ", vars["a"].Shown, vars["b"].Shown)
		objects, err := manifest.Read(cfg.Manifests[0])
		require.NoError(t, err)
		for _, object := range objects {
			got += fmt.Sprint(" ", object.Name, "=", object.Content["data"])
		}
		require.Equal(t, want, got)
		require.Equal(t, []any{"ci-" + slot, s.dir + "/c", "1.30"},
			[]any{cfg.Name, cfg.File.Addons["own"].Chart, cfg.File.Addons["own"].Version})
		require.Equal(t, map[string]any{"__ansible_vault": "hush"}, vars["sealed"].Value)
	}
}

func TestEachFaultNamesItsSlotAndLine(t *testing.T) {
	own := func(customization string) [2]string { return [2]string{"", "b customization: {" + customization + "}"} }
	patchOf := func(operation string) [2]string {
		return own("manifests: [a.yaml], manifestPatches: [{glob: '*', patch: [" + operation + "]}]")
	}
	var doubling []string
	for i := range 40 {
		doubling = append(doubling, fmt.Sprintf("{op: copy, from: /hosts/0, path: /hosts/0/k%d}", i))
	}
	for want, c := range map[string][2]string{
		`:7: slot b: the glob "x*" matches no manifest`:              own("manifests: [a.yaml], manifestPatches: [{glob: x*, patch: []}]"),
		":7: slot b: the patch does not apply to a.yaml: replace":    patchOf("{op: replace, path: /spec/replicas, value: 1}"),
		":7: slot b: the patch does not apply to a.yaml: test":       patchOf("{op: test, path: /kind, value: Pod}"),
		":7: slot b: the patch does not apply to a.yaml: the result": patchOf("{op: remove, path: /kind}"),
		":7: slot b: the patch remove /addons does not apply":        own("patches: [{op: remove, path: /addons}]"),
		":7: slot b: runtime has an unknown value":                   own("patches: [{op: add, path: /runtime, value: rkt}]"),
		":7: slot b: a patch changes the cluster's name":             own("patches: [{op: add, path: /name, value: x}]"),
		":7: slot b: it names no hosts":                              own("patches: [{op: remove, path: /hosts}]"),
		":7: slot b: the host host-a is in the slot a too":           own("patches: [{op: add, path: /hosts/0/name, value: host-a}]"),
		":7: slot b: a.yaml comes from both":                         own("manifests: [a.yaml, other]"),
		":7: slot b: open ":                                          own("manifests: [missing.yaml]"),
		"the result is too large":                                    own("patches: [" + strings.Join(doubling, ", ") + "]"),
		":7: slots.customization.patches: add needs the key value":   own("patches: [{op: add, path: /debug}]"),
		":7: slots.customization.patches.path is no JSON pointer":    own("patches: [{op: remove, path: kata.enabled}]"),
		`:4: slots a, b: the key "runtme" is unknown`:                {"template: {runtme: docker}", "b"},
		":4: the template has inventory":                             {"template: {inventory: hosts.ini}", "b"},
		":4: size is 3, and there are 2 slots":                       {"size: 3", "b"},
		":7: slots.name is A twice":                                  {"", "A"},
	} {
		s := newSite(t)
		s.write("a.yaml", configMap("a", "a"))
		s.write("other/a.yaml", configMap("a", "other"))
		s.describe(c[0], "a", c[1])
		_, err := s.plan(t.Context())
		require.ErrorContains(t, err, want)
		require.NoDirExists(t, s.Root)
	}
}
