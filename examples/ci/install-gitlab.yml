---
# Installs and tests the cluster of cluster/cluster.yaml. Copy it into .gitlab-ci.yml.
# KUD_IMAGE is built from kud's Dockerfile. SSH_KEY is a variable of the type File.
cluster:
  image:
    name: $KUD_IMAGE
    entrypoint: [""]
  # Two runs on one cluster would refuse each other.
  resource_group: cluster
  timeout: 90m
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      changes: [cluster/**/*]
    - if: $CI_PIPELINE_SOURCE == "web"
  script:
    # ssh refuses a key that others can read, or whose last line has no end.
    - (umask 077; { tr -d '\r' <"$SSH_KEY"; echo; } >"$SSH_KEY.private")
    - kud apply -f cluster/cluster.yaml --private-key "$SSH_KEY.private" --tests --junit junit.xml
  after_script:
    - |
      if [ "$CI_JOB_STATUS" = failed ]; then
        kud support-bundle -f cluster/cluster.yaml --private-key "$SSH_KEY.private" support.tar.gz
      fi
  artifacts:
    when: always
    paths: [support.tar.gz]
    reports:
      junit: junit.xml
