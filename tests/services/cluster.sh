#!/usr/bin/env bash
# A real, throw-away, one-node Kubernetes cluster for tests: no Docker, no image
# registry, no network. Needs root, Debian (apt-get) and micromamba.
#
#   cluster.sh install            unpack the programs into $K8S_TOOLS
#   cluster.sh up DIR             control plane + node; prints the kubeconfig path
#   cluster.sh up DIR --no-node   control plane only (pods stay Pending)
#   cluster.sh stop-api DIR       kill the API server
#   cluster.sh start-api DIR      start it again
#   cluster.sh down DIR           stop it and delete its state (DIR/logs is kept)
#
# Each cluster lives in its own network, mount, PID, IPC, UTS and cgroup
# namespaces, so any number can coexist and ending its first process removes
# every process, mount and interface. The network namespace has no link to the
# outside: the API is relayed to a free port on the caller's 127.0.0.1 through
# a Unix socket. Always run `down`: it also removes the cluster's cgroups.
#
# Images on the node: 127.0.0.1:5999/app:{1.0,1.1,2.0}, all of them busybox.
# Pulling any other name from that address gives a real "not found".
# There is no kube-proxy and no DNS: pod addresses and the API's Service address
# work, other Service addresses do not. The node needs a cgroup v1 host.
# DIR/logs/audit.log records every request not made by Kubernetes itself.
set -euo pipefail

K8S_VERSION=1.34
K8S_TOOLS=${K8S_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/k8s-test-cluster}
SELF=$(realpath "${BASH_SOURCE[0]}")
PATH=$K8S_TOOLS/bin:$K8S_TOOLS/deb/usr/bin:$K8S_TOOLS/deb/usr/sbin:$PATH:/usr/sbin:/sbin
REGISTRY=127.0.0.1:5999
NODE=node-1
# These addresses exist only inside the cluster's network namespace.
NODE_IP=10.244.0.1
POD_CIDR=10.244.0.0/24
SERVICE_CIDR=10.96.0.0/24
SERVICE_API_IP=10.96.0.1
SERVICE_DNS_IP=10.96.0.10

die() { echo "cluster.sh: $*" >&2; exit 1; }

# retry SECONDS COMMAND...: poll until the command succeeds, every $pause seconds.
retry() {
  local deadline=$((SECONDS + $1)); shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || return 1
    sleep "${pause:-0.2}"
  done
}

# ---------------------------------------------------------------- install

# Writes images.tar, in the format of `docker save`, from the static busybox.
build_images() {
  local work=$1 applet layer
  mkdir -p "$work"/root/{bin,etc,tmp}
  chmod 1777 "$work/root/tmp"
  cp "$(find "$K8S_TOOLS/deb" -type f -path '*bin/busybox')" "$work/root/bin/busybox"
  for applet in $("$work/root/bin/busybox" --list); do
    [[ $applet == busybox ]] || ln -s busybox "$work/root/bin/$applet"
  done
  echo 'root:x:0:0::/:/bin/sh' >"$work/root/etc/passwd"
  tar -C "$work/root" -cf "$work/layer.tar" .
  layer=$(sha256sum "$work/layer.tar" | cut -d' ' -f1)
  cat >"$work/config.json" <<JSON
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Env": ["PATH=/bin"], "Cmd": ["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$layer"]}}
JSON
  cat >"$work/manifest.json" <<JSON
[{"Config": "config.json", "Layers": ["layer.tar"],
  "RepoTags": ["$REGISTRY/pause:1", "$REGISTRY/app:1.0", "$REGISTRY/app:1.1", "$REGISTRY/app:2.0"]}]
JSON
  tar -C "$work" -cf "$K8S_TOOLS/images.tar" manifest.json config.json layer.tar
  cp "$work/root/bin/busybox" "$K8S_TOOLS/bin/busybox"
}

# Debian's packages are unpacked, not installed, so that no service is started.
install_tools() (
  mkdir -p "$(dirname "$K8S_TOOLS")"
  exec 9>"$K8S_TOOLS.lock"; flock 9
  [[ -e $K8S_TOOLS/.complete ]] && exit 0
  micromamba create -q -y -p "$K8S_TOOLS" -c conda-forge \
    "kubernetes-"{server,node,client}"=$K8S_VERSION" etcd socat
  work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
  chmod 777 "$work"; cd "$work"
  apt-get update -qq
  apt-get download -qq containerd runc containernetworking-plugins busybox-static
  for deb in *.deb; do dpkg -x "$deb" "$K8S_TOOLS/deb"; done
  build_images "$work"
  touch "$K8S_TOOLS/.complete"
) >&2

# ---------------------------------------------------------------- configuration

