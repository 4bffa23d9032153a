#!/bin/sh
# One worker of `pleura run --executor slurm`. Every path arrives as an argument, never as code.
order=$1 program=$2 share=${SLURM_ARRAY_TASK_ID:-0}
shift 2
exec >"$order.$share.log" 2>&1
exec "$program" worker --order="$order" --share="$share" "$@"
