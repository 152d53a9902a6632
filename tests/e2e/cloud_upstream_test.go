//go:build lab

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"kud/tests/lab"
)

// upstreamClouds has made-up credentials. No pod gets to use them: the lab has none of the images.
var upstreamClouds = []struct {
	name, variables string
	// reads lists the keys that programs take from a mounted Secret or from the API, which no pod's spec shows.
	reads []string
}{
	{"hetzner", "HCLOUD_TOKEN=made-up", nil},
	{"aws", "AWS_ACCESS_KEY_ID=made-up AWS_SECRET_ACCESS_KEY=made-up", []string{"kube-system/aws-secret/key_id", "kube-system/aws-secret/access_key"}},
	{"azure", "ARM_TENANT_ID=t ARM_SUBSCRIPTION_ID=s ARM_CLIENT_ID=c ARM_CLIENT_SECRET=made-up AZURE_RESOURCE_GROUP=g AZURE_LOCATION=l",
		[]string{"kube-system/azure-cloud-provider/cloud-config"}},
	{"gce", `GOOGLE_CREDENTIALS={"made":"up"}`, []string{"kube-system/gce-cloud-config/cloud.config", "gce-pd-csi-driver/cloud-sa/cloud-sa.json"}},
	{"openstack", "OS_AUTH_URL=https://keystone.invalid OS_USERNAME=u OS_PASSWORD=made-up OS_PROJECT_NAME=p", []string{"kube-system/cloud-config/cloud.conf"}},
	{"vsphere", "VSPHERE_SERVER=vcenter.invalid VSPHERE_USER=u VSPHERE_PASSWORD=made-up VSPHERE_DATACENTER=d",
		[]string{"kube-system/vsphere-cloud-config/vsphere.conf", "vmware-system-csi/vsphere-config-secret/csi-vsphere.conf"}},
	{"digitalocean", "DIGITALOCEAN_TOKEN=made-up", nil},
	{"nutanix", "NUTANIX_ENDPOINT=pc.invalid NUTANIX_USERNAME=u NUTANIX_PASSWORD=made-up NUTANIX_PE_ENDPOINT=pe.invalid NUTANIX_PE_USERNAME=u " +
		"NUTANIX_PE_PASSWORD=made-up NUTANIX_STORAGE_CONTAINER=c", []string{"kube-system/nutanix-creds/credentials", "kube-system/ntnx-secret/key"}},
}

// mirrors returns the keys that change nothing of a cloud but where its charts and manifests are.
func (j *job) mirrors(name, upstream string) (keys string) {
	descriptor := j.read(repoPath(j.t, "playbooks/clouds/"+name+"/cloud.yaml"))
	_, descriptor, _ = strings.Cut(descriptor, "\ncontroller:\n")
	for i, component := range strings.Split(descriptor, "\ncsi:\n") {
		key := []string{"controller", "csi"}[i]
		if chart := regexp.MustCompile(`- chart: (\S+)`).FindStringSubmatch(component); chart != nil {
			keys += fmt.Sprintf(", %s: {chart: %q}", key, filepath.Join(upstream, name, chart[1]))
			continue
		}
		folder := filepath.Join(j.home, name, key)
		for at, url := range regexp.MustCompile(`- manifest: .*/(.*)\n\s+sha256: (\w+)`).FindAllStringSubmatch(component, -1) {
			if version := regexp.MustCompile(`version: (\S+)`).FindStringSubmatch(component); version != nil {
				url[1] = strings.ReplaceAll(url[1], "{{ .version }}", version[1])
			}
			content := j.read(filepath.Join(upstream, name, url[1]))
			require.Equal(j.t, url[2], fmt.Sprintf("%x", sha256.Sum256([]byte(content))), url[1])
			j.write(filepath.Join(folder, fmt.Sprint(at, ".yaml")), content)
		}
		keys += fmt.Sprintf(", %s: {manifest: %q}", key, folder)
	}
	return keys
}

