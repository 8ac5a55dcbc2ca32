#!/usr/bin/env bash
# A throw-away PostgreSQL on loopback that insists on TLS.
#
#   postgres.sh up DIR     prints its URL; after `stop`, starts it again as it was
#   postgres.sh pool DIR   puts PgBouncer before it, with one session for all, and prints its URL
#   postgres.sh stop DIR   ends it at once, as a crash would
#   postgres.sh down DIR   also deletes it
set -euo pipefail
cd "$2"
run() { if [ "$EUID" = 0 ]; then setpriv --reuid nobody --regid nogroup --clear-groups "$@"; else "$@"; fi; }
free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
url() { echo "postgres://argus@127.0.0.1:$1/postgres?sslmode=require&sslrootcert=$PWD/ca.crt"; }

if [ "$1" = pool ]; then
  port=$(free_port)
  cat >pgbouncer.ini <<END
[databases]
postgres = host=127.0.0.1 port=$(<port) user=argus
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
client_tls_sslmode = require
client_tls_cert_file = data/server.crt
client_tls_key_file = data/server.key
server_tls_sslmode = require
logfile = pgbouncer.log
pidfile = pgbouncer.pid
END
  run pgbouncer -q -d pgbouncer.ini >&2
  for _ in {1..100}; do pg_isready -q -h 127.0.0.1 -p "$port" && break || sleep 0.1; done
  url "$port"
  exit
fi
if [ "$1" != up ]; then
  [ ! -e pgbouncer.pid ] || kill -QUIT "$(<pgbouncer.pid)" || true
  [ ! -e data/postmaster.pid ] || run pg_ctl -s -D data -m immediate stop
  [ "$1" = stop ] || rm -rf "$PWD"
  exit
fi
if [ ! -d data ]; then
  [ "$EUID" != 0 ] || chown nobody .
  run initdb -D data -U argus --no-sync --auth trust --locale C -E UTF8 >/dev/null
  key=(-x509 -nodes -days 30 -newkey ec -pkeyopt ec_paramgen_curve:P-256)
  run openssl req "${key[@]}" -keyout ca.key -out ca.crt -subj /CN=test-ca 2>/dev/null
  run openssl req "${key[@]}" -CA ca.crt -CAkey ca.key -keyout data/server.key -out data/server.crt \
    -subj /CN=postgres -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null
  echo "hostssl all all 127.0.0.1/32 trust" >data/pg_hba.conf
  free_port >port
fi
run pg_ctl -s -w -D data -l log -o "-p $(<port) -h 127.0.0.1 -c ssl=on -c unix_socket_directories=" start >&2
url "$(<port)"
