package finding

import (
	"fmt"
	"strings"
)

// List names a few hosts, and counts the rest.
func List(hosts []string) string {
	const shown = 5
	if len(hosts) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(hosts[:shown], ", "), len(hosts)-shown)
	}
	return strings.Join(hosts, ", ")
}
