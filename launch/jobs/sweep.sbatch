#!/bin/bash
# One run of a sweep. `layoutlm-jax sweep --slurm` submits it as a job array, with its own command
# as the arguments. The options given to --slurm override these.
#SBATCH --job-name=layoutlm-sweep
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append

# With exec, Slurm's SIGTERM reaches the run, which saves a checkpoint to continue from.
exec "$@" --index="$SLURM_ARRAY_TASK_ID"
