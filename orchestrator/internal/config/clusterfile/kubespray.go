package clusterfile

import (
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"kud/orchestrator/internal/config/strictyaml"
)

var fullVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)

// kubesprayVariables returns kubespray.vars, with the variables that other keys stand for.
func (r *reader) kubesprayVariables(doc *document) variables {
	vars := doc.Kubespray.Vars
	if vars == nil {
		vars = variables{}
	}
	if own, twice := vars["container_manager"]; twice && r.Lines["runtime"] > 0 {
		r.Reject(own.Line, "container_manager is also set by runtime in line "+strconv.Itoa(r.Lines["runtime"]), "Keep one of them.")
	}
	if version := doc.Kubernetes.Version; version != "" && !fullVersion.MatchString(version) {
		r.RejectKey("kubernetes.version", "is no full version", "Write three numbers, such as 1.34.3.")
	}
	r.deriveText(vars, "kubernetes.version", "kube_version", doc.Kubernetes.Version)
	r.deriveText(vars, "kubernetes.cgroupDriver", "kubelet_cgroup_driver", doc.Kubernetes.CgroupDriver)
	r.deriveAPI(vars, doc.API)
	r.deriveProxy(vars, doc.Proxy)
	return vars
}

func (r *reader) deriveAPI(vars variables, api api) {
	for i, name := range api.SANs {
		if !isAddress(strings.TrimPrefix(name, "*.")) {
			r.RejectKey(strictyaml.Indexed("api.sans", i), "holds something that is no IP address or host name",
				"List each on its own, without a port.")
		}
	}
	if len(api.SANs) > 0 {
		r.derive(vars, "api.sans", "supplementary_addresses_in_ssl_keys", api.SANs, api.SANs)
	}
	if api.Endpoint == "" {
		return
	}
	address, digits, err := net.SplitHostPort(api.Endpoint)
	if err != nil {
		address, digits = strings.Trim(api.Endpoint, "[]"), "6443"
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || number == 0 || !isAddress(address) {
		r.RejectKey("api.endpoint", "is no HOST or HOST:PORT", "Write it without https:// and a path, such as k8s.example.com:6443.")
		return
	}
	balancer := map[string]any{"address": address, "port": number}
	r.derive(vars, "api.endpoint", "loadbalancer_apiserver", balancer, balancer)
	// Before v2.31, the default is a name that nothing resolves.
	r.deriveText(vars, "api.endpoint", "apiserver_loadbalancer_domain_name", address)
}

func (r *reader) deriveProxy(vars variables, proxy proxy) {
	for _, p := range []struct {
		scheme string
		url    secret
	}{{"http", proxy.HTTP}, {"https", proxy.HTTPS}} {
		key, text := "proxy."+p.scheme, strings.TrimSpace(string(p.url))
		if parsed, err := url.Parse(text); text != "" && (err != nil || parsed.Host == "") {
			r.RejectKey(key, "is no URL", "Write http://HOST:PORT. In a password, write signs such as / # % and spaces as %2F %23 %25 %20.")
		}
		r.deriveText(vars, key, p.scheme+"_proxy", text)
	}
	for i, exception := range proxy.NoProxy {
		if strings.ContainsAny(exception, " \t") {
			r.RejectKey(strictyaml.Indexed("proxy.noProxy", i), "has an item with a space", "List each on its own, and indent all alike.")
		}
	}
	// no_proxy itself would replace the cluster's own addresses.
	r.deriveText(vars, "proxy.noProxy", "additional_no_proxy", strings.Join(proxy.NoProxy, ","))
	if proxy.CAFile != "" && !strings.HasPrefix(proxy.CAFile, "/") {
		r.RejectKey("proxy.caFile", "is no absolute path",
			"kubespray reads the certificate on the nodes: put it there, and give that path.")
	}
	r.deriveText(vars, "proxy.caFile", "https_proxy_cert_file", proxy.CAFile)
}
