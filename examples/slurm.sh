#!/usr/bin/env bash
# An NVSHMEM program and a PyTorch job on a Slurm cluster, with a PE on each GPU. Read "Under Slurm"
# in docs/clusters.md first. Then, in a copy of this folder and with PyTorch's environment active:
#
#   weftcc ring.cu -o ring --for gpu
#   sbatch slurm.sh [PROGRAM [ARGUMENT]...]
#
# Set the next lines for your cluster, or give sbatch the same flags.
#SBATCH --job-name=weft
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --time=10
# Whole nodes: besides its own thread, a PE has a watchdog's and may have a proxy's.
#SBATCH --exclusive
#SBATCH --mem=0
# Not --gpus-per-task: a PE that cannot see its neighbours' GPUs cannot map their memory.
#SBATCH --gpus-per-node=8
set -uo pipefail
status=0

export WEFT_VERBOSE=1             # PE 0 logs the cliques, the NICs and every fallback.
export WEFT_WAIT=${WEFT_WAIT:-2min} # A hang must be reported before Slurm ends the job.

srun --mpi=pmix "${@:-./ring}" || status=1

# One torchrun a node starts that node's ranks, which share all its processors.
srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --cpu-bind=none \
  torchrun --nnodes="$SLURM_JOB_NUM_NODES" --nproc-per-node="$SLURM_NTASKS_PER_NODE" \
  --rdzv-backend=c10d --rdzv-id="$SLURM_JOB_ID" --rdzv-endpoint="$(hostname)" \
  train_transformer.py --parallel fsdp --batch "$((2 * SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE))" ||
  status=1

exit "$status"
