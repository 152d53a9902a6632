// Package bom reads text that may start with a byte order mark, as editors and PowerShell on Windows write it.
package bom

import (
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Mark is the byte order mark in UTF-8.
const Mark = "\ufeff"

// Decode returns UTF-8 or UTF-16 that has a mark as UTF-8 without one, and anything else as it is.
func Decode(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

// Read decodes a stream. It stops one byte past the limit, so that the caller can tell an excess.
func Read(from io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), limit+1))
}

// Trim removes the mark from text that can only be UTF-8.
func Trim(text string) string { return strings.TrimPrefix(text, Mark) }
