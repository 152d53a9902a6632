package ui

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/bundle"
)

// Bundle describes one that has been verified.
func Bundle(to io.Writer, b *bundle.Bundle) error {
	var size int64
	for _, file := range b.Files {
		size += file.Size
	}
	text := fmt.Sprintf("The bundle is whole: %d MiB in %d files, with %d images and charts for %s.\n",
		size>>20, len(b.Files), len(b.Images), strings.Join(b.Architectures, " and "))
	if b.Kubespray != "" {
		text += fmt.Sprintf("kubespray %s, Kubernetes %s\n", b.Kubespray, b.Kubernetes)
	}
	text += "sha256 " + b.SHA256 + "\n"
	if len(b.Packages) > 0 {
		text += "\nIt holds no OS packages. The nodes need these, installed or from a repository at the site:\n"
	}
	for _, system := range slices.Sorted(maps.Keys(b.Packages)) {
		text += fmt.Sprintf("  %s: %s\n", system, strings.Join(b.Packages[system], " "))
	}
	_, err := io.WriteString(to, text)
	return err
}
