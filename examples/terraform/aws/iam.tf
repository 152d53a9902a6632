# The rights of the cloud controller and the EBS CSI driver, for a cluster that runs them.

locals {
  assumed_by_ec2 = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role" "control_plane" {
  name               = "${var.cluster_name}-control-plane"
  assume_role_policy = local.assumed_by_ec2
}

resource "aws_iam_role" "worker" {
  name               = "${var.cluster_name}-worker"
  assume_role_policy = local.assumed_by_ec2
}

resource "aws_iam_role_policy" "cloud_controller" {
  role = aws_iam_role.control_plane.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Resource = "*"
      Action = [
        "ec2:Describe*", "ec2:CreateTags", "ec2:ModifyInstanceAttribute",
        "ec2:CreateSecurityGroup", "ec2:DeleteSecurityGroup", "ec2:AuthorizeSecurityGroupIngress", "ec2:RevokeSecurityGroupIngress",
        "elasticloadbalancing:*", "iam:CreateServiceLinkedRole",
      ]
    }]
  })
}

# The driver's controller may run on any node.
resource "aws_iam_role_policy_attachment" "csi" {
  for_each   = { control_plane = aws_iam_role.control_plane.name, worker = aws_iam_role.worker.name }
  role       = each.value
  policy_arn = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
}

resource "aws_iam_instance_profile" "control_plane" {
  name = aws_iam_role.control_plane.name
  role = aws_iam_role.control_plane.name
}

resource "aws_iam_instance_profile" "worker" {
  name = aws_iam_role.worker.name
  role = aws_iam_role.worker.name
}
