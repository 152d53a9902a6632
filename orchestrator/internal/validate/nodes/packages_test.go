package nodes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPackagesAreCheckedBySystemAndRole(t *testing.T) {
	cluster := trio(nil)
	require.NotContains(t, strings.Join(cluster.Questions()["work"], " "), "packages=")
	cluster.Offline = true
	require.Regexp(t, `packages=apparmor .* container-selinux .* ipvsadm `, strings.Join(cluster.Questions()["work"], "\n"))

	lacking := changes{"all": {"no-package=ipvsadm", "no-package=container-selinux"}, "work": {"os=rocky"}}
	const lacks = ": kubespray would install packages, which the mirror does not hold: "
	requireFindings(t, cluster.Judge(lacking.answers(cluster)), "error os-packages: cp"+lacks+"ipvsadm",
		"error os-packages: work"+lacks+"container-selinux ipvsadm")
}
