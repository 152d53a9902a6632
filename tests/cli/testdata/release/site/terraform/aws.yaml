apiVersion: kud/v1
kind: Cluster
terraform: aws.json
cloud: {name: aws, external: true, credentials: [{name: AWS_USE_INSTANCE_PROFILE, value: "true"}]}
etcd:
  volume:
    hosts:
      - {name: ip-10-40-1-11.eu-west-3.compute.internal, id: vol-0a}
      - {name: ip-10-40-2-12.eu-west-3.compute.internal, id: vol-0b}
      - {name: ip-10-40-3-13.eu-west-3.compute.internal, id: vol-0c}
