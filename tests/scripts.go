// Package tests embeds the scripts that test a cluster.
package tests

import "embed"

// Scripts holds kata.sh and what all tests share. Their names and
// contents are no stable interface.
//
//go:embed *.sh
var Scripts embed.FS
