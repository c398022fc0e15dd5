"""Trains a small transformer, alone or over the `weft` backend, and prints its loss.

    python examples/train_transformer.py
    torchrun --nproc-per-node 4 examples/train_transformer.py --parallel ddp

Every form sees the same batches, cut among the ranks, so all follow one curve.
"""

import argparse
import functools
import os

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.fsdp.wrap import transformer_auto_wrap_policy

VOCABULARY = 67
CONTEXT = 16
WIDTH = 64
HEADS = 4
LAYERS = 2
BATCH = 24
FORMS = ("none", "ddp", "fsdp", "fully_shard", "hybrid")


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.to_heads = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.from_heads = nn.Linear(WIDTH, WIDTH)
        self.perceptron = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.to_heads(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        seen = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.from_heads(seen.transpose(1, 2).flatten(2))
        return x + self.perceptron(x)


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.randn(CONTEXT, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)))
        self.norm = nn.LayerNorm(WIDTH)
        self.logits = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens: Tensor) -> Tensor:
        """The loss of predicting each token from those before it."""
        logits = self.logits(self.norm(self.blocks(self.words(tokens[:, :-1]) + self.positions)))
        return nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())


def batch(step: int, rows: int) -> Tensor:
    """Random walks, on which each token has three likely successors."""
    dice = torch.Generator().manual_seed(step)
    tokens = torch.randint(3, (rows, CONTEXT + 1), generator=dice)
    tokens[:, 0] = torch.randint(VOCABULARY, (rows,), generator=dice)
    for place in range(CONTEXT):
        tokens[:, place + 1] = (5 * tokens[:, place] + tokens[:, place + 1]) % VOCABULARY
    return tokens


def spread(model: Transformer, form: str, device: torch.device) -> nn.Module:
    if form == "ddp":
        return nn.parallel.DistributedDataParallel(model, bucket_cap_mb=0.1)
    if form == "fsdp":
        policy = functools.partial(transformer_auto_wrap_policy, transformer_layer_cls={Block})
        return FullyShardedDataParallel(model, auto_wrap_policy=policy, device_id=device)
    size = dist.get_world_size()
    if form == "hybrid":  # Two replicas, each sharded over half of the ranks.
        mesh = init_device_mesh(device.type, (2, size // 2), mesh_dim_names=("replica", "shard"))
    else:
        mesh = init_device_mesh(device.type, (size,))
    for module in (*model.blocks, model):
        fully_shard(module, mesh=mesh)
    return model


def train(form: str, steps: int, device: torch.device, rows: int = BATCH) -> list[float]:
    """Returns the loss over each whole batch."""
    rank, size = (0, 1) if form == "none" else (dist.get_rank(), dist.get_world_size())
    if rows % size != 0:
        raise SystemExit(f"--batch is {rows}, but must be a multiple of the {size} ranks")
    torch.manual_seed(0)
    model = Transformer().to(device)
    if form != "none":
        model = spread(model, form, device)
    # Unlike Adam, this one strays from the curve if the gradients are merely scaled wrongly.
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    losses = []
    for step in range(steps):
        loss = model(batch(step, rows).chunk(size)[rank].to(device))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
    curve = torch.stack(losses)
    if form != "none":
        dist.all_reduce(curve, dist.ReduceOp.AVG)
    return list(curve.tolist())


def take_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
    return torch.device("cuda", torch.cuda.current_device())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parallel", choices=FORMS, default="none")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--batch", type=int, default=BATCH, help="sequences, over all ranks")
    arguments = parser.parse_args()
    if min(arguments.steps, arguments.batch) < 1:
        parser.error("--steps and --batch must be at least 1")
    device = take_device()
    if arguments.parallel != "none":
        dist.init_process_group("weft")
    losses = train(arguments.parallel, arguments.steps, device, arguments.batch)
    if not dist.is_initialized() or dist.get_rank() == 0:
        for step, loss in enumerate(losses):
            print(f"step {step} loss {loss:.7f}")
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
