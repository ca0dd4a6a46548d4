#!/bin/bash
# Sets up faults on a lab host. Hosts share the machine's kernel, so swap, clock, SELinux and DMI are faked.
set -euo pipefail
[[ $(cat /run/systemd/container) == muster-lab ]]

# fake PROGRAM < SCRIPT
fake() {
  { echo '#!/bin/bash' && cat; } >"/usr/local/sbin/$1"
  chmod +x "/usr/local/sbin/$1"
}

sshd_option() {
  printf '%s\n' "$@" >>/etc/ssh/sshd_config.d/00-test.conf
  systemctl restart ssh
}

clock_an_hour_ahead() {
  fake date <<<'exec /usr/bin/date -d "+1 hour" "$@"'
}

old_system() {
  sed -i --follow-symlinks 's/^VERSION_ID=.*/VERSION_ID="9"/' /etc/os-release
  # shellcheck disable=SC2016 # The fake expands it.
  fake uname <<<'if [[ $1 == -r ]]; then echo 4.9.0-19-amd64; else exec /usr/bin/uname "$@"; fi'
}

selinux() {
  mkdir -p /etc/selinux
  printf '%s\n' SELINUX=enforcing SELINUXTYPE=targeted >/etc/selinux/config
  echo Enforcing >/run/selinux-mode
  fake getenforce <<<'cat /run/selinux-mode 2>/dev/null || sed -n "s/^SELINUX=//p" /etc/selinux/config | sed "s/^./\U&/"'
  fake setenforce <<<'[[ $* == 0 ]] && echo Permissive >/run/selinux-mode'
}

# It keeps each rule as a file in /var/fake-firewalld, and filters nothing.
firewalld() {
  mkdir -p /var/fake-firewalld
  touch "/var/fake-firewalld/"{permanent,runtime}" public port=10250_tcp"
  fake firewall-cmd <<'SCRIPT'
kind=runtime
[[ $1 != --permanent ]] || { kind=permanent && shift; }
rule=${2#--*-}
file="/var/fake-firewalld/$kind ${1#--zone=} ${rule//\//_}"
case "$1 $2" in
  "--state "*) echo running ;;
  --get-zone-of-interface=eth0*) echo public ;;
  *--query-*) [[ -e $file ]] ;;
  *--add-*) touch "$file" ;;
  *--remove-*) rm "$file" ;;
  *) exit 2 ;;
esac
SCRIPT
}

# Both are off until the next boot, as after "setenforce 0" and "systemctl stop firewalld".
guards_paused() {
  selinux
  setenforce 0
  printf '%s\n' '[Service]' ExecStart=/usr/bin/true '[Install]' WantedBy=multi-user.target >/etc/systemd/system/firewalld.service
  systemctl enable --quiet firewalld
}

# It installs nothing, and words a held lock as dnf does.
dnf_for_apt() {
  mv /usr/bin/apt-get /usr/bin/apt-get.hidden
  fake dnf <<'SCRIPT'
[[ ! -e /run/dnf-locked ]] || { echo "metadata already locked by 4242" >&2 && exit 200; }
echo "$*" >/run/dnf-asked
SCRIPT
}

# Starts the kubelet's unit on a program that notes its arguments.
recording_kubelet() {
  fake record-words <<<'printf "%s\0" "$@" >/run/words && mv /run/words /run/kubelet-words && exec sleep infinity'
  ln -sf /usr/local/sbin/record-words /usr/local/bin/kubelet
  touch /var/lib/kubelet/config.yaml
  systemctl start kubelet
}

no_bridge_module() {
  mount -t tmpfs tmpfs /proc/sys/net
}

product_uuid() {
  mount -t tmpfs tmpfs /sys/class
  mkdir -p /sys/class/dmi/id
  echo 03000200-0400-0500-0006-000700080009 >/sys/class/dmi/id/product_uuid
}

small_disk() {
  mount -t tmpfs -o size=50m tmpfs /var/lib
  mount -t tmpfs -o size=50m,noexec tmpfs /opt
}

# /proc/swaps is a plain file in the lab. A unit fills it from fstab at every boot.
swap() {
  ln -sf /usr/bin/false /usr/sbin/swapon
  fake swapoff <<<'echo "Filename Type Size Used Priority" >/proc/swaps'
  ln -sf /usr/local/sbin/swapoff /usr/sbin/swapoff
  fake fake-swapon <<<'grep -q "^/no-swapfile" /etc/fstab && echo "/no-swapfile file 1024 0 -2" >>/proc/swaps'
  echo '/no-swapfile none swap sw,nofail 0 0' >>/etc/fstab
  printf '%s\n' '[Unit]' DefaultDependencies=no Before=sysinit.target '[Service]' Type=oneshot RemainAfterExit=yes \
    ExecStart=/usr/local/sbin/fake-swapon '[Install]' WantedBy=sysinit.target >/etc/systemd/system/fake-swap.service
  systemctl enable --quiet --now fake-swap
}

