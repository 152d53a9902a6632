// Command manual writes the parts of the manual that the code knows.
//
//	manual reference DIR   the pages of docs/reference
//	manual dist DIR        man pages and completions, under DIR/man and DIR/completions
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"kud/orchestrator/internal/cli"
)

func main() {
	err := errors.New("usage: manual (reference | dist) DIR")
	if len(os.Args) == 3 && os.Args[1] == "reference" {
		err = writeReference(os.Args[2])
	} else if len(os.Args) == 3 && os.Args[1] == "dist" {
		err = writeForDist(os.Args[2])
	}
	if err != nil {
		_, _ = fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func writeReference(dir string) error {
	pages, err := reference()
	err = errors.Join(err, os.MkdirAll(dir, 0o755))
	for name, text := range pages {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return err
}

func writeForDist(dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	root := cli.Commands()
	root.DisableAutoGenTag = true
	return errors.Join(
		os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(completions, "kud.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_kud")),
		root.GenFishCompletionFile(filepath.Join(completions, "kud.fish"), true),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "kud", Manual: "kud manual"}, man),
	)
}
