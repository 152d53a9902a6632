---
# Tests on a cluster of the pool "ci". Copy it to .github/workflows/.
name: test
"on":
  workflow_dispatch:
  push:
permissions:
  contents: read
jobs:
  test:
    # The machine and the user that run `kud pool apply --watch`.
    runs-on: [self-hosted, linux]
    # Shorter than the claim's lifetime.
    timeout-minutes: 110
    env:
      CLAIM: github-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v5
      - name: Claim a cluster
        run: |
          umask 077
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >>"$GITHUB_ENV"
          exec kud pool claim --name ci --wait --timeout 30m --lifetime 2h "$CLAIM" >"$RUNNER_TEMP/kubeconfig"
      - name: Run your tests
        run: ./test.sh
      - name: Release the cluster
        if: always()
        run: kud pool release --name ci --later "$CLAIM"
