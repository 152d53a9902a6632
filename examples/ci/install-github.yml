---
# Installs and tests the cluster of cluster/cluster.yaml. Copy it to .github/workflows/.
name: cluster
"on":
  workflow_dispatch:
  push:
    branches: [main]
    paths: [cluster/**]
permissions:
  contents: read
# Two runs on one cluster would refuse each other.
concurrency: cluster
jobs:
  apply:
    # It must reach the nodes by SSH.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - name: Get kud
        env:
          ARCHIVE_URL: ${{ vars.KUD_ARCHIVE_URL }}
          ARCHIVE_SHA256: ${{ vars.KUD_ARCHIVE_SHA256 }}
        run: |
          mkdir -p "$RUNNER_TEMP/kud"
          cd "$RUNNER_TEMP/kud"
          curl --fail --silent --show-error --location --output kud.tar.gz "$ARCHIVE_URL"
          echo "$ARCHIVE_SHA256  kud.tar.gz" | sha256sum --check
          tar -xzf kud.tar.gz kud
          pwd >>"$GITHUB_PATH"
      - name: Write the SSH key
        env:
          SSH_KEY: ${{ secrets.SSH_KEY }}
        run: |
          umask 077
          printenv SSH_KEY | tr -d '\r' >"$RUNNER_TEMP/key"
      - name: Install and test
        # With exec, a cancelled run's signal reaches kud, which cleans up.
        run: exec kud apply -f cluster/cluster.yaml --private-key "$RUNNER_TEMP/key" --tests --junit junit.xml
      - name: Pack the logs
        if: failure()
        run: kud support-bundle -f cluster/cluster.yaml --private-key "$RUNNER_TEMP/key" support.tar.gz
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kud
          path: |
            junit.xml
            support.tar.gz
