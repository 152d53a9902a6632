---
# Tests on a cluster of the pool "ci". Copy it into .gitlab-ci.yml.
test:
  # A shell runner, with the machine and the user that run `kud pool apply --watch`.
  tags: [kud-pool]
  # Shorter than the claim's lifetime.
  timeout: 110m
  variables:
    CLAIM: gitlab-$CI_JOB_ID
  script:
    - export KUBECONFIG="$CI_PROJECT_DIR.kubeconfig"
    - (umask 077; kud pool claim --name ci --wait --timeout 30m --lifetime 2h "$CLAIM" >"$KUBECONFIG")
    - ./test.sh
  after_script:
    - rm -f "$CI_PROJECT_DIR.kubeconfig"
    - kud pool release --name ci --later "$CLAIM"
