package cli_test

import (
	"encoding/pem"
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

const repository = "../.."

var (
	codeBlock = regexp.MustCompile("(?ms)^```(.*?)\n(.*?)^```$")
	linkTo    = regexp.MustCompile(`\]\(([^):]*?)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

func manualPages(t *testing.T) []string {
	pages := []string{filepath.Join(repository, "README.md")}
	require.NoError(t, filepath.WalkDir(filepath.Join(repository, "docs"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	}))
	return pages
}

func pageText(t *testing.T, page string) string {
	return strings.ReplaceAll(contentOf(t, page), "\r\n", "\n")
}

func prose(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(pageText(t, page), "")
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	index := filepath.Join(repository, "docs", "README.md")
	unlisted := manualPages(t)[1:]
	for _, page := range manualPages(t) {
		for _, link := range linkTo.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(t, target), -1), func(found []string) bool {
				return strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
			if page == index {
				unlisted = slices.DeleteFunc(unlisted, func(other string) bool { return other == target })
			}
		}
	}
	require.Equal(t, []string{index}, unlisted, "the index lacks a page")
}

func TestTheManualsExamplesAreTrue(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages(t) {
		if part := filepath.Base(filepath.Dir(page)); part != "getting-started" && part != "guides" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			for _, block := range codeBlock.FindAllStringSubmatch(pageText(t, page), -1) {
				switch info := strings.Fields(block[1] + " - -"); info[0] {
				case "yaml", "bash":
					require.NotEqual(t, "-", info[1], "name the file after the language of:\n%s", block[2])
					r.save(info[1], block[2], info[2] == "invalid")
				case "sh":
					for line := range strings.Lines(block[2]) {
						r.enter(line, nil)
					}
				case "console":
					for _, exchange := range strings.Split("\n"+block[2], "\n$ ")[1:] {
						line, shown, _ := strings.Cut(exchange, "\n")
						r.enter(line, strings.Split(shown, "\n"))
					}
				}
			}
		})
	}
}

const smallCluster = `{apiVersion: kud/v1, kind: Cluster, name: edge-1, hosts: [
  {name: node1, address: 192.0.2.11, roles: [control-plane, etcd, worker]}, {name: node2, address: 192.0.2.12, roles: [worker]}]}`

// reader follows one page, in a folder with the files that the pages name and do not show.
type reader struct {
	*testing.T
	process
	// invalid is set while the cluster.yaml is one that a page shows for its error.
	invalid bool
}

func newReader(t *testing.T) *reader {
	_, env := makeRoot(t)
	r := &reader{T: t, process: process{dir: t.TempDir(), env: append(os.Environ(), env...)}}
	standIn, err := filepath.Abs(os.Getenv("KUBESPRAY_DIR"))
	require.NoError(t, err)
	r.env = append(r.env, "KUBESPRAY_DIR="+standIn, "KUBECONFIG="+filepath.Join(r.dir, "kubeconfig"))
	for _, name := range []string{"SUDO_PASSWORD", "REGISTRY_PASSWORD", "TOKEN", "MY_TOKEN", "HCLOUD_TOKEN"} {
		r.env = append(r.env, name+"=hush-hush")
	}
	server := httptest.NewTLSServer(nil)
	server.Close()
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {site: a}}"
	for name, content := range map[string]string{
		"cluster.yaml": smallCluster, "hosts.ini": oneHost, "b/hosts.ini": oneHost, "token.txt": "hush-hush", "redis.yaml": "{}", "policies.sh": "true",
		"policies/a.yaml": object, "csi/a.yaml": object, "manifests/site.yaml": object,
		"machine-controller.yaml": object, "operating-system-manager.yaml": object,
		"corp-ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
	} {
		write(t, filepath.Join(r.dir, name), content)
	}
	return r
}

// save writes a file, and has kud judge it if it is one of kud's.
func (r *reader) save(name, content string, invalid bool) {
	if name == "cluster.yaml" && !strings.Contains(content, "apiVersion:") {
		content = r.withSmallCluster(content)
	}
	write(r.T, filepath.Join(r.dir, name), content)
	r.invalid = invalid
	line, known := map[string]string{
		"cluster.yaml": "plan -f cluster.yaml", "pool.yaml": "pool plan -f pool.yaml", "pdf.yml": "plan -i pdf.yml --name lab",
		"addon.yaml": "addons show --addons-dir addons " + filepath.Base(filepath.Dir(name)),
	}[filepath.Base(name)]
	if known {
		stdout, _ := r.kud(r.T, r.exitCode(), strings.Fields("kud "+line)...)
		require.NotContains(r, stdout, "[unread-variable]")
	}
}

// withSmallCluster puts the part first, so that an error has the line that it has on the page.
func (r *reader) withSmallCluster(part string) string {
	var own, rest map[string]any
	require.NoError(r, yaml.Unmarshal([]byte(part), &own))
	require.NoError(r, yaml.Unmarshal([]byte(smallCluster), &rest))
	maps.DeleteFunc(rest, func(key string, _ any) bool { return own[key] != nil })
	text, err := yaml.Marshal(rest)
	require.NoError(r, err)
	return part + string(text)
}

func (r *reader) exitCode() int { return map[bool]int{true: 2}[r.invalid] }

var (
	kudLine     = regexp.MustCompile(`^(?:\w+=(?:\$\(.*?\)|\S+) )*(?:bin/)?kud (.*)`)
	needsNoNode = regexp.MustCompile(`^(setup|--install_pkg|init|plan|schema|addons|version|job|pool plan)\b`)
)

// enter runs a command of kud's that needs no node. Of any other, it has only the flags parsed.
func (r *reader) enter(line string, shown []string) {
	if strings.HasPrefix(line, "mkdir edge-1 && cd edge-1") {
		r.dir = filepath.Join(r.dir, "edge-1")
		require.NoError(r, os.Mkdir(r.dir, 0o755))
	}
	found := kudLine.FindStringSubmatch(line)
	if found == nil || strings.HasPrefix(found[1], "--cluster ") { // that line has no --help
		return
	}
	runs, call := needsNoNode.MatchString(found[1]), `"$@"`
	if !runs {
		call += " --help"
	}
	program, err := os.Executable()
	require.NoError(r, err)
	cmd := exec.CommandContext(r.Context(), "bash", "-c", `kud() { "$0" `+call+"; }; kud "+found[1], program)
	cmd.Dir, cmd.Env = r.dir, append(r.env, asKud+"=1")
	out, _ := cmd.CombinedOutput()
	if !runs {
		require.Zero(r, cmd.ProcessState.ExitCode(), "%s\n%s", line, out)
		return
	}
	require.Equal(r, r.exitCode(), cmd.ProcessState.ExitCode(), "%s\n%s", line, out)
	for _, expected := range shown {
		if expected != "..." {
			require.Contains(r, strings.ReplaceAll(string(out), r.dir, "/home/ops/edge-1"), expected, line)
		}
	}
}
