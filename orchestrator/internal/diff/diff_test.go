package diff

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/redact"
)

func masker(secrets ...string) Masker {
	var known redact.Secrets
	for _, secret := range secrets {
		known.Add(secret)
	}
	return Masker{Mask: known.Mask}
}

// patch applies hunks as the program of that name would.
func patch(t *testing.T, before []string, hunks string) (after []string) {
	next := 0
	for _, line := range lines(hunks) {
		switch line[0] {
		case '@':
			var from, count int
			_, err := fmt.Sscanf(line, "@@ -%d,%d", &from, &count)
			require.NoError(t, err)
			from -= min(count, 1)
			after, next = append(after, before[next:from]...), from
		case '+':
			after = append(after, line[1:])
		default:
			require.Equal(t, before[next], line[1:])
			if next++; line[0] == ' ' {
				after = append(after, line[1:])
			}
		}
	}
	return append(after, before[next:]...)
}

func TestAUnifiedDiffLeadsFromOneTextToTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 0))
	text := func() (all string) {
		for range random.IntN(25) {
			all += fmt.Sprintf("line %d\n", random.IntN(6))
		}
		return all
	}
	for range 300 {
		before, after := text(), text()
		require.Equal(t, lines(after), patch(t, lines(before), masker().Unified(before, after)), "%q to %q", before, after)
	}
	require.Contains(t, masker().Unified("a", "a\n"), "line end")
}

func TestAChangedSecretShowsAsChangedAndNoMore(t *testing.T) {
	const key = "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n%s\nBBBB\n-----END RSA PRIVATE KEY-----\n"
	for name, form := range map[string]string{
		"a key of YAML":      "password: %s\n",
		"a key of TOML":      `password = "%s"` + "\n",
		"a flag":             "- --client-secret=%s\n",
		"a neighbour's name": "- name: DB_PASSWORD\n  value: %s\n",
		"a block":            "token: |\n  %s\nother: 1\n",
		"a URL":              "server: https://user:%s@example.org\n",
		"a private key":      key,
	} {
		shown := masker().Unified(fmt.Sprintf(form, "hunter-old"), fmt.Sprintf(form, "hunter-new"))
		require.NotContains(t, shown, "hunter", name)
		require.Regexp(t, `(?m)^-.*\*\*\*.*\n\+.*\*\*\*`, shown, name)
	}
	forgotten := masker("hunter-new")
	forgotten.OldSecrets = true
	require.Equal(t, "@@ -1,1 +1,1 @@\n-plain: ***\n+plain: ***\n", forgotten.Unified("plain: hunter-old\n", "plain: hunter-new\n"))
}

func TestValues(t *testing.T) {
	for want, c := range map[string]struct {
		name  string
		value any
	}{
		`90`:                        {"kubelet_max_pods", 90},
		`"***"`:                     {"registry_password", "short"},
		`["***","{{ a }} <b>"]`:     {"list", []any{map[string]any{"__ansible_vault": "x"}, map[string]any{"__ansible_unsafe": "{{ a }} <b>"}}},
		`{"note":"is *** in here"}`: {"map", map[string]any{"note": "is hunter-new in here"}},
	} {
		require.Equal(t, want, masker("hunter-new").Value(c.name, c.value))
	}
	require.Len(t, []rune(masker().Value("long", strings.Repeat("é", 5000))), 1001)
}

func objects(t *testing.T, text string) []manifest.Object {
	parsed, err := manifest.Parse("test", strings.NewReader(text))
	require.NoError(t, err)
	return parsed
}

func TestObjects(t *testing.T) {
	const form = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: scaled}, spec: {replicas: %d, template: {}}}\n---\n" +
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: rolled}, spec: {template: {spec: {priority: %[1]d}}}}\n---\n" +
		"{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter%[1]d, b: same-hunter}}\n---\n" +
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: only%[1]d}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: same}}"
	changes := masker().Objects(objects(t, fmt.Sprintf(form, 1)), objects(t, fmt.Sprintf(form, 2)), true)
	var targets []string
	for _, change := range changes {
		targets = append(targets, change.Target)
	}
	require.Equal(t, []string{"Deployment scaled", "Deployment rolled", "Secret s", "ConfigMap only2", "ConfigMap only1"}, targets)
	require.Equal(t, []Restart{{Component: "rolled"}}, changes.Restarts())
	require.Contains(t, changes[2].Diff, "+  a: '*** (changed)'\n   b: '***'\n")
	require.NotContains(t, changes.Text(0), "hunter")
}

func TestHostsWithTheSameEditAreShownOnce(t *testing.T) {
	file := func(host, to string) Change {
		shown := masker().Unified("address: "+host+"\npods: 1\n", "address: "+host+"\npods: "+to+"\n")
		return Change{Kind: File, Host: host, Target: "/k", Cause: Config, Diff: shown, Restarts: []string{"kubelet"}}
	}
	changes := Changes{file("a", "2"), file("b", "3\x1b[2J"), file("c", "2"), {Kind: Variable, Target: "pods", Diff: "-1\n+2\n"}}
	changes[1].Drains = true
	require.Equal(t, `variable pods: 1 -> 2
/k on a, c
  @@ -1,2 +1,2 @@
   address: a
  -pods: 1
  +pods: 2
/k on b
  @@ -1,2 +1,2 @@
   address: b
  -pods: 1
  +pods: 3�[2J

Drains
  b

Restarts
  kubelet on a, b, c
`, changes.Text(0))
}
