#!/bin/bash
# Prepares records as a job array. The arguments are those of `layoutlm-jax prepare`:
#   sbatch launch/jobs/prepare.sbatch --config=docile
# $LAYOUTLM_JAX_CACHE must be on a disk that all nodes share.
#SBATCH --job-name=layoutlm-prepare
#SBATCH --array=0-93
#SBATCH --cpus-per-task=1
#SBATCH --time=04:00:00
#SBATCH --requeue

shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))
exec layoutlm-jax prepare --shard="$shard/$SLURM_ARRAY_TASK_COUNT" "$@"
