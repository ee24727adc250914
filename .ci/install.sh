# Sourced by the scripts that start a server.

PATH=$PATH:/usr/sbin

# Installs Debian packages.
apt_install() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$@"
}