// TestUpstreamCloudsAreAccepted has the API server take every object, one cloud after the other.
func TestUpstreamCloudsAreAccepted(t *testing.T) {
	upstream := os.Getenv("UPSTREAM_CLOUDS")
	if upstream == "" {
		t.Skip("this needs UPSTREAM_CLOUDS: see docs/contributing.md")
	}
	s := boot(t, standIn(t), lab.Options{})
	env := []string{"KUD_KATA=false", "KUD_SKIP_CHECKS=addon-ready,cloud-nodes,cloud-claim,cloud-change,health", "KUD_ADDON_TIMEOUT=1m"}
	first := s.newJob(t, env...)
	first.apply("-f", first.cloudFile(""))
	// Clouds share the names of their roles, so each is replaced by this, and pruned as stale.
	nothing := func(j *job) string {
		part := func(name string) string {
			return fmt.Sprintf("{manifest: %q}", j.write(filepath.Join(j.home, name+".yaml"),
				"{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}\n---\n"+
					"{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/none, metadata: {name: none, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}"))
		}
		return j.cloudFile("cloud: {name: custom, external: true, controller: " + part("controller") + ", csi: " + part("csi") + "}")
	}
	for _, cloud := range upstreamClouds {
		t.Run(cloud.name, func(t *testing.T) {
			j := s.newJob(t, slices.Concat(env, strings.Fields(cloud.variables))...)
			only := []string{"--only", "cloud-setup,cloud-controller,csi,prune", "--addons=", "--prune", "-f"}
			defer func() { j.apply(append(only, nothing(j))...) }()
			j.apply(append(only, j.cloudFile("cloud: {name: "+cloud.name+", external: true"+j.mirrors(cloud.name, upstream)+"}"))...)
			require.Equal(t, 1, strings.Count(s.kubectl(t, "get storageclasses"), "(default)"))
			for _, read := range slices.Concat(cloud.reads, s.requireNoDeadlock(t)) {
				place := strings.Split(read, "/")
				var secret corev1.Secret
				require.NoError(t, json.Unmarshal([]byte(s.kubectl(t, "-n "+place[0]+" get secret "+place[1]+" -o json")), &secret))
				for _, key := range place[2:] {
					require.NotEmpty(t, secret.Data[key], read)
				}
			}
		})
	}
}

// requireNoDeadlock looks at a cloud's workloads, and returns the Secrets that they need, as NAMESPACE/NAME or NAMESPACE/NAME/KEY.
func (s *site) requireNoDeadlock(t *testing.T) (needed []string) {
	var workloads struct{ Items []appsv1.Deployment } // the other kinds have their pods in the same place
	require.NoError(t, json.Unmarshal([]byte(s.kubectl(t, "get deployments,daemonsets,statefulsets -A -o json")), &workloads))
	components := map[string]bool{}
	for _, workload := range workloads.Items {
		pod, component := workload.Spec.Template.Spec, workload.Spec.Template.Labels["kud/cloud"]
		if component == "" {
			continue
		}
		components[component] = true
		if component == "controller" {
			require.True(t, pod.HostNetwork, workload.Name)
			require.Equal(t, corev1.DNSDefault, pod.DNSPolicy, workload.Name)
			require.Contains(t, pod.Tolerations, corev1.Toleration{Key: cloudTaint, Operator: "Exists", Effect: "NoSchedule"}, workload.Name)
			require.True(t, strings.HasPrefix(workload.Name, "cloud-node-manager") || strings.Contains(fmt.Sprint(pod.Containers[0].Env), "KUBERNETES_SERVICE_HOST"), workload.Name)
		}
		for _, container := range pod.Containers {
			require.Regexp(t, `:v?\d`, container.Image, workload.Name)
			for _, variable := range container.Env {
				if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil && (from.SecretKeyRef.Optional == nil || !*from.SecretKeyRef.Optional) {
					needed = append(needed, workload.Namespace+"/"+from.SecretKeyRef.Name+"/"+from.SecretKeyRef.Key)
				}
			}
		}
		for _, volume := range pod.Volumes {
			if secret := volume.Secret; secret != nil && (secret.Optional == nil || !*secret.Optional) {
				needed = append(needed, workload.Namespace+"/"+secret.SecretName)
				for _, item := range secret.Items {
					needed = append(needed, workload.Namespace+"/"+secret.SecretName+"/"+item.Key)
				}
			}
			if settings := volume.ConfigMap; settings != nil && (settings.Optional == nil || !*settings.Optional) {
				s.kubectl(t, "-n "+workload.Namespace+" get configmap "+settings.Name)
			}
		}
		t.Log(component, workload.Kind, workload.Name, pod.Containers[0].Image, pod.Containers[0].Args)
	}
	require.Equal(t, map[string]bool{"controller": true, "csi": true}, components)
	return needed
}
