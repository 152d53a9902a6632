package kubespray

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/finding"
)

var update = flag.Bool("update", false, "rewrite the table in facts/ from the checkout in KUBESPRAY_DIR")

func checkout(t *testing.T) string {
	dir := os.Getenv("KUBESPRAY_DIR")
	if _, err := os.Stat(filepath.Join(dir, "roles", "kubespray_defaults")); dir == "" || err != nil {
		t.Skip("set KUBESPRAY_DIR to the absolute path of a checkout of kubespray")
	}
	return dir
}

func TestFactsMatchTheCheckout(t *testing.T) {
	dir := checkout(t)
	release := Inspect(dir, &finding.Findings{})
	if !release.Known() && !*update {
		t.Skipf("KUBESPRAY_DIR holds %s, for which kud has no table: -update writes one", release.Tag)
	}
	table, err := json.MarshalIndent(readFacts(t, dir), "", "")
	require.NoError(t, err)
	path := filepath.Join("facts", release.Tag+".json")
	if *update {
		require.NoError(t, os.WriteFile(path, append(table, '\n'), 0o644))
	}
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(table)+"\n", string(stored), "run this test with -update")
}

func TestReleasesAgreeWithTheirFacts(t *testing.T) {
	for _, release := range Releases {
		facts := release.Facts()
		versions := facts.Versions["kubelet_checksums"]
		require.Equal(t, []string{release.KubeOldest, release.KubeDefault}, []string{versions[0], versions[len(versions)-1]})
		require.Equal(t, "calico", facts.Defaults["kube_network_plugin"])
		require.True(t, facts.Reads("access_ip"), "it has no default, but is read")
		require.False(t, facts.Reads("files_repo"), "only comments name it")
	}
}

func TestTheReleaseThatFitsIsNamed(t *testing.T) {
	require.Contains(t, AdviseRelease("kubelet_checksums", "1.32.0"), "KUBESPRAY_VERSION=v2.30.0")
	require.Contains(t, AdviseRelease("kubelet_checksums", "1.31.0"), "KUBESPRAY_VERSION=v2.29.1")
	require.Contains(t, AdviseRelease("kubelet_checksums", "1.28.6"), "No release")
}

const longestDefault = 60

var (
	jinja         = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	word          = regexp.MustCompile(`\b[a-z]\w+`)
	assertedBool  = regexp.MustCompile(`(\w+) \| type_debug == 'bool'`)
	bareVersion   = regexp.MustCompile(`v\{\{ *(\w+_version)\b|_checksums\S*\[(\w+_version)\]|'v' if (\w+_version)\b`)
	conditionKeys = []string{"when", "that", "until", "failed_when", "changed_when", "var"}
)

type factReader struct {
	Facts
	words map[string]bool
}

func readFacts(t *testing.T, dir string) Facts {
	r := factReader{Facts{Defaults: map[string]any{}, Versions: map[string][]string{}}, map[string]bool{}}
	shared := map[string]any{}
	for _, top := range []string{"roles", "playbooks"} {
		require.NoError(t, fs.WalkDir(os.DirFS(dir), top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || strings.Contains(path, "/molecule/") || strings.Contains(path, "/files/") {
				return err
			}
			content, err := os.ReadFile(filepath.Join(dir, path))
			require.NoError(t, err)
			for _, match := range bareVersion.FindAllStringSubmatch(string(content), -1) {
				// The planner pins the version of Kubernetes itself.
				if name := strings.Join(match[1:], ""); name != "kube_version" && name != "kube_major_version" {
					r.BareVersions = append(r.BareVersions, name)
				}
			}
			if ext := filepath.Ext(path); strings.Contains(path, "/templates/") || (ext != ".yml" && ext != ".yaml") {
				r.mentionTemplates(string(content))
				return nil
			}
			var document any
			require.NoError(t, yaml.Load(content, &document, yaml.WithUniqueKeys(false)), path)
			document = withTextKeys(document)
			r.walk("", document)
			variables, _ := document.(map[string]any)
			for name, value := range variables {
				switch {
				case strings.HasSuffix(name, "_checksums"):
					r.Versions[name] = versionsIn(value)
				case strings.HasPrefix(path, "roles/kubespray_defaults/defaults/"):
					shared[name] = plain(value)
				case strings.Contains(path, "/defaults/"):
					r.addDefault(name, plain(value))
				}
			}
			if strings.HasPrefix(path, "roles/validate_inventory/") {
				for _, match := range assertedBool.FindAllSubmatch(content, -1) {
					r.Booleans = append(r.Booleans, string(match[1]))
				}
			}
			return nil
		}))
	}
	maps.Copy(r.Defaults, shared)
	r.Mentioned = slices.DeleteFunc(slices.Sorted(maps.Keys(r.words)), func(name string) bool {
		_, declared := r.Defaults[name]
		return declared
	})
	r.BareVersions = slices.Compact(slices.Sorted(slices.Values(r.BareVersions)))
	r.UnreadInSample = unreadInSample(t, dir, &r.Facts)
	return r.Facts
}

