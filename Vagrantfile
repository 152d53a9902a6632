# Boots the nodes of pdf.yml, and has kud on this machine install and test them. See docs/getting-started/vagrant.md.
require "digest"
require "fileutils"
require "shellwords"
require "yaml"

Vagrant.require_version ">= 2.3"
# One node after the other, so that all are up when the last one calls kud.
ENV["VAGRANT_NO_PARALLEL"] = "true"

root = File.expand_path(__dir__)
pdf = File.realpath(["#{root}/pdf.yml", "#{root}/examples/vagrant/default/pdf.yml"].find { |path| File.exist?(path) })
begin
  nodes = YAML.safe_load(File.read(pdf, mode: "rb:bom|utf-8"), aliases: true)
  last = nodes.map { |node| node.fetch("name") }.fetch(-1)
rescue StandardError => e
  abort "#{pdf} is no list of named nodes: #{e.message}\n`kud plan -i #{pdf.shellescape}` tells the line."
end

state = "#{root}/.vagrant/kud"
key, cluster_file, cluster_folder = %w[id_ed25519 cluster.yaml vagrant].map { |name| "#{state}/#{name}" }
FileUtils.mkdir_p(state)
system("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "kud", "-f", key, exception: true) unless File.exist?(key)

kud = ENV.fetch("KUD_BIN", "#{root}/bin/kud")
defaults = { "KUD_ADDONS" => "nfd", "KUD_ENABLE_TESTS" => "true", "OVN_CENTRAL_INTERFACE" => "eth1" }
run = lambda do |*command, **streams|
  Vagrant::Util::Env.with_original_env { system(defaults.merge(ENV.to_h, "KUD_ROOT" => state), *command, **streams) }
  next if $?.success?

  $stderr.puts "`#{command.shelljoin}` failed (#{$?}). Once that is mended, run `vagrant up` again."
  exit($?.exitstatus || 1) # on an exception, a provider would destroy the new node
end
provisioning = !ARGV.include?("--no-provision")
planned = false

# A box with no address would be looked up at HCP Vagrant, which ends with 2026.
centos = "https://cloud.centos.org/centos/9-stream/x86_64/images/CentOS-Stream-Vagrant-9-latest.x86_64.vagrant-%s.box"
box, box_url = ENV.values_at("KUD_BOX", "KUD_BOX_URL").map { |value| value unless value.to_s.empty? }
# Vagrant keeps a box by its name, so another address needs another name.
box ||= "kud-#{Digest::SHA256.hexdigest(box_url)[0, 12]}" if box_url

Vagrant.configure("2") do |config|
  config.vm.box = box || "kud-centos-stream-9"
  config.vm.box_url = box_url if box_url
  %i[libvirt virtualbox].each do |provider|
    config.vm.provider(provider) { |_, override| override.vm.box_url = format(centos, provider) } unless box
  end
  config.vm.synced_folder ".", "/vagrant", disabled: true

  config.trigger.before :up, :provision, name: "kud plan" do |trigger|
    trigger.ruby do |env, machine|
      # A new machine has a new host key, and a new set of machines is a new cluster.
      FileUtils.rm_rf(Dir.glob("*", base: cluster_folder).grep_v("backups").map { |name| "#{cluster_folder}/#{name}" }) if env.active_machines.empty?
      if machine.id.nil? && File.exist?("#{cluster_folder}/known_hosts")
        ip = nodes.find { |node| node["name"] == machine.name.to_s }["ip"]
        system("ssh-keygen", "-R", ip.to_s, "-f", "#{cluster_folder}/known_hosts", [:out, :err] => File::NULL)
      end
      next if planned || !provisioning

      run.call("make", "-C", root, "build") unless ENV.key?("KUD_BIN")
      run.call(kud, "--install_pkg")
      run.call(kud, "init", "--force", "-f", cluster_file, "-i", pdf, "--name", "vagrant", "--user", "vagrant", "--private-key", key,
               out: File::NULL) # it would invite edits, which the next run overwrites
      run.call(kud, "plan", "-f", cluster_file)
      planned = true
    end
  end

  config.trigger.after :up, :provision, name: "kud apply", only_on: /\A#{Regexp.escape(last.to_s)}\z/ do |trigger|
    trigger.ruby do |env, machine|
      down = env.machine_names.reject { |name| env.machine(name, machine.provider_name).state.id == :running }
      if down.any?
        machine.ui.warn("kud waits for #{down.join(', ')}: run `vagrant up`.")
      elsif provisioning
        run.call(kud, "apply", "-f", cluster_file)
      end
    end
  end

  nodes.each do |node|
    volumes = Array(node["volumes"]).grep(Hash)
    config.vm.define node["name"].to_s do |machine|
      machine.vm.hostname = node["name"].to_s
      machine.vm.network :private_network, ip: node["ip"], libvirt__dhcp_enabled: false
      machine.vm.provider :libvirt do |libvirt|
        libvirt.memory = node["memory"].to_s.to_i
        libvirt.cpus = node["cpus"].to_s.to_i
        libvirt.nested = true
        libvirt.cpu_mode = "host-passthrough"
        volumes.each { |volume| libvirt.storage :file, size: "#{volume['size']}G" }
      end
      machine.vm.provider :virtualbox do |virtualbox, override|
        virtualbox.memory = node["memory"].to_s.to_i
        virtualbox.cpus = node["cpus"].to_s.to_i
        virtualbox.customize ["modifyvm", :id, "--nested-hw-virt", "on"]
        volumes.each { |volume| override.vm.disk :disk, name: "#{node['name']}-#{volume['name']}", size: "#{volume['size']}GB" }
      end
      words = [File.read("#{key}.pub").strip, *volumes.flat_map { |volume| volume.values_at("name", "size", "mount") }]
      machine.vm.provision :shell, path: "#{root}/examples/vagrant/node.sh", args: words.shelljoin
    end
  end
end
