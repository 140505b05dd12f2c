#!/usr/bin/env bash
# Starts a base and three workers on this machine, and moves a running query between them.
set -euo pipefail
moteql=${MOTEQL:-bin/moteql}
dir=$(mktemp -d)
declare -A pids
trap 'kill "${pids[@]}" 2>/dev/null; wait; rm -rf "$dir"' EXIT

# start NAME WORD ARGS… returns once the process has logged the word.
start() {
  local name=$1 word=$2
  shift 2
  : >"$dir/$name.log"
  "$moteql" "$@" --db "$dir/$name" 2>>"$dir/$name.log" &
  pids[$name]=$!
  until grep -q "$word" "$dir/$name.log"; do
    kill -0 "${pids[$name]}" || { cat "$dir/$name.log" >&2; exit 1; }
    sleep 0.1
  done
}
worker() { start "$1" joined node --name "$1" --join "$nats"; }
ask() { "$moteql" --connect "$http" --format table -c "$1"; }
show() {
  printf '\n%s\n\n' "$1"
  sleep "$2"
  ask "SELECT step, operators, node, rows_per_s FROM system.steps"
}

start base listening serve --http 127.0.0.1:0 --cluster 127.0.0.1:0
http=$(grep -o 'http://[0-9.:]*' "$dir/base.log")
nats=$(grep -o 'nats://[0-9.:]*' "$dir/base.log")
worker gw
worker w1
worker w2

cat "$(dirname "$0")/smooth.sql"
ask "$(cat "$(dirname "$0")/smooth.sql")"
show "The motes are read on gw, and smoothed on w1:" 3

{ kill -KILL "${pids[w1]}" && wait "${pids[w1]}"; } 2>/dev/null || true
show "w1 has been killed. Its steps go on elsewhere, from their last checkpoint:" 8

worker w1
show "w1 is back, and gets them again:" 3

printf '\nEach second is there once, with ten readings of each of the 20 motes:\n\n'
ask "SELECT count(*) AS seconds, count(DISTINCT ts) AS different, epoch(max(ts)) - epoch(min(ts)) + 1 AS spanned, median(readings) AS readings FROM seconds"
