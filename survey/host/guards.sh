#!/bin/bash
# Whether SELinux enforces or a firewall runs. Changes nothing.
source ../kubernetes/node.sh

# Now, or from the next boot.
selinux_enforces() {
  has getenforce || return 1
  case $(getenforce) in
    Enforcing) ;;
    Permissive) grep -qsiE '^SELINUX="?enforcing' /etc/selinux/config ;;
    *) return 1 ;;
  esac
}

# systemd is asked first, since SELinux or a busy host may keep firewall-cmd from getting an answer.
firewalld_runs() {
  has firewall-cmd && { systemctl is-active --quiet firewalld || timeout 20 firewall-cmd --state &>/dev/null; }
}

# Now, or from the next boot.
ufw_is_on() {
  has ufw && grep -qsiE '^ENABLED="?yes' /etc/ufw/ufw.conf
}
