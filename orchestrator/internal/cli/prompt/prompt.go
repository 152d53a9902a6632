// Package prompt asks the user at the terminal.
package prompt

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/finding"
)

// Password asks at the terminal. alternative is the flag that does without one.
func Password(ctx context.Context, what, alternative string, prompts io.Writer) (string, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return "", finding.Refuse("password", fmt.Sprintf("there is no terminal to ask for the %s password", what),
			"Give it with "+alternative+".")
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

// Confirm asks at the terminal. A pipe gives no consent: it may be Terraform's output, or a careless `yes`.
func Confirm(ctx context.Context, question command.Question, mask func(string) string, prompts io.Writer) error {
	const name = "consent"
	impacts := mask("  " + strings.ReplaceAll(strings.Join(question.Impacts, "\n"), "\n", "\n  "))
	if !HasTerminal() {
		return finding.Refuse(name, "this run needs confirmation, and there is no terminal to ask at:\n"+impacts,
			"Nothing was changed. Give --yes, or set KUD_YES=true.")
	}
	prompt := "This run needs confirmation:\n%s\nType %s to continue:\n"
	if question.Optional {
		prompt = "This run can also do this:\n%s\nType %s to do it, or anything else to continue without it:\n"
	}
	_, _ = fmt.Fprintf(prompts, prompt, impacts, question.Word)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is a no
		answered <- strings.TrimSpace(line)
	}()
	select {
	case answer := <-answered:
		if answer != question.Word {
			return finding.Refuse(name, "the answer is not "+question.Word, "Nothing was changed.")
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// HasTerminal reports whether there is someone to ask.
func HasTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }
