#!/bin/bash
# Trains on every worker of a TPU VM slice that has layoutlm-jax and jax[tpu] installed:
#   launch/jobs/tpu.sh NAME ZONE --config=docile --workdir=gs://BUCKET/runs/docile
# After a preemption, run it again.
set -euo pipefail
if [ $# -lt 3 ]; then
    echo "usage: $0 NAME ZONE TRAIN_ARGUMENTS..." >&2
    exit 2
fi
name=$1 zone=$2
shift 2

# Quoted, so that the arguments reach the workers as text and not as shell code.
command=$(printf '%q ' python3 -m layoutlm_jax.launch.train --config.runtime.cluster=tpu "$@")
exec gcloud compute tpus tpu-vm ssh "$name" --zone="$zone" --worker=all --command="$command"