noexec() {
  for folder in /tmp /var/tmp; do mount -t tmpfs -o noexec,mode=1777 tmpfs "$folder"; done
  mount -o remount,noexec /dev/shm
}

unversioned_containerd_config() {
  printf '%s\n' '[plugins.cri]' 'max_concurrent_downloads = 7' 'systemd_cgroup = true' \
    'sandbox_image = "registry.lab/absent/pause:1"' \
    '[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]' 'SystemdCgroup = true' \
    >/etc/containerd/config.toml
}

# What most guides have the owner write, with a whole float as upstream's builds have one, and another default runtime.
generated_containerd_config() {
  local gpu='plugins."io.containerd.cri.v1.runtime".containerd.runtimes.gpu'
  {
    containerd config default | sed 's/pause_threshold = .*/pause_threshold = 0.0/; s/default_runtime_name = .*/default_runtime_name = "gpu"/'
    printf '%s\n' "[$gpu]" 'runtime_type = "io.containerd.runc.v2"' "[$gpu.options]" 'BinaryName = "runc"'
  } >/etc/containerd/config.toml
}

# /etc/containerd/config.toml stays right, and the daemon reads another.
containerd_reads_other_config() {
  sed 's/SystemdCgroup = true/SystemdCgroup = false/' /etc/containerd/config.toml >/etc/containerd/other.toml
  mkdir -p /etc/systemd/system/containerd.service.d
  printf '%s\n' '[Service]' ExecStart= 'ExecStart=/usr/bin/containerd --config /etc/containerd/other.toml' \
    >/etc/systemd/system/containerd.service.d/owner.conf
  systemctl daemon-reload
  systemctl restart containerd
}

# hold_dpkg_lock [FILE] holds it for half an hour, or until ten seconds after FILE appears.
hold_dpkg_lock() {
  # shellcheck disable=SC2016 # Perl's variables.
  systemd-run --quiet --unit lock-holder perl -MFcntl -e 'open(F, ">", "/var/lib/dpkg/lock-frontend") or die;
    my $lock = pack("ssx4qqix4", F_WRLCK, 0, 0, 0, 0); fcntl(F, F_SETLK, $lock) or die;
    for (1 .. 1800) { last if -e $ARGV[0]; sleep 1 } sleep 10' "${1:-/never}"
}

# sudo_password USER PASSWORD, with a prompt and a locale that are not English.
sudo_password() {
  echo "$1:$2" | chpasswd
  printf '%s\n' "$1 ALL=(ALL) ALL" 'Defaults passprompt="[sudo] %p 的密码："' >/etc/sudoers.d/lab
  printf '%s\n' LANG=zh_CN.UTF-8 LANGUAGE=zh_CN LC_ALL=zh_CN.UTF-8 >/etc/default/locale
}

chatter() {
  echo 'Authorised use only' >/etc/banner
  sshd_option 'Banner /etc/banner'
  printf '%s\n' 'printf "Welcome, with no newline"' 'echo "You have mail" >&2' >/root/.bashrc
}

# The default route moves to a link that leads nowhere.
second_nic() {
  ip link add nat0 type veth peer name nat1
  ip address add "192.0.2.$1/24" dev nat0
  ip link set nat0 up
  ip link set nat1 up
  ip route replace default via 192.0.2.1 dev nat0
}

site_proxy() {
  printf '%s\n' "http_proxy=\"$1\"" "export HTTPS_PROXY='$1'" "https_proxy=$1" >>/etc/environment
}

# Two joins fail as they do against a busy API server: the first at once, and the second only when its Node is Ready.
busy_api() {
  fake kubeadm <<'SCRIPT'
[[ $1 == join ]] || exec /usr/local/bin/kubeadm "$@"
echo try >>/run/joins
case $(wc -l </run/joins) in
  1) ;;
  2) {
    # kubeadm may end before the kubelet has registered its Node.
    await() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf wait --for "$1" --timeout 90s "node/$HOSTNAME"; }
    /usr/local/bin/kubeadm "$@" && await create && await condition=Ready
  } >/run/second-join 2>&1 ;;
  *) exec /usr/local/bin/kubeadm "$@" ;;
esac
echo 'error: the server was unable to return a response in the time allotted' && exit 1
SCRIPT
}
