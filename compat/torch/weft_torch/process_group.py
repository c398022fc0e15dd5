"""The ProcessGroup that torch.distributed, DDP and FSDP call. Its method names are PyTorch's."""

import sys
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, ClassVar, NoReturn

import torch
import torch.distributed as dist
from torch import Tensor

from .job import Job
from .operations import Operations
from .queues import Operation, StreamQueue, Tensors, ThreadQueue

# PyTorch 2.16 attaches its flight recorder to a group of any backend that is not in this set, and
# that fails without a C++ backend.
getattr(dist.distributed_c10d, "_FR_SELF_RECORDING_BACKENDS", set[str]()).add("weft")


def _listed(tensors: Tensors | Tensor) -> Tensors:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _only(items: Any) -> Any:
    if isinstance(items, Tensor):
        return items
    if len(items) != 1:
        raise NotImplementedError(f"weft takes one tensor a rank, not {len(items)}")
    return items[0]


def _op(opts: Any) -> Any:
    """ProcessGroup's short forms take the operator in place of the options."""
    return dist.ReduceOp.SUM if opts is None else getattr(opts, "reduceOp", opts)


def _root(opts: Any) -> int:
    return 0 if opts is None else int(getattr(opts, "rootRank", opts))


def _unsupported(what: str) -> Any:
    def refuse(*_arguments: Any, **_keywords: Any) -> NoReturn:
        raise NotImplementedError(f"weft has no {what}; use a group of another backend for that")

    return refuse


