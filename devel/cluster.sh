#!/usr/bin/env bash
# A real single-node Kubernetes cluster without Docker. cluster.py is the way to start it.
#
#   cluster.sh node DIR PORT                            with a kubelet and running pods; needs root
#   cluster.sh control-plane DIR PORT ETCD_PORT PEER_PORT   without them, as any user
#
# It prints "ready" once DIR/kubeconfig works, and runs until its standard input ends, so that it
# also goes when its parent is killed. It then deletes DIR. Keep DIR short: it holds unix sockets.
#
# The node lives in its own network, mount and PID namespaces: it has no route out, changes no
# setting of the host, and ends with its first process. Pods run the image localhost/busybox:1.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

NODE_IP=192.0.2.1

wait_for() {
  for _ in $(seq 600); do "$@" >/dev/null 2>&1 && return; sleep 0.2; done
  echo "cluster: gave up waiting for: $*" >&2
  tail -n 5 "$dir"/log/* >&2
  return 1
}

issue_certificate() { # NAME SUBJECT [SAN]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 \
    -CA ca.crt -CAkey ca.key -keyout "$1.key" -out "$1.crt" -subj "$2" \
    -addext basicConstraints=CA:FALSE ${3:+-addext "subjectAltName=$3"} 2>/dev/null
}

write_kubeconfig() { # FILE PORT [USER]
  cat >"$1" <<YAML
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters:
- name: test
  cluster:
    server: https://127.0.0.1:$2
    certificate-authority-data: $(base64 -w0 ca.crt)
users:
- name: admin
  user:
    client-certificate-data: $(base64 -w0 "${3:-admin}.crt")
    client-key-data: $(base64 -w0 "${3:-admin}.key")
YAML
}

build_image() {
  mkdir -p image/root/{bin,tmp,etc,root} && chmod 1777 image/root/tmp
  cp /bin/busybox image/root/bin/
  for applet in $(/bin/busybox --list | grep -vx busybox); do ln -s busybox "image/root/bin/$applet"; done
  echo 'root:x:0:0:root:/root:/bin/sh' >image/root/etc/passwd
  tar -C image/root -cf image/layer.tar .
  cat >image/config.json <<JSON
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Env": ["PATH=/bin"], "Cmd": ["sh", "-c", "trap exit TERM; sleep 1000000 & wait"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <image/layer.tar | cut -d' ' -f1)"]}}
JSON
  echo '[{"Config": "config.json", "RepoTags": ["localhost/busybox:1"], "Layers": ["layer.tar"]}]' >image/manifest.json
  tar -C image -cf image.tar manifest.json config.json layer.tar
}

write_node_configuration() {
  mkdir cni
  # restrict_oom_score_adj and oomScoreAdj: root in a container may lack CAP_SYS_RESOURCE.
  cat >containerd.toml <<TOML
version = 2
root = "$dir/containerd"
state = "/run/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/busybox:1"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$dir/cni"}
TOML
  cat >cni/10-pods.conflist <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp",
  "ipam": {"type": "host-local", "subnet": "198.51.100.0/24", "dataDir": "/run/cni"}}]}
JSON
  cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: $dir/ca.crt}}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
maxPods: 240
failCgroupV1: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
resolvConf: ""
evictionHard: {memory.available: 50Mi}
imageGCHighThresholdPercent: 100
podLogsDir: $dir/pod-logs
volumePluginDir: $dir/volume-plugins
featureGates: {KubeletInUserNamespace: true}
YAML
}

# The kubelet insists on these machine-wide settings: show it private copies instead.
mask_sysctls() {
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    [[ -e /proc/sys/${setting%=*} ]] || continue
    copy=$(mktemp -p /run) && echo "${setting#*=}" >"$copy"
    mount --bind "$copy" "/proc/sys/${setting%=*}"
  done
}

run_control_plane() { # DATA_DIR ETCD_PORT PEER_PORT KUBECONFIG API_SERVER_FLAG...
  local etcd=http://127.0.0.1:$2 peer=http://127.0.0.1:$3
  etcd --data-dir "$1" --listen-client-urls "$etcd" --advertise-client-urls "$etcd" --listen-peer-urls "$peer" \
    --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" &>log/etcd &
  # The loop brings the API server back when a test kills it.
  while true; do
    kube-apiserver --etcd-servers "$etcd" "${@:5}" \
      --service-cluster-ip-range 203.0.113.0/24 --authorization-mode RBAC --allow-privileged \
      --audit-policy-file audit.yaml --audit-log-path audit.log \
      --client-ca-file ca.crt --tls-cert-file server.crt --tls-private-key-file server.key \
      --kubelet-client-certificate admin.crt --kubelet-client-key admin.key \
      --kubelet-preferred-address-types InternalIP --service-account-issuer https://kubernetes.default.svc \
      --service-account-key-file server.crt --service-account-signing-key-file server.key &
    echo $! >apiserver.pid
    wait $! || sleep 0.5
  done &>log/apiserver &

  wait_for kubectl --kubeconfig "$4" get --raw /readyz
  kube-controller-manager --kubeconfig "$4" --leader-elect=false --secure-port 0 \
    --kube-api-qps 200 --kube-api-burst 400 \
    --root-ca-file ca.crt --service-account-private-key-file server.key \
    --cluster-signing-cert-file ca.crt --cluster-signing-key-file ca.key \
    --flex-volume-plugin-dir volume-plugins &>log/controllers &
  kube-scheduler --kubeconfig "$4" --leader-elect=false --secure-port 0 &>log/scheduler &
}

run_node() {
  mount --make-rshared /
  for private in /run /var/log; do mount -t tmpfs tmpfs $private; done
  mask_sysctls
  mount --bind /dev/null /etc/resolv.conf
  ip link set lo up && ip address add $NODE_IP/32 dev lo

  containerd --config containerd.toml &>log/containerd &
  socat -b 131072 UNIX-LISTEN:api.sock,fork,backlog=128 TCP:127.0.0.1:6443,nodelay &>log/socat &
  run_control_plane /run/etcd 2379 2380 node.kubeconfig --advertise-address $NODE_IP
  wait_for ctr -n k8s.io images import image.tar
  kubelet --config kubelet.yaml --kubeconfig node.kubeconfig --root-dir "$dir/kubelet" \
    --cert-dir "$dir/kubelet/pki" --hostname-override node-1 --node-ip $NODE_IP &>log/kubelet &
  wait
}

start() { # COMMAND...: in a process group of its own, for stop to kill
  setsid "$@" </dev/null &>>log/started &
  groups+=("-$!")
  disown
}

stop() {
  kill -KILL -- "${groups[@]}" 2>/dev/null || true
  cd / && wait_for rm -rf "$dir"
}

prepare() { # PORT
  trap stop EXIT
  trap exit INT TERM HUP PIPE
  mkdir log
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 -keyout ca.key \
    -out ca.crt -subj /CN=test-ca -addext keyUsage=keyCertSign 2>/dev/null
  issue_certificate server /CN=kube-apiserver "IP:127.0.0.1,IP:$NODE_IP,DNS:localhost"
  issue_certificate admin /O=system:masters/CN=admin
  write_kubeconfig kubeconfig "$1"
  # Each request of this second administrator, or of the service account of that name, adds a line to audit.log.
  issue_certificate counted /O=system:masters/CN=counted
  write_kubeconfig counted.kubeconfig "$1" counted
  cat >audit.yaml <<YAML
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - level: Metadata
    users: [counted, "system:serviceaccount:default:counted"]
    omitStages: [ResponseStarted, ResponseComplete]
YAML
}

serve() {
  wait_for kubectl get serviceaccount default
  echo ready
  read -r || true
}

self=$(realpath "$0") mode=$1 dir=$2 groups=()
shift 2
cd "$dir"
export HOME=$dir KUBECONFIG=$dir/kubeconfig
case $mode in
  node)
    prepare "$1"
    write_kubeconfig node.kubeconfig 6443
    build_image
    write_node_configuration
    start unshare --net --mount --pid --fork --kill-child --mount-proc "$self" inside-node "$dir"
    start socat -b 131072 "TCP-LISTEN:$1,bind=127.0.0.1,reuseaddr,fork,nodelay,backlog=128" UNIX:api.sock
    wait_for kubectl wait --for condition=Ready node/node-1 --timeout 1s
    serve
    ;;
  control-plane)
    prepare "$1"
    start "$self" inside-control-plane "$dir" "$@"
    serve
    ;;
  inside-node) run_node ;;
  inside-control-plane)
    run_control_plane etcd "$2" "$3" kubeconfig --secure-port "$1" \
      --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none
    wait
    ;;
esac
