#!/bin/sh
# Stands in for sbatch, squeue, scancel and scontrol, by the name of the link that calls it.
# Files in $FAKE_SLURM steer it. Each line of a file of faults or fates is used once:
#   sbatch.faults, squeue.faults   a message to fail with; after `late `, sbatch still takes the jobs
#   fates                          STATE|REASON for a job, in place of running it
#   ends                           the state of job ID.TASK after it ran, on a line `ID.TASK STATE`
#   gate                           while it exists, jobs wait
#   config                         what scontrol shows
here=$FAKE_SLURM

next() {
    [ -s "$here/$1" ] || return 0
    head -n 1 "$here/$1"
    tail -n +2 "$here/$1" >"$here/$1.rest" && mv "$here/$1.rest" "$here/$1"
}

set_state() {
    echo "${1%.*}|${1#*.}|$2" >"$here/new.$1" && mv "$here/new.$1" "$here/queue/$1"
}

fail_with() {
    [ -z "$1" ] || { echo "error: $1" >&2; exit 1; }
}

submit() {
    fault=$(next sbatch.faults) last=0 options=
    case $fault in late*) ;; *) fail_with "$fault" ;; esac
    while [ "${1#--}" != "$1" ]; do
        case $1 in --array=*) last=${1##*-} ;; esac
        options="$options $1"
        shift
    done
    echo "$options" >>"$here/submitted"
    id=$(($(wc -l <"$here/submitted")))
    for task in $(seq 0 "$last"); do
        fate=$(next fates)
        set_state "$id.$task" "${fate:-PENDING|Priority}"
        ([ -n "$fate" ] || run "$id.$task" "$@") >/dev/null 2>&1 &
    done
    fail_with "$fault"
    echo "$id"
}

run() {
    job=$1
    shift
    while [ -e "$here/gate" ]; do sleep 0.02; done
    grep -q PENDING "$here/queue/$job" || return
    SLURM_ARRAY_JOB_ID=${job%.*} SLURM_ARRAY_TASK_ID=${job#*.} sh "$@" && end=COMPLETED || end=FAILED
    told=$(sed -n "s/^$job //p" "$here/ends")
    set_state "$job" "${told:-$end}|None"
}

case ${0##*/} in
sbatch) submit "$@" ;;
squeue)
    fail_with "$(next squeue.faults)"
    cat "$here"/queue/* 2>/dev/null
    touch "$here/asked"
    ;;
scancel)
    for job in "$here"/queue/*; do set_state "${job##*/}" 'CANCELLED|None'; done
    ;;
scontrol) cat "$here/config" ;;
esac