# issue NAME SUBJECT [ALT_NAMES]: a key and a certificate signed by the cluster's CA.
issue() {
  openssl req -x509 -CA pki/ca.crt -CAkey pki/ca.key -days 30 -nodes \
    -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout "pki/$1.key" -out "pki/$1.crt" \
    -subj "$2" -addext basicConstraints=critical,CA:FALSE \
    -addext extendedKeyUsage=serverAuth,clientAuth ${3:+-addext "subjectAltName=$3"} 2>/dev/null
}

# kubeconfig NAME PORT: prints a self-contained kubeconfig for a certificate.
kubeconfig() {
  cat <<YAML
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: $1}}]
clusters:
- name: test
  cluster:
    server: https://127.0.0.1:$2
    certificate-authority-data: $(base64 -w0 pki/ca.crt)
users:
- name: $1
  user:
    client-certificate-data: $(base64 -w0 "pki/$1.crt")
    client-key-data: $(base64 -w0 "pki/$1.key")
YAML
}

write_config() {
  local who
  mkdir -p pki/ conf/cni logs var-lib var-log
  openssl req -x509 -days 30 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
    -keyout pki/ca.key -out pki/ca.crt -subj /CN=test-cluster-ca 2>/dev/null
  openssl genrsa -out pki/service-accounts.key 2048 2>/dev/null
  issue apiserver /CN=kube-apiserver "IP:127.0.0.1,IP:$NODE_IP,IP:$SERVICE_API_IP,DNS:localhost,DNS:kubernetes.default.svc"
  issue admin /O=system:masters/CN=admin
  issue setup /O=system:masters/CN=system:setup
  issue controller-manager /CN=system:kube-controller-manager
  issue scheduler /CN=system:kube-scheduler
  issue kubelet "/O=system:nodes/CN=system:node:$NODE" "IP:$NODE_IP"
  for who in setup controller-manager scheduler kubelet; do
    kubeconfig $who 6443 >"conf/$who.kubeconfig"
  done

  cat >conf/audit.yaml <<YAML
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, users: [system:apiserver, system:setup, system:kube-controller-manager, system:kube-scheduler]}
- {level: None, userGroups: [system:nodes, "system:serviceaccounts:kube-system"]}
- {level: Metadata}
YAML

  # restrict_oom_score_adj: never ask for a lower OOM score than we have, which
  # would need CAP_SYS_RESOURCE.
  cat >conf/containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$REGISTRY/pause:1"
  restrict_oom_score_adj = true
  disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "$K8S_TOOLS/deb/usr/lib/cni"
  conf_dir = "$PWD/conf/cni"
TOML

  cat >conf/cni/10-pods.conflist <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isGateway": true,
   "ipam": {"type": "host-local", "subnet": "$POD_CIDR", "routes": [{"dst": "$SERVICE_API_IP/32"}]}}]}
JSON

  # Eviction and image clean-up are off: the disk and memory that the kubelet
  # sees are shared with everything else on the host.
  cat >conf/kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
address: $NODE_IP
tlsCertFile: $PWD/pki/kubelet.crt
tlsPrivateKeyFile: $PWD/pki/kubelet.key
authentication: {x509: {clientCAFile: $PWD/pki/ca.crt}}
cgroupDriver: cgroupfs
failSwapOn: false
oomScoreAdj: 0
protectKernelDefaults: true
makeIPTablesUtilChains: false
resolvConf: ""
# Nothing answers here, but without it every pod gets a MissingClusterDNS warning.
clusterDNS: [$SERVICE_DNS_IP]
clusterDomain: cluster.local
volumePluginDir: /var/lib/kubelet/volume-plugins
evictionHard: {memory.available: "0%", nodefs.available: "0%", imagefs.available: "0%"}
imageGCHighThresholdPercent: 100
YAML
}

# ---------------------------------------------------------------- cgroups

# Lists each hierarchy with the cluster's place in it: below the caller's own
# cgroup, so that whatever limits the caller also limits the cluster.
plan_cgroups() {
  local root procs name
  name=k8s-test-$(printf %s "$PWD" | sha256sum | cut -c1-12)
  for root in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do
    procs=$(grep -rlx -m1 --include=cgroup.procs $$ "$root" 2>/dev/null || true)
    [[ -n $procs ]] || die "cannot find this process's cgroup under $root"
    echo "$root $(dirname "$procs")/$name"
  done
}

join_cgroups() {
  local root own file
  while read -r root own; do
    mkdir -p "$own"
    if [[ -e $own/cpuset.mems && ! -e $own/cgroup.controllers ]]; then
      for file in cpuset.cpus cpuset.mems; do cat "$own/../$file" >"$own/$file"; done
    fi
    # The whole cluster would otherwise get no more of a busy machine than one process does.
    [[ ! -e $own/cpu.shares ]] || echo 4096 >"$own/cpu.shares"
    echo $$ >"$own/cgroup.procs"
  done <cgroups
}