func unreadInSample(t *testing.T, dir string, facts *Facts) map[string]any {
	unread := map[string]any{}
	paths, err := filepath.Glob(filepath.Join(dir, "inventory", "sample", "group_vars", "*", "*.yml"))
	require.NoError(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		var variables map[string]any
		require.NoError(t, yaml.Unmarshal(content, &variables), path)
		for name, value := range variables {
			if !facts.Reads(name) {
				unread[name] = plain(value)
			}
		}
	}
	return unread
}

// withTextKeys is for the maps that have numbers as keys.
func withTextKeys(node any) any {
	switch node := node.(type) {
	case map[any]any:
		converted := map[string]any{}
		for key, child := range node {
			converted[fmt.Sprint(key)] = withTextKeys(child)
		}
		return converted
	case map[string]any:
		for key, child := range node {
			node[key] = withTextKeys(child)
		}
	}
	return node
}

// addDefault gives up on a variable that two roles disagree about.
func (r *factReader) addDefault(name string, value any) {
	if other, seen := r.Defaults[name]; seen && !reflect.DeepEqual(other, value) {
		value = computed
	}
	r.Defaults[name] = value
}

func (r *factReader) walk(key string, node any) {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			r.mentionTemplates(key)
			r.walk(key, child)
		}
	case []any:
		for _, child := range node {
			r.walk(key, child)
		}
	case string:
		if key == "removed_vars" {
			r.Forbidden = append(r.Forbidden, node)
		} else if slices.Contains(conditionKeys, key) {
			r.mention(node)
		}
		r.mentionTemplates(node)
	}
}

func (r *factReader) mentionTemplates(text string) {
	r.mention(strings.Join(jinja.FindAllString(text, -1), " "))
}

func (r *factReader) mention(expression string) {
	for _, name := range word.FindAllString(expression, -1) {
		r.words[name] = true
	}
}

// plain keeps a short literal, and of anything else only the type.
func plain(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return map[string]any{}
	case []any:
		for _, item := range value {
			if text, ok := item.(string); !ok || plain(text) == computed || len(value) > 4 {
				return []any{computed}
			}
		}
	case string:
		if len(value) > longestDefault || jinja.MatchString(value) || strings.Contains(value, "\n") {
			return computed
		}
	}
	return value
}

func versionsIn(table any) []string {
	versions := map[string]bool{}
	for _, checksums := range table.(map[string]any) {
		byVersion, _ := checksums.(map[string]any)
		for version, checksum := range byVersion {
			// A zero stands for a build that does not exist.
			if _, built := checksum.(string); built {
				versions[version] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(versions), func(a, b string) int { return semver.MustParse(a).Compare(semver.MustParse(b)) })
}

// computed stands for a default that is a template.
const computed = "{{}}"
