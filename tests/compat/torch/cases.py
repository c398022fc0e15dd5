"""torch.distributed's calls on 4 ranks, against answers that each rank works out alone."""

import copy
import functools
import time
import traceback
from datetime import timedelta

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from ranks import DEVICE, RANK, SIZE, fail, run_all, start
from torch.distributed import ReduceOp
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import fp16_compress_hook
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Replicate, Shard, distribute_tensor

CASES = {}
EVERY = range(SIZE)


def case(function):
    CASES[function.__name__] = function


def only_on(device):
    return case if DEVICE.type == device else lambda function: None


def data(rank, *shape, dtype=torch.float32, device=DEVICE):
    """Small whole numbers, so that every result is exact."""
    dice = torch.Generator().manual_seed(rank)
    return torch.randint(4, shape, generator=dice).to(dtype).to(device)


def total(*shape, ranks=EVERY, **how):
    return sum(data(rank, *shape, **how) for rank in ranks)


def expect(found, wanted, what=""):
    if isinstance(found, torch.Tensor):
        is_same = found.dtype == wanted.dtype and torch.equal(found.cpu(), wanted.cpu())
    else:
        is_same = found == wanted
    if not is_same:
        fail(f"{what} {found} is not {wanted}\n{''.join(traceback.format_stack(limit=2))}")


def refused(kind, text, call):
    try:
        call()
        fail(f"no error with '{text}'")
    except kind as error:
        expect(text in str(error), True, error)


@case
def reductions():
    arithmetic = {
        ReduceOp.SUM: torch.add,
        ReduceOp.PRODUCT: torch.mul,
        ReduceOp.MIN: torch.minimum,
        ReduceOp.MAX: torch.maximum,
    }
    bitwise = {
        ReduceOp.BAND: torch.bitwise_and,
        ReduceOp.BOR: torch.bitwise_or,
        ReduceOp.BXOR: torch.bitwise_xor,
    }
    floats = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
    for dtype in (*floats, torch.bool, torch.int8, torch.uint8, torch.int32, torch.int64):
        inputs = [data(rank, 101, dtype=dtype, device="cpu") for rank in EVERY]
        for op, combine in (arithmetic if dtype in floats else arithmetic | bitwise).items():
            tensor = inputs[RANK].to(DEVICE, copy=True)
            dist.all_reduce(tensor, op)
            expect(tensor, functools.reduce(combine, inputs), f"{op} of {dtype}:")
    tensor = torch.complex(data(RANK, 5), data(RANK + 1, 5))
    dist.all_reduce(tensor, ReduceOp.AVG)
    expect(tensor, torch.complex(total(5), total(5, ranks=range(1, SIZE + 1))) / SIZE)


@case
def sizes_from_nothing_to_megabytes():
    for count in (0, 1, SIZE - 1, 1_000_003):
        tensor = data(RANK, count + 1)[1:]
        dist.all_reduce(tensor)
        expect(tensor, total(count + 1)[1:])
    scalar = torch.tensor(RANK, device=DEVICE)
    dist.all_reduce(scalar)
    expect(scalar.item(), sum(EVERY))


@case
def whole_tensors():
    whole = torch.empty(SIZE * 3, 5, dtype=torch.bool, device=DEVICE)
    dist.all_gather_into_tensor(whole, data(RANK, 3, 5, dtype=torch.bool))
    expect(whole, torch.cat([data(rank, 3, 5, dtype=torch.bool) for rank in EVERY]))
    part = torch.empty(7, device=DEVICE)
    dist.reduce_scatter_tensor(part, data(RANK, SIZE, 7).flatten())
    expect(part, total(SIZE, 7)[RANK])
    received = torch.empty(SIZE, 7, device=DEVICE)
    dist.all_to_all_single(received, data(RANK, SIZE, 7))
    expect(received, torch.stack([data(rank, SIZE, 7)[RANK] for rank in EVERY]))
    tensor = data(RANK, 9)
    dist.broadcast(tensor, 2)
    expect(tensor, data(2, 9))


@case
def buffers_that_overlap():
    for places in (EVERY, [0] * SIZE):
        place = places[RANK]
        whole = data(RANK, SIZE, 7)
        dist.all_gather_into_tensor(whole.flatten(), whole[place])
        expect(whole, torch.stack([data(rank, SIZE, 7)[places[rank]] for rank in EVERY]))
        whole = data(RANK, SIZE, 7)
        dist.reduce_scatter_tensor(whole[place], whole.flatten())
        expect(whole[place], total(SIZE, 7)[RANK])


@case
def lists():
    for counts in ([3] * SIZE, list(EVERY)):
        parts = [torch.empty(count, device=DEVICE) for count in counts]
        dist.all_gather(parts, data(RANK, counts[RANK]))
        expect(torch.cat(parts), torch.cat([data(rank, counts[rank]) for rank in EVERY]))
        dist.reduce_scatter(parts[RANK], list(data(RANK, sum(counts)).split(counts)))
        expect(parts[RANK], total(sum(counts)).split(counts)[RANK])
    received = torch.empty(SIZE, 3, device=DEVICE)
    dist.all_to_all(list(received), list(data(RANK, SIZE, 3)))
    expect(received, torch.stack([data(rank, SIZE, 3)[RANK] for rank in EVERY]))