class WeftProcessGroup(dist.ProcessGroup):
    # Those that are not shut down. The first has made the job, which ends with it.
    _open: ClassVar[list["WeftProcessGroup"]] = []

    def __init__(self, options: Any) -> None:
        rank, size = options.group_rank, options.group_size
        super().__init__(rank, size)
        self._store = options.store
        self._name = str(options.group_id)
        self._description = ""
        if self._open:
            self._job: Job = self._open[0]._job
        elif dist.is_initialized() and size != dist.get_world_size():
            raise ValueError("weft: the first group of this backend must hold every rank")
        else:
            self._job = Job(self._store, rank, size, options.timeout)
        members = list(options.global_ranks_in_group) or list(range(size))
        self._seat = self._job.open(self._store, self._name, members, options.timeout)
        library, device, slot = self._job.library, self._job.device, self._seat.slot
        self._queue = (
            StreamQueue(library, slot, device)
            if device.type == "cuda"
            else ThreadQueue(library, slot)
        )
        self._operations = Operations(self._queue.collective, device, rank, size)
        self._open.append(self)

    def _submit(
        self, operations: Iterable[Operation], results: Tensors, inputs: Tensors, opts: Any
    ) -> Any:
        if self not in self._open:
            raise dist.DistBackendError("weft: the process group has been destroyed")
        for tensor in results + inputs:
            self._operations.require_usable(tensor)
        steps = list(operations)

        def run() -> None:
            with torch.inference_mode():  # May write to any tensor, and autograd does not look.
                for step in steps:
                    step()

        return self._queue.submit(run, results + inputs, results, getattr(opts, "asyncOp", True))

    # Collectives.

    def allreduce(self, tensors: Tensors | Tensor, opts: Any = None) -> Any:
        return self.allreduce_coalesced([_only(tensors)], opts)

    def allreduce_coalesced(self, tensors: Tensors, opts: Any = None) -> Any:
        steps = (self._operations.all_reduce(tensor, _op(opts)) for tensor in tensors)
        return self._submit(steps, list(tensors), [], opts)

    def broadcast(self, tensors: Tensors | Tensor, opts: Any = None) -> Any:
        step = self._operations.broadcast(_only(tensors), _root(opts))
        return self._submit([step], _listed(tensors), [], opts)

    def allgather(self, outputs: Any, inputs: Tensors | Tensor, opts: Any = None) -> Any:
        parts = list(outputs if isinstance(inputs, Tensor) else _only(outputs))
        step = self._operations.all_gather_list(parts, _only(inputs))
        return self._submit([step], parts, _listed(inputs), opts)

    def _allgather_base(self, output: Tensor, part: Tensor, opts: Any = None) -> Any:
        return self.allgather_into_tensor_coalesced([output], [part], opts)

    def allgather_into_tensor_coalesced(
        self, outputs: Tensors, inputs: Tensors, opts: Any = None
    ) -> Any:
        steps = (self._operations.all_gather(*pair) for pair in zip(outputs, inputs, strict=True))
        return self._submit(steps, list(outputs), list(inputs), opts)

    def reduce_scatter(self, outputs: Tensors | Tensor, inputs: Any, opts: Any = None) -> Any:
        parts = list(inputs if isinstance(outputs, Tensor) else _only(inputs))
        step = self._operations.reduce_scatter_list(_only(outputs), parts, _op(opts))
        return self._submit([step], _listed(outputs), parts, opts)

    def _reduce_scatter_base(self, output: Tensor, whole: Tensor, opts: Any = None) -> Any:
        return self.reduce_scatter_tensor_coalesced([output], [whole], opts)

    def reduce_scatter_tensor_coalesced(
        self, outputs: Tensors, inputs: Tensors, opts: Any = None
    ) -> Any:
        steps = (
            self._operations.reduce_scatter(part, whole, _op(opts))
            for part, whole in zip(outputs, inputs, strict=True)
        )
        return self._submit(steps, list(outputs), list(inputs), opts)

    def alltoall_base(
        self,
        received: Tensor,
        sent: Tensor,
        received_rows: list[int],
        sent_rows: list[int],
        opts: Any = None,
    ) -> Any:
        for tensor, rows in ((received, received_rows), (sent, sent_rows)):
            even = [len(tensor) // self.size()] * self.size()
            if sum(even) != len(tensor) or (rows and list(rows) != even):
                raise NotImplementedError("weft needs parts of one size for this collective")
        return self._submit([self._operations.all_to_all(received, sent)], [received], [sent], opts)

    def alltoall(self, received: Tensors, sent: Tensors, opts: Any = None) -> Any:
        received, sent = list(received), list(sent)
        return self._submit(
            [self._operations.all_to_all_list(received, sent)], received, sent, opts
        )

    def reduce(self, tensors: Tensors, opts: Any) -> Any:
        step = self._operations.reduce(_only(tensors), opts.rootRank, opts.reduceOp)
        return self._submit([step], _listed(tensors), [], opts)

    def gather(self, outputs: list[Tensors], inputs: Tensors, opts: Any) -> Any:
        parts = list(_only(outputs)) if outputs else []
        step = self._operations.gather(parts, _only(inputs), opts.rootRank)
        return self._submit([step], parts, _listed(inputs), opts)

    def scatter(self, outputs: Tensors, inputs: list[Tensors], opts: Any) -> Any:
        parts = list(_only(inputs)) if inputs else []
        step = self._operations.scatter(_only(outputs), parts, opts.rootRank)
        return self._submit([step], _listed(outputs), parts, opts)

    def barrier(self, opts: Any = None) -> Any:
        token = torch.zeros(1, dtype=torch.uint8, device="cpu")  # So the host waits.
        step = self._operations.all_reduce(token, dist.ReduceOp.MAX)
        return self._submit([step], [], [token], opts)

    # Their names in later versions of PyTorch.
    all_gather_single = _allgather_base
    all_gather_single_coalesced = allgather_into_tensor_coalesced
    reduce_scatter_single = _reduce_scatter_base
    reduce_scatter_single_coalesced = reduce_scatter_tensor_coalesced
    all_to_all_single = alltoall_base

    send = recv = recv_anysource = _unsupported("point-to-point calls")
    allgather_coalesced = _unsupported("all_gather_coalesced")
    gather_single = _unsupported("gather into one tensor, only into a list")
    monitored_barrier = _unsupported("monitored_barrier")
    split_group = _unsupported("split_group, only new_group")
    _start_coalescing = _unsupported("coalescing by device")

    # The end.

    def shutdown(self) -> None:
        # On the way out of a failure, the peers may be anywhere, and to wait for them would hang.
        error = sys.exception()
        is_failing = error is not None and not (isinstance(error, SystemExit) and not error.code)
        self._close(is_orderly=not is_failing)

    def abort(self) -> None:
        self._close(is_orderly=False)

    def _close(self, is_orderly: bool) -> None:
        if self not in self._open:
            return
        ends_job = self is self._open[0]
        for group in list(self._open) if ends_job else [self]:
            self._open.remove(group)
            group._queue.close(drains=is_orderly)
        if is_orderly and ends_job:
            self._job.library.leave()
        elif is_orderly:
            self._job.retire(self._seat)

    # What PyTorch would ask the C++ backends that a group of its own holds.

    def getBackendName(self) -> str:
        return "weft"

    def _get_backend_name(self) -> str:
        return "weft"

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    def get_group_store(self) -> Any:
        return self._store

    @property
    def _device_types(self) -> list[torch.device]:
        return [torch.device(kind) for kind in dict.fromkeys((self._job.device.type, "cpu"))]

    def _get_backend(self, _device: torch.device) -> Any:
        return SimpleNamespace(
            name=self.getBackendName,
            supports_splitting=False,
            supports_coalescing=False,
            supports_time_estimate=False,
            supports_tensor_alloc=lambda _device: False,
        )
