# Stands in for a hypervisor, as the Vagrantfile of VAGRANT_HOME. Its machines are lines in the file $CALLS.
require "json"

module StandIn
  class Boot
    def initialize(app, _env)
      @app = app
    end

    def call(env)
      machine = env[:machine]
      unless machine.id
        sleep 1 if machine.name == machine.env.machine_names.first # a parallel run would overtake it
        machine.id = machine.name.to_s
        File.write(ENV.fetch("CALLS"), "boot #{machine.name}\n", mode: "a")
      end
      @app.call(env)
    end

    # Real providers destroy a machine whose first `up` raises.
    def recover(env)
      env[:machine].id = nil
    end
  end

  class Provider < Vagrant.plugin("2", :provider)
    def initialize(machine)
      @machine = machine
    end

    def action(name)
      Vagrant::Action::Builder.new.tap do |steps|
        steps.use Vagrant::Action::Builtin::ConfigValidate
        steps.use Boot if name == :up
        steps.use ->(_env) { @machine.id = nil } if name == :destroy
      end
    end

    def state
      Vagrant::MachineState.new(@machine.id ? :running : :not_created, "", "")
    end
  end

  # `vagrant describe PROVIDER` prints what that real provider would be given.
  class Describe < Vagrant.plugin("2", :command)
    def execute
      provider = ARGV.last.to_sym
      puts JSON.generate(@env.machine_names.map { |name| describe(name, provider) })
      0
    end

    def describe(name, provider)
      vm = @env.vagrantfile.machine_config(name, provider, @env.boxes, nil, false)[:config].vm
      common = {
        name: vm.hostname, box: vm.box, url: Array(vm.box_url).join, args: vm.provisioners.first.config.args.shellsplit,
        ip: vm.networks.to_h.fetch(:private_network)[:ip]
      }
      own = vm.get_provider_config(provider)
      if provider == :libvirt
        common.merge(memory: own.memory, cpus: own.cpus, nested: own.nested && own.cpu_mode == "host-passthrough",
                     disks: own.disks.map { |disk| Integer(disk[:size].delete_suffix("G")) })
      else
        flags = own.customizations.to_h { |_event, command| command.last(2) }
        common.merge(memory: Integer(flags["--memory"]), cpus: Integer(flags["--cpus"]), nested: flags["--nested-hw-virt"] == "on",
                     disks: vm.disks.map { |disk| Vagrant::Util::Numeric.string_to_bytes(disk.size) >> 30 })
      end
    end
  end

  class Plugin < Vagrant.plugin("2")
    name "stand-in"
    provider(:standin, parallel: true, box_optional: true) { Provider }
    command(:describe) { Describe }
  end
end
