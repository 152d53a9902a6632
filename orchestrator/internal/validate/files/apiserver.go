package files

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

const (
	apiServerFlags     = "kube_kubeadm_apiserver_extra_args"
	authenticationFile = "kube_apiserver_use_authentication_config_file"
)

func hasAPIServerFlag(h *rule.Host, flag string) bool {
	return rule.MayHave(h.Get(apiServerFlags), flag)
}

func usesAuthenticationFile(h *rule.Host) bool {
	return h.Facts.Reads(authenticationFile) && !h.Get(authenticationFile).Off()
}

func isFalse(v rule.Value) bool {
	on, known := hostvars.Truth(v.Raw)
	return known && !on
}

func checkAnonymousAuth(h *rule.Host) {
	const flag, section = "kube_api_anonymous_auth", "kube_apiserver_authentication_config_anonymous"
	variable, allowed := flag, h.Get(flag)
	if own := h.Own(section); usesAuthenticationFile(h) && own.Defined {
		variable, allowed = section, own.Field("enabled")
	} else if extra := h.Get(apiServerFlags).Field("anonymous-auth"); extra.Defined {
		variable, allowed = apiServerFlags, extra
	}
	if isFalse(allowed) {
		h.Report(rule.Unworkable, variable,
			variable+" turns anonymous requests off, but the API server's probes and kubespray's own health checks are anonymous",
			"Turn them on again. To take the anonymous user's access to cluster-info away, set remove_anonymous_access to true.")
	}
}

// checkAuthentication quotes no URL: it may hold credentials.
func checkAuthentication(h *rule.Host) {
	const oidc, issuer, client = "kube_oidc_auth", "kube_oidc_url", "kube_oidc_client_id"
	const tokens, audit = "kube_webhook_token_auth", "kubernetes_audit_webhook"
	missing := slices.DeleteFunc([]string{issuer, client}, func(name string) bool { return h.Get(name).Defined })
	byFlags := h.Get(oidc).On() && !usesAuthenticationFile(h) && !hasAPIServerFlag(h, "oidc-issuer-url")
	h.ReportCases(
		rule.If(byFlags && len(missing) > 0, rule.Doubtful, oidc,
			oidc+" has no effect without "+strings.Join(missing, " and "), "Set both the issuer's URL and the client's ID."),
		rule.If(byFlags && len(missing) == 0 && h.Get(issuer).Filled() && !strings.HasPrefix(h.Get(issuer).String(), "https://"),
			rule.Unworkable, issuer, issuer+" is no https URL, and the API server does not start with it", "Start it with https://."),
		rule.If(h.Get(oidc).On() && usesAuthenticationFile(h) && h.Get("kube_apiserver_authentication_config_jwt").Off(),
			rule.Doubtful, oidc, oidc+" has no effect with "+authenticationFile,
			"Describe the issuer in kube_apiserver_authentication_config_jwt."),
		rule.If(h.Get(tokens).On() && h.Get(tokens+"_url").Off(), rule.Unworkable, tokens,
			tokens+" is set, but "+tokens+"_url is not", "Set it to the webhook's URL."),
		rule.If(h.Get(audit).On() && !h.Own("audit_webhook_server_url").Defined, rule.Doubtful, audit,
			audit+" is set without audit_webhook_server_url, so audit events go to kubespray's placeholder on the internet",
			"Set audit_webhook_server_url to your collector."),
	)
}

var authorizationModes = []string{"Node", "RBAC", "Webhook", "ABAC", "AlwaysAllow", "AlwaysDeny"}

func checkAuthorization(h *rule.Host) {
	const list, webhook = "authorization_modes", "kube_webhook_authorization"
	h.ReportCases(rule.If(h.Get(webhook).On() && h.Get(webhook+"_url").Off(), rule.Unworkable, webhook,
		webhook+" is set, but "+webhook+"_url is not", "Set it to the webhook's URL."))
	if !h.Get("kube_apiserver_use_authorization_config_file").Off() || hasAPIServerFlag(h, "authorization-mode") {
		return
	}
	modes, complete := rule.ListedIn(h.Get(list))
	h.RequireAllOf(rule.Unworkable, list, modes, authorizationModes)
	has := func(mode string) bool { return slices.Contains(modes, mode) }
	// A mode that is misspelt has been reported, and is not missing as well.
	complete = complete && !slices.ContainsFunc(modes, func(mode string) bool { return !slices.Contains(authorizationModes, mode) })
	h.ReportCases(
		rule.If(has("Webhook") && h.Get(webhook).Off() && !hasAPIServerFlag(h, "authorization-webhook-config-file"), rule.Unworkable, list,
			list+" holds Webhook, but "+webhook+" is off, and the API server does not start like this",
			"Set "+webhook+" and "+webhook+"_url, or remove the mode."),
		rule.If(complete && !has("Webhook") && h.Get(webhook).On(), rule.Unworkable, webhook,
			webhook+" is set, but "+list+" lacks Webhook, and the API server does not start like this", "Add Webhook to "+list+"."),
		rule.If(has("ABAC") && !hasAPIServerFlag(h, "authorization-policy-file"), rule.Unworkable, list,
			list+" holds ABAC, and the API server does not start without its policy",
			"Give authorization-policy-file in "+apiServerFlags+", or remove the mode."),
		rule.If(complete && has("RBAC") && !has("Node") && !has("AlwaysAllow"), rule.Doubtful, list,
			list+" lacks Node, without which the API server refuses the kubelets' requests", "Put Node before RBAC."),
	)
}

func checkAddressTypes(h *rule.Host) {
	const name = "kubelet_preferred_address_types"
	text, _ := h.Own(name).Text()
	h.RequireAllOf(rule.Doubtful, name, rule.Split(text), []string{"InternalDNS", "InternalIP", "Hostname", "ExternalDNS", "ExternalIP"})
}

// cipherSuites are Go's, which Kubernetes takes as they are, and two older spellings.
var cipherSuites = sync.OnceValue(func() []string {
	names := []string{"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"}
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		names = append(names, suite.Name)
	}
	return names
})

func checkCipherSuites(h *rule.Host) {
	const list = "tls_cipher_suites"
	names, _ := rule.ListedIn(h.Own(list))
	for _, name := range names {
		if !slices.Contains(cipherSuites(), name) {
			h.Report(rule.Unworkable, list, fmt.Sprintf("%s holds %s, which Kubernetes does not know", list, name),
				rule.Suggest(name, cipherSuites(), "Use the names that `kube-apiserver --help` lists for --tls-cipher-suites."))
		}
	}
}