@case
def calls_with_a_root():
    tensor = data(RANK, 6)
    dist.reduce(tensor, 1)
    expect(tensor, total(6) if RANK == 1 else data(RANK, 6))
    parts = torch.zeros(SIZE, 6, device=DEVICE)
    dist.gather(data(RANK, 6), list(parts) if RANK == 2 else None, 2)
    expect(parts, torch.stack([data(rank, 6) for rank in EVERY]) * (RANK == 2))
    dist.scatter(tensor, list(data(3, SIZE, 6)) if RANK == 3 else None, 3)
    expect(tensor, data(3, SIZE, 6)[RANK])


@case
def tensors_that_are_not_contiguous():
    grid, wanted = data(RANK, 6, 8), data(RANK, 6, 8)
    dist.all_reduce(grid[:, ::2])
    wanted[:, ::2] = total(6, 8)[:, ::2]
    expect(grid, wanted)
    whole = torch.empty(6, SIZE * 8, device=DEVICE).t()
    dist.all_gather_into_tensor(whole, data(RANK, 6, 8).t())
    expect(whole, torch.cat([data(rank, 6, 8).t() for rank in EVERY]))
    weight = torch.nn.Parameter(data(RANK, 6, 8).t() if RANK % 2 else data(RANK, 8, 6))
    dist.broadcast(weight, 1)
    expect(weight, data(1, 6, 8).t())


@case
def objects_and_host_tensors():
    things = [None] * SIZE
    dist.all_gather_object(things, {"rank": "x" * RANK})
    expect(things, [{"rank": "x" * rank} for rank in EVERY])
    dist.broadcast_object_list(things := [RANK, (RANK,)], 1)
    expect(things, [1, (1,)])
    dist.scatter_object_list(things := [None], [f"to {rank}" for rank in EVERY], 0)
    expect(things, [f"to {RANK}"])
    dist.gather_object(RANK, (things := [None] * SIZE) if RANK == 0 else None, 0)
    expect(things if RANK == 0 else list(EVERY), list(EVERY))
    tensor = data(RANK, 9, device="cpu")
    dist.all_reduce(tensor, async_op=True).wait()
    expect(tensor, total(9))


@case
def a_barrier_waits_for_the_last():
    if RANK == 1:
        time.sleep(0.3)
    arrival = time.monotonic()
    dist.barrier()
    departure = time.monotonic()
    dist.all_gather_object(arrivals := [None] * SIZE, arrival)
    expect(departure > max(arrivals), True)


@case
def work_handles_and_futures():
    tensors = [data(RANK, 1000) * turn for turn in range(8)]
    works = [dist.all_reduce(tensor, async_op=True) for tensor in tensors]
    doubled = works[-1].get_future().then(lambda future: future.value()[0] * 2)
    expect(doubled.wait(), total(1000) * 14)
    for turn, work in enumerate(works):
        work.wait(timedelta(seconds=10))
        expect(work.is_completed(), True)
        expect(tensors[turn], total(1000) * turn)

    # Rank 1 makes the call only once rank 0 has seen that it cannot end.
    store = dist.group.WORLD.get_group_store()
    if RANK == 1:
        store.wait(["late"])
    work = dist.all_reduce(tensors[0], async_op=True)
    if RANK == 0:
        refused(RuntimeError, "did not end", lambda: work.wait(timedelta(milliseconds=50)))
        expect(work.is_completed(), False)
        store.set("late", "1")
    work.wait()


@case
def groups_come_and_go():
    for turn in range(12):  # More than there is room for at once.
        ranks = [rank for rank in EVERY if rank != turn % SIZE]
        group = dist.new_group(ranks)
        if RANK in ranks:
            tensor = data(RANK, 5000)
            dist.all_reduce(tensor, group=group)
            expect(tensor, total(5000, ranks=ranks))
            dist.broadcast(tensor := data(RANK, 3), ranks[1], group)
            expect(tensor, data(ranks[1], 3))
            dist.destroy_process_group(group)
            refused(RuntimeError, "destroyed", functools.partial(group.allreduce, [tensor]))


@only_on("cuda")
def waiting_calls_leave_room_for_a_late_ranks_matrix_product():
    groups = [dist.new_group(), dist.new_group()]
    matrix = torch.ones(4096, 4096, dtype=torch.bfloat16, device=DEVICE)
    product = matrix @ matrix  # Loads the kernel, which takes a multiprocessor's shared memory.
    tensors = [data(RANK, 1 << 22) for _ in groups]
    dist.barrier()
    if RANK == 0:
        time.sleep(0.5)
        torch.mm(matrix, matrix, out=product)
    pairs = list(zip(tensors, groups, strict=True))
    for work in [dist.all_reduce(tensor, group=group, async_op=True) for tensor, group in pairs]:
        work.wait()
    for tensor, group in pairs:
        expect(tensor, total(1 << 22))
        dist.destroy_process_group(group)


