data "aws_ami" "ubuntu" {
  most_recent = true
  owners      = ["099720109477"] # Canonical

  filter {
    name   = "name"
    values = ["ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-*"]
  }
}

resource "aws_key_pair" "admin" {
  key_name   = var.cluster_name
  public_key = file(pathexpand(var.ssh_public_key_file))
}

resource "aws_instance" "bastion" {
  ami                         = data.aws_ami.ubuntu.id
  instance_type               = "t3.micro"
  key_name                    = aws_key_pair.admin.key_name
  subnet_id                   = aws_subnet.public[0].id
  vpc_security_group_ids      = [aws_security_group.bastion.id]
  associate_public_ip_address = true
  tags                        = { Name = "${var.cluster_name}-bastion" }

  lifecycle {
    ignore_changes = [ami]
  }
}

resource "aws_instance" "control_plane" {
  count                  = var.control_plane_count
  ami                    = data.aws_ami.ubuntu.id
  instance_type          = var.control_plane_type
  key_name               = aws_key_pair.admin.key_name
  subnet_id              = aws_subnet.private[count.index % 3].id
  vpc_security_group_ids = [aws_security_group.nodes.id]
  iam_instance_profile   = aws_iam_instance_profile.control_plane.name
  tags                   = merge(local.cluster_tag, { Name = "${var.cluster_name}-cp-${count.index + 1}" })

  root_block_device {
    volume_type = "gp3"
    volume_size = 50
    encrypted   = true
  }

  # The second hop is for the CSI driver's pods.
  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 2
  }

  # A newer image is no reason to replace a node.
  lifecycle {
    ignore_changes = [ami]
  }
}

resource "aws_instance" "worker" {
  count                  = var.worker_count
  ami                    = data.aws_ami.ubuntu.id
  instance_type          = var.worker_type
  key_name               = aws_key_pair.admin.key_name
  subnet_id              = aws_subnet.private[count.index % 3].id
  vpc_security_group_ids = [aws_security_group.nodes.id]
  iam_instance_profile   = aws_iam_instance_profile.worker.name
  tags                   = merge(local.cluster_tag, { Name = "${var.cluster_name}-worker-${count.index + 1}" })

  root_block_device {
    volume_type = "gp3"
    volume_size = 80
    encrypted   = true
  }

  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 2
  }

  lifecycle {
    ignore_changes = [ami]
  }
}

# The zone is the subnet's and not the instance's, so that a volume outlives its instance.
resource "aws_ebs_volume" "etcd" {
  count             = var.control_plane_count
  availability_zone = aws_subnet.private[count.index % 3].availability_zone
  type              = "gp3"
  size              = var.etcd_volume_gib
  encrypted         = true
  tags              = { Name = "${var.cluster_name}-etcd-${count.index + 1}" }
}

resource "aws_volume_attachment" "etcd" {
  count       = var.control_plane_count
  instance_id = aws_instance.control_plane[count.index].id
  volume_id   = aws_ebs_volume.etcd[count.index].id
  # The host shows it under another name. kud finds it by the volume's id.
  device_name                    = "/dev/sdf"
  stop_instance_before_detaching = true
}
