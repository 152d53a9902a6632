package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/config"
)

// askPasswords asks once, at the start: Ansible runs many times, without a terminal.
func (o *options) askPasswords(ctx context.Context, access *config.Access, prompts io.Writer) (err error) {
	if o.askBecome {
		if access.BecomePassword, err = ask(ctx, "sudo", "--become-password-file", prompts); err != nil {
			return err
		}
	}
	if o.askVault {
		access.VaultPassword, err = ask(ctx, "vault", "--vault-password-file", prompts)
	}
	return err
}

func ask(ctx context.Context, what, alternative string, prompts io.Writer) (string, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return "", check.Refuse("password", fmt.Sprintf("there is no terminal to ask for the %s password", what), "Give it with "+alternative+".")
	}
	_, _ = fmt.Fprintf(prompts, "%s password: ", what)
	defer func() { _, _ = fmt.Fprintln(prompts) }()
	var password []byte
	answered := make(chan error, 1)
	go func() {
		var err error
		password, err = term.ReadPassword(terminal)
		answered <- err
	}()
	select {
	case err := <-answered:
		return string(password), err
	case <-ctx.Done():
		_ = term.Restore(terminal, before) // or typing stays invisible
		return "", context.Cause(ctx)
	}
}