# Makes the cluster's subtree the only one visible, so the kubelet cannot reach any other.
hide_other_cgroups() {
  local root own
  while read -r root own; do mount --bind "$own" "$root"; done <cgroups
}

remove_cgroups() {
  local root own
  [[ -e cgroups ]] || return 0
  while read -r root own; do
    [[ ! -d $own ]] || find "$own" -depth -type d -delete || return 1
  done <cgroups
}

# ---------------------------------------------------------------- inside the namespaces

start() { local name=$1; shift; "$@" >"logs/$name.log" 2>&1 & }
kube() { kubectl --kubeconfig conf/setup.kubeconfig --cache-dir /run/kubectl --request-timeout 5s "$@"; }

start_api() {
  start apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 \
    --advertise-address $NODE_IP --service-cluster-ip-range $SERVICE_CIDR \
    --authorization-mode Node,RBAC --client-ca-file pki/ca.crt \
    --tls-cert-file pki/apiserver.crt --tls-private-key-file pki/apiserver.key \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file pki/service-accounts.key \
    --service-account-signing-key-file pki/service-accounts.key \
    --kubelet-client-certificate pki/setup.crt --kubelet-client-key pki/setup.key \
    --kubelet-preferred-address-types InternalIP --enable-priority-and-fairness=false \
    --audit-policy-file conf/audit.yaml --audit-log-path logs/audit.log
  api_pid=$!
}

restart_api_on_request() {
  while sleep 0.5; do
    [[ -e stop-api ]] || continue
    kill -KILL "$api_pid"
    rm stop-api
    retry 600 test -e start-api
    start_api
    pause=1 retry 120 kube get --raw /readyz
    rm start-api
  done
}

start_control_plane() {
  start etcd etcd --data-dir /run/etcd --unsafe-no-fsync \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  start_api
  start relay-inner socat UNIX-LISTEN:api.sock,fork,backlog=128 TCP4:127.0.0.1:6443,nodelay
  pause=1 retry 120 kube get --raw /readyz || die "the API server did not become ready"
  start controller-manager kube-controller-manager --kubeconfig conf/controller-manager.kubeconfig \
    --leader-elect=false --secure-port 0 --use-service-account-credentials \
    --service-account-private-key-file pki/service-accounts.key --root-ca-file pki/ca.crt \
    --flex-volume-plugin-dir /run/flex-volumes --kube-api-qps 200 --kube-api-burst 300
  start scheduler kube-scheduler --kubeconfig conf/scheduler.kubeconfig --leader-elect=false --secure-port 0
}

start_node() {
  local setting
  # A kubelet wants these host-wide settings and would write them. Show it
  # private copies instead; protectKernelDefaults makes it stop on any other.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    echo "${setting#*=}" >"/run/sysctl-${setting//\//-}"
    mount --bind "/run/sysctl-${setting//\//-}" "/proc/sys/${setting%=*}"
  done
  # Stands in for kube-proxy on one address, so in-cluster client configuration works.
  ip addr add $SERVICE_API_IP/32 dev lo
  start api-service socat TCP4-LISTEN:443,bind=$SERVICE_API_IP,fork,nodelay,backlog=128 TCP4:127.0.0.1:6443,nodelay
  # An empty web server as the registry: every pull is answered with 404.
  mkdir /run/empty
  start registry busybox httpd -f -p $REGISTRY -h /run/empty
  start containerd containerd --config conf/containerd.toml
  retry 60 ctr --connect-timeout 1s version || die "containerd did not start"
  ctr --namespace k8s.io images import "$K8S_TOOLS/images.tar"
  start kubelet kubelet --config conf/kubelet.yaml --kubeconfig conf/kubelet.kubeconfig --node-ip $NODE_IP
  pause=1 retry 120 node_schedulable || die "the node did not become ready"
}

