package finding

import (
	_ "embed"
	"strings"
)

//go:embed names.txt
var names string

// Names lists every check. A name that a release has had stays, since users' files and scripts may skip it.
var Names = strings.Fields(names)
