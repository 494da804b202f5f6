#!/bin/bash
# Trains on Slurm with one process a GPU. The arguments are those of `layoutlm-jax train`:
#   sbatch --nodes=2 launch/jobs/train.sbatch --config=docile --workdir=/shared/runs/docile
#SBATCH --job-name=layoutlm
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=4
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Two minutes before the limit, the run is told to save and stop.
#SBATCH --signal=TERM@120

# Since Slurm 22.05, srun no longer inherits the job's CPUs per task.
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    layoutlm-jax train --config.runtime.cluster=slurm "$@"
status=$?
# 143 means stopped with a checkpoint, which the same command continues from.
if [ "$status" -eq 143 ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