node_schedulable() {
  [[ $(kube get node $NODE -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}') == True ]]
}

# Process 1 of the cluster.
inside() {
  hostname $NODE
  ip link set lo up
  # Otherwise its address changes as pods come and go, which cuts the others off for a while.
  ip link add cni0 address 02:00:00:00:00:01 type bridge
  ip addr add "$NODE_IP/${POD_CIDR#*/}" dev cni0
  ip link set cni0 up
  # Several paths under these three are compiled into the kubelet and containerd.
  mount -t tmpfs tmpfs /run
  mount --bind var-lib /var/lib
  mount --bind var-log /var/log
  [[ ! -e /etc/resolv.conf ]] || mount --bind /dev/null /etc/resolv.conf
  [[ $1 == no-node ]] || hide_other_cgroups
  mount --make-rshared /
  start_control_plane
  [[ $1 == no-node ]] || start_node
  retry 120 kube get serviceaccount default || die "the controllers did not start"
  touch ready
  restart_api_on_request
}

# This process stays in the caller's cgroups, and ending it ends the whole cluster.
launch() {
  remember cluster
  exec unshare --net --mount --pid --ipc --uts --fork --kill-child --mount-proc \
    bash "$SELF" _enter "$1"
}

enter() {
  [[ $1 == no-node ]] || join_cgroups
  exec unshare --cgroup bash "$SELF" _inside "$1"
}

relay() {
  remember relay
  exec socat TCP4-LISTEN:0,bind=127.0.0.1,fork,nodelay,backlog=128 UNIX-CONNECT:api.sock
}

# ---------------------------------------------------------------- up and down

# A process is recorded with its start time, so a reused id is never signalled.
identity() { awk '$3 != "Z" {print $1, $22}' "/proc/$1/stat" 2>/dev/null; }
remember() { identity $$ >"$1.pid"; }
pid_of() { cut -d' ' -f1 "$1.pid"; }
alive() { [[ -s $1.pid && $(identity "$(pid_of "$1")") == "$(<"$1.pid")" ]]; }
gone() { ! alive "$1"; }
settled() { [[ -e ready ]] || { [[ -s cluster.pid ]] && gone cluster; }; }
relay_port() { ss -Hltnp | awk -v p="pid=$(pid_of relay)," 'index($0, p) {sub(/.*:/, "", $4); print $4; ok=1} END {exit !ok}'; }

# detach NAME ARGS...: runs a step of this script in the background, with a clean environment.
# GOGC spends memory to save time.
detach() {
  env -i PATH="$PATH" HOME="$PWD" K8S_TOOLS="$K8S_TOOLS" GOGC=300 \
    setsid -f bash "$SELF" "_$1" "${@:2}" </dev/null >"logs/$1.log" 2>&1 8>&-
}

stop() {
  local init
  if alive relay; then kill -- "-$(pid_of relay)"; fi
  if alive cluster; then
    # The kernel ends the whole PID namespace with its first process.
    init=$(ps -o pid= --ppid "$(pid_of cluster)") || init=$(pid_of cluster)
    kill -KILL $init
    retry 60 gone cluster || die "the cluster's processes did not end"
  fi
  retry 30 remove_cgroups || die "could not remove the cgroups listed in $PWD/cgroups"
  rm -rf --one-file-system pki conf var-lib var-log api.sock ready mode cgroups kubeconfig cluster.pid relay.pid
}

up() {
  local mode=$2
  [[ $EUID == 0 ]] || die "needs root"
  [[ $mode == no-node || ! -e /sys/fs/cgroup/cgroup.controllers ]] ||
    die "the node needs a cgroup v1 host: use --no-node, or kind"
  install_tools
  mkdir -p "$1"; cd -P "$1"
  [[ -e .cluster || -z $(ls -A) ]] || die "$PWD is not empty and is not a cluster's directory"
  case "$PWD/ $K8S_TOOLS/ $SELF" in
    /run/* | /var/lib/* | /var/log/* | *" /run/"* | *" /var/lib/"* | *" /var/log/"*)
      die "/run, /var/lib and /var/log are hidden from the cluster: use another place" ;;
  esac
  exec 8>.cluster; flock 8
  if alive cluster && alive relay && [[ -e kubeconfig ]]; then
    [[ $(<mode) == "$mode" ]] || die "already running as '$(<mode)': run down first"
  else
    stop
    rm -rf logs
    (umask 077; write_config)
    echo "$mode" >mode
    [[ $mode == no-node ]] || plan_cgroups >cgroups
    detach launch "$mode"
    detach relay
    if ! { retry 300 settled && [[ -e ready ]] && retry 10 relay_port; }; then
      tail -n 3 logs/*.log | cut -c1-300 >&2
      stop
      die "start-up failed: see $PWD/logs"
    fi
    (umask 077; kubeconfig admin "$(relay_port)" >kubeconfig)
  fi
  echo "$PWD/kubeconfig"
}

down() {
  [[ -e $1/.cluster ]] || return 0
  cd -P "$1"
  exec 8>.cluster; flock 8
  stop
}

case "${1:-} $# ${3:-}" in
  "install 1 ") install_tools; echo "$K8S_TOOLS/bin" ;;
  "up 2 ") up "$2" node ;;
  "up 3 --no-node") up "$2" no-node ;;
  "stop-api 2 " | "start-api 2 ") touch "$2/$1"; retry 150 test ! -e "$2/$1" ;;
  "down 2 ") down "$2" ;;
  "_launch 2 ") launch "$2" ;;
  "_enter 2 ") enter "$2" ;;
  "_inside 2 ") inside "$2" ;;
  "_relay 1 ") relay ;;
  *) die "usage: install | up DIR [--no-node] | stop-api DIR | start-api DIR | down DIR" ;;
esac
