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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kud/inventory"
	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/process"
)

// UseInventory has Ansible read the user's inventory with an overlay after it,
// and hands both to every playbook.
func (r *Runner) UseInventory(ctx context.Context, path string, overlay any) (*inventory.Inventory, error) {
	source, err := r.withoutByteOrderMark(path)
	if err != nil {
		return nil, check.Refuse("inventory", fmt.Sprintf("cannot read the inventory: %v", err), "Check its path and permissions.")
	}
	overlayPath, err := r.WriteJSON("groups", overlay)
	if err != nil {
		return nil, err
	}
	r.Inventories = []string{source, overlayPath}
	listing, err := r.inventory(ctx, append(repeatFlag("--inventory", "", r.Inventories), "--list"))
	if failed, ok := errors.AsType[*Error](err); ok {
		failed.Reason = strings.ReplaceAll(failed.Reason, filepath.Dir(source), filepath.Dir(path))
	}
	if err != nil {
		return nil, refuseUnreadable("inventory", path, err)
	}
	cluster, err := inventory.Parse(listing)
	if err != nil {
		return nil, err
	}
	r.Outline, err = ParseOutline(listing, cluster)
	r.Outline.VariableFiles = listVariableFiles(filepath.Dir(path))
	return cluster, err
}

// withoutByteOrderMark returns path, or a copy that Ansible's INI reader can
// take. Links keep the copy's neighbours, such as group_vars, in reach.
func (r *Runner) withoutByteOrderMark(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return path, err
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil || bytes.Equal(raw, text) {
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
		if entry.Name() != filepath.Base(path) {
			err = errors.Join(err, os.Symlink(filepath.Join(filepath.Dir(path), entry.Name()), filepath.Join(dir, entry.Name())))
		}
	}
	clean := filepath.Join(dir, filepath.Base(path))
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
	return check.Refuse(name, fmt.Sprintf("Ansible cannot read %s: %v", what, err), hint)
}
