#!/bin/bash
# Proves that a certificate is issued into its secret.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

require_kind certificates.cert-manager.io
create_scratch_namespace
create <<EOF
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self-signed}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: proof}
spec: {secretName: proof, dnsNames: [proof.example.com], issuerRef: {name: self-signed}}
EOF
await certificate/proof condition=Ready "the certificate was not issued"
[[ -n $(kubectl --namespace "$namespace" get secret proof --output 'jsonpath={.data.tls\.crt}') ]] || fail "the secret holds no certificate"
echo "a self-signed certificate was issued"
