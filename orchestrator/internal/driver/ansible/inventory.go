package ansible

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/bom"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/finding"
)

// UseInventories has Ansible merge the user's inventories, with an overlay after them, and hands all to every playbook.
// dirs are the folders of their group_vars and host_vars as the user knows them: paths may be among links to those.
func (r *Runner) UseInventories(ctx context.Context, paths, dirs []string, overlay any) (*inventory.Inventory, error) {
	files := listVariableFiles(dirs)
	for _, path := range slices.Concat(paths, files) {
		if err := limitAliases("inventory", path, path); err != nil {
			return nil, err
		}
	}
	sources := make([]string, len(paths))
	for i, path := range paths {
		var err error
		if sources[i], err = r.readableCopy(path); err != nil {
			return nil, finding.Refuse("inventory", fmt.Sprintf("cannot read the inventory: %v", err), "Check its path and permissions.")
		}
	}
	overlayPath, err := r.WriteJSON("groups", overlay)
	if err != nil {
		return nil, err
	}
	r.Inventories = append(slices.Clone(sources), overlayPath)
	listing, err := r.list(ctx, r.Inventories)
	if err != nil {
		return nil, r.blame(ctx, paths, sources, files, err)
	}
	cluster, err := inventory.Parse(listing)
	if err != nil {
		return nil, err
	}
	r.Outline, err = ParseOutline(listing, cluster)
	r.Outline.Dirs, r.Outline.VariableFiles = dirs, files
	r.Outline.Ungrouped = ungroupedVariables(dirs, files, r.Outline.Children)
	return cluster, err
}

func (r *Runner) list(ctx context.Context, sources []string) ([]byte, error) {
	return r.inventory(ctx, append(repeatFlag("--inventory", "", sources), "--list"))
}

// blame names the first inventory with which Ansible fails. Its own messages break a path across lines.
func (r *Runner) blame(ctx context.Context, paths, sources, variableFiles []string, err error) error {
	at := 0
	for ; at < len(sources)-1; at++ {
		if _, sooner := r.list(ctx, sources[:at+1]); sooner != nil {
			err = sooner
			break
		}
	}
	if failed, ok := errors.AsType[*Error](err); ok {
		for i, source := range sources {
			failed.Reason = strings.NewReplacer(source, paths[i], filepath.Dir(source), filepath.Dir(paths[i])).Replace(failed.Reason)
		}
		if refusal := refuseVariableFile(r.locateBrokenYAML(ctx, failed.Reason, variableFiles), variableFiles); refusal != nil {
			return refusal
		}
	}
	return refuseUnreadable("inventory", paths[at], err)
}

// readableCopy returns path, or a copy that Ansible can take: its INI reader stumbles over a byte order mark, and the
// others know their extensions only in lower case. Links keep the copy's neighbours, such as group_vars, in reach.
func (r *Runner) readableCopy(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return path, err
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	name := filepath.Base(path)
	if extension := strings.ToLower(filepath.Ext(name)); extension == ".toml" || slices.Contains(VariableExtensions, extension) {
		name = strings.TrimSuffix(name, filepath.Ext(name)) + extension
	}
	text, err := bom.Decode(raw)
	if err != nil || (bytes.Equal(raw, text) && name == filepath.Base(path)) {
		return path, err
	}
	neighbours, err := os.ReadDir(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(r.WorkDir, "inventory-")
	if err != nil {
		return "", err
	}
	for _, entry := range neighbours {
		if !strings.EqualFold(entry.Name(), name) {
			err = errors.Join(err, os.Symlink(filepath.Join(filepath.Dir(path), entry.Name()), filepath.Join(dir, entry.Name())))
		}
	}
	clean := filepath.Join(dir, name)
	return clean, errors.Join(err, os.WriteFile(clean, text, 0o600))
}

func (r *Runner) inventory(ctx context.Context, args []string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	// Without --playbook-dir, group_vars in the working folder would count, and only here.
	cmd := r.command("ansible-inventory", slices.Concat(args, r.VaultArgs, []string{"--playbook-dir", r.WorkDir})...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := process.Run(ctx, cmd)
	if status := process.ExitCode(err); status > 0 {
		return nil, &Error{Status: status, Reason: firstComplaint(stderr.String())}
	}
	return stdout.Bytes(), err
}

var (
	messageStart = regexp.MustCompile(`(?m)^(\[WARNING\]:|\[ERROR\]:|ERROR!)`)
	pluginPrefix = regexp.MustCompile(`^\*? ?Failed to parse .*? with '?(\w+)'? plugin[:.] `)
	// Ansible goes on to quote the file, which may hold a secret.
	quotedSource = regexp.MustCompile(`(?:, but may be elsewhere| The offending line|( Origin: /\S+)|(,? got: (?:\d+(?:\.\d+){3}|ansible_\w+))|,?(?: and)? got: ).*`)
	preamble     = regexp.MustCompile(`^.*(<<< caused by >>> |line 1 column 1 \(char 0\) )| in "<unicode string>", line \d+, column \d+`)
)

// firstComplaint picks the useful message: Ansible prints one for each plugin
// that it tried, wrapped at 80 columns.
func firstComplaint(stderr string) string {
	byPlugin, last := map[string]string{}, ""
	for _, message := range messageStart.Split(stderr, -1) {
		message = strings.Join(strings.Fields(strings.ReplaceAll(message, "-\n", "-")), " ")
		if match := pluginPrefix.FindStringSubmatch(message); match != nil {
			byPlugin[match[1]] = essence(message[len(match[0]):])
		} else if message != "" {
			last = essence(message)
		}
	}
	if yaml := byPlugin["yaml"]; yaml != "" && (strings.Contains(stderr, ".yml") || strings.Contains(stderr, ".yaml")) {
		return yaml
	}
	return cmp.Or(byPlugin["ini"], byPlugin["yaml"], byPlugin["host_list"], last)
}

func essence(message string) string {
	return quotedSource.ReplaceAllString(preamble.ReplaceAllString(message, ""), "$1$2")
}

func refuseUnreadable(name, what string, err error) error {
	if _, ok := errors.AsType[*Error](err); !ok {
		return err
	}
	hint := "Correct it, and run `kud plan` to try again."
	if strings.Contains(err.Error(), "vault secrets") {
		hint = vaultAdvice
	}
	return finding.Refuse(name, fmt.Sprintf("Ansible cannot read %s: %v", what, err), hint)
}