@case
def too_many_groups():
    dist.barrier()
    groups = [dist.new_group() for _ in range(7)]
    refused(RuntimeError, "WEFT_TORCH_GROUPS", dist.new_group)
    for group in groups:
        dist.destroy_process_group(group)
    dist.barrier()


@only_on("cpu")
def two_groups_in_opposite_orders():
    groups = [dist.new_group(), dist.new_group()]
    tensors = [data(RANK, 300), data(RANK, 500)]
    order = [RANK % 2, 1 - RANK % 2]
    for work in [dist.all_reduce(tensors[i], group=groups[i], async_op=True) for i in order]:
        work.wait()
    expect(torch.cat(tensors), torch.cat([total(300), total(500)]))
    for group in groups:
        dist.destroy_process_group(group)


@case
def meshes_and_functional_collectives():
    mesh = init_device_mesh(DEVICE.type, (2, SIZE // 2))
    shards = distribute_tensor(data(RANK, 7, 6), mesh, [Shard(0), Shard(1)])
    expect(shards.full_tensor(), data(0, 7, 6))
    expect(shards.sum(0).full_tensor(), data(0, 7, 6).sum(0))
    expect(shards.redistribute(mesh, [Replicate(), Shard(0)]).full_tensor(), data(0, 7, 6))
    swap = torch.ops._dtensor.shard_dim_alltoall  # DTensor uses it only on GPUs.
    columns = swap(data(RANK, 2, SIZE), 0, 1, dist.group.WORLD.group_name)
    expect(columns, torch.cat([data(rank, 2, SIZE) for rank in EVERY])[:, RANK : RANK + 1])
    pending = functional.reduce_scatter_tensor(data(RANK, SIZE, 3), "sum", 0, dist.group.WORLD)
    dist.all_reduce(pending)
    expect(pending + 0, total(SIZE, 3).sum(0, keepdim=True))


@case
def ddp_with_buffers_unused_parameters_and_a_hook():
    torch.manual_seed(RANK)  # DDP must spread rank 0's weights.
    model = torch.nn.Linear(4, 1).to(DEVICE)
    model.unused = torch.nn.Parameter(torch.ones(3, device=DEVICE))
    model.register_buffer("flags", data(RANK, 9, dtype=torch.bool))
    for hook in (None, fp16_compress_hook):
        own = copy.deepcopy(model)
        ddp = torch.nn.parallel.DistributedDataParallel(own, find_unused_parameters=True)
        if hook:
            ddp.register_comm_hook(None, hook)
        ddp(data(RANK, 1, 4)).sum().backward()
        expect(own.weight.grad, total(1, 4) / SIZE)
        expect(own.flags, data(0, 9, dtype=torch.bool))
        expect(own.unused.grad, None)


@case
def bad_calls():
    tensor = data(RANK, SIZE + 1)
    uneven = [2] + [1] * (SIZE - 1)
    for kind, text, call in (
        (NotImplementedError, "point-to-point", lambda: dist.send(tensor, (RANK + 1) % SIZE)),
        (NotImplementedError, "BXOR", lambda: dist.all_reduce(tensor, ReduceOp.BXOR)),
        (NotImplementedError, "sparse", lambda: dist.all_reduce(tensor.cpu().to_sparse())),
        (NotImplementedError, "one size", lambda: dist.all_to_all_single(tensor, tensor, uneven)),
        (ValueError, "20 elements", lambda: dist.all_gather_into_tensor(tensor, tensor)),
        (ValueError, "1 tensors for 4", lambda: dist.all_gather([tensor], tensor)),
        (ValueError, "root is 9", lambda: dist.broadcast(tensor, group_src=9)),
        (ValueError, "on meta", lambda: dist.all_reduce(tensor.to("meta"))),
    ):
        refused(kind, text, call)
    dist.all_reduce(tensor)
    expect(tensor, total(SIZE + 1))


@only_on("cuda")
def streams_and_the_allocator():
    count = 100_000
    own, whole = data(RANK, count), torch.empty(SIZE * count, device=DEVICE)
    side = torch.cuda.Stream()
    dist.barrier()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(20_000_000)  # The input is late.
        work = dist.all_reduce(whole.fill_(1), async_op=True)
        if RANK == 1:
            time.sleep(0.2)  # So the others' next call runs long after they have dropped its input.
        work = dist.all_gather_into_tensor(whole, own * 2, async_op=True)
        torch.full((count,), -1.0, device=DEVICE)
    work.wait()
    expect(whole / 2, torch.cat([data(rank, count) for rank in EVERY]))


@only_on("cuda")
def a_cuda_graph():
    own, result = data(RANK, 5000), torch.empty(5000, device=DEVICE)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        dist.all_reduce(result.copy_(own))
    for turn in (1, 2, 4):
        graph.replay()
        expect(result, total(5000) * turn)
        own *= 2


@case
def a_second_job():
    dist.destroy_process_group()
    start()
    tensor = data(RANK, 9)
    dist.all_reduce(tensor, group=dist.new_group())
    expect(tensor, total(9))


start()
run_all(CASES)
