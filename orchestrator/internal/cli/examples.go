package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// examples holds those of each command's help, by its path.
var examples = map[string]string{
	"kud": `
kud init                            # write a cluster.yaml, and list your hosts in it
kud apply -f cluster.yaml --tests   # install the cluster, and test it
kud diff -f cluster.yaml            # after an edit, see what would change`,

	"kud setup": `
kud setup
KUBESPRAY_VERSION=v2.30.0 kud setup`,
	"kud init": `
kud init
kud init -i inventory/hosts.ini --addons local-path,metrics-server`,
	"kud plan": `
kud plan -f cluster.yaml
kud plan -i hosts.ini --verbose`,
	"kud check": `
kud check -f cluster.yaml
kud check -f cluster.yaml --skip-check swap -o json`,
	"kud apply": `
kud apply -f cluster.yaml --tests            # install, resume or update; then test
kud apply -f cluster.yaml --prune            # also remove what is no longer listed
kud apply -i hosts.ini -u ubuntu -K          # from an inventory, with a sudo password
kud apply --name edge-1 --only addon/nfd     # run one step again`,
	"kud test": `
kud test --name edge-1
kud test --name edge-1 --skip-test kata --junit junit.xml`,

	"kud diff": `
kud diff -f cluster.yaml
kud diff -f cluster.yaml -e kubelet_max_pods=90`,
	"kud maintain": `
kud maintain -f cluster.yaml --run 'apt-get update && apt-get -y upgrade' --reboot
kud maintain -f cluster.yaml --playbook patch.yml --limit kube_node --serial 3`,
	"kud backup": `
kud backup --name edge-1
kud backup --name edge-1 --recipient "$AGE_PUBLIC_KEY" edge-1.age`,
	"kud restore": `
kud restore --name edge-1 edge-1.tar.gz
kud restore --name edge-1 --identity backup.key edge-1.age`,
	"kud certs": `
kud certs --name edge-1`,
	"kud certs renew": `
kud certs renew --name edge-1`,
	"kud adopt": `
kud adopt -i inventory/mycluster/hosts.ini`,
	"kud reset": `
kud reset --name edge-1`,

	"kud status": `
kud status --name edge-1
kud status --name edge-1 -o json`,
	"kud logs": `
kud logs --name edge-1                       # the step that failed, or ran last
kud logs --name edge-1 kubespray --follow
kud logs --name edge-1 --timings`,
	"kud kubeconfig": `
kud kubeconfig --name edge-1 > admin.conf
kud kubeconfig --name edge-1 --merge`,
	"kud support-bundle": `
kud support-bundle --name edge-1 support.tar.gz`,

	"kud addons list": `
kud addons list --addons-dir addons`,
	"kud addons show": `
kud addons show metallb`,
	"kud addons new": `
kud addons new web --addons-dir addons`,
	"kud pool plan": `
kud pool plan -f pool.yaml`,
	"kud pool apply": `
kud pool apply -f pool.yaml --watch`,
	"kud pool status": `
kud pool status --name ci`,
	"kud pool claim": `
kud pool claim --name ci --wait --lifetime 2h job-17 > kubeconfig`,
	"kud pool release": `
kud pool release --name ci --later job-17`,
	"kud bundle create": `
kud bundle create edge-1.bundle -f cluster.yaml --arch amd64,arm64`,
	"kud bundle verify": `
kud bundle verify edge-1.bundle`,
	"kud bundle serve": `
kud bundle serve edge-1.bundle --listen :8080`,
	"kud bundle push": `
kud bundle push edge-1.bundle --registry registry.example.com/kud --files /srv/www`,
	"kud job": `
kud job -f edge-1/cluster.yaml --image registry.example.com/kud:1 -- --tests | kubectl apply --server-side -f -`,

	"kud schema": `
kud schema > kud.schema.json`,
	"kud version": `
kud version -o json`,
}

func addExamples(cmd *cobra.Command) {
	cmd.Example = strings.TrimPrefix(strings.ReplaceAll(examples[cmd.CommandPath()], "\n", "\n  "), "\n")
}
