#!/usr/bin/env bash
# An NVSHMEM program and a PyTorch job on a Slurm cluster, with a PE on each GPU. In this folder:
#
#   weftcc ring.cu -o ring --for gpu
#   pip install ../compat/torch
#   sbatch slurm.sh [PROGRAM]
#
# Set the next lines for your cluster, or give sbatch the same flags.
#SBATCH --job-name=weft
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --time=10
# Not --gpus-per-task: a PE that cannot see its neighbours' GPUs cannot map their memory.
#SBATCH --gpus-per-node=8
set -euo pipefail

export WEFT_VERBOSE=1 # PE 0 logs the cliques, the NICs and every fallback.

srun --mpi=pmix "${1:-./ring}"

# One torchrun a node starts that node's ranks.
srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 \
  torchrun --nnodes="$SLURM_JOB_NUM_NODES" --nproc-per-node="$SLURM_NTASKS_PER_NODE" \
  --rdzv-backend=c10d --rdzv-id="$SLURM_JOB_ID" --rdzv-endpoint="$(hostname)" \
  train_transformer.py --parallel fsdp --batch "$((2 * SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE))"
