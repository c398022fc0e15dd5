#pragma once
// Small inputs that the parsers accept, and from which the fuzzers start.

namespace weft::fuzz {

inline constexpr const char* kSystem = R"(format = 1
clusters = 3  # A comment.
clock = "1.25 GHz"
sequence.urgent = ["walk_request", 'signal']
dispatch = {model = "none"}

[trunk]
bandwidth = "32 GB/s"
queue_entries = 2_048

[gpu.l1]
size = "32 KiB"
)";

inline constexpr const char* kCoordinates = R"(%%MatrixMarket matrix coordinate real symmetric
% A comment.
4 4 4
1 1 2.5
3 1 -1D+02
2 4 7
4 4 1.5-103
)";

inline constexpr const char* kArray = R"(%%MatrixMarket matrix array integer skew-symmetric
3 3
1
0
-3
)";

inline constexpr const char* kSpacedEdges = R"(# FromNodeId ToNodeId
10 42
42 7
1.0e1 18446744073709551615
)";

inline constexpr const char* kSpreadsheetEdges = R"(Roads;;
label;to;from;weight
"a; b";1;2;0,5
;3;1;4
)";

inline constexpr const char* kAccesses = R"(gpu,op,address,bytes,cycle,unit,owner
0,read,0x7fb0fc401000,64,0,3,1
2,write,4096,8,"1,200",port,1
1,refresh,,,,0,1
3,atomic,0x40,4.0,1.301E+03,0,0
)";

inline constexpr const char* kKernel = R"(-kernel name = sum
-grid dim = (2,1,1)
-block dim = (64,1,1)
-shmem base_addr = 0x7fb139000000
-local mem base_addr = 0x7fb137000000
-accelsim tracer version = 5
-enable lineinfo = 0
#BEGIN_TB
thread block = 1,0,0
warp = 0
insts = 3
0000 ffffffff 1 R1 MOV 0 0
0010 0000000f 1 R4 LDG.E.64 1 R4 8 1 0x1000 -128
0020 00000003 0 ST.E 2 R6 R9 4 0 0x2000 0x2004
warp = 1
insts = 1
0030 00000007 1 R2 ATOMG.E.ADD 1 R2 4 2 0x3000 4 -8
#END_TB
)";

/// kKernel lies beside it.
inline constexpr const char* kKernelList = R"(MemcpyHtoD,0x1000,64
kernel-1.traceg
kernel-1.traceg.xz
)";

inline constexpr const char* kModel = R"(weft-dispatch-model 1
# A comment.
team 8 4 1 125.5
collective all_gather
algorithms ring hier-ring
gamma 100
least 0 0 0 1 0 0 0
most 5 1 1 1 1 0.5 0
biases 0.5 0
vector 0 0 0 1 0 0 0 -1 2e-3
end
)";

inline constexpr const char* kJournal =
    "weft-journal 1\n"
    R"(a {"digest":7,"figures":{"limit.trunk":"0.5"},"labels":{"limit.binds":"latency"},)"
    R"("metrics":{"cycles":900},"mismatch":"","series":{"bytes":[1,2]},"time_us":0.9,)"
    R"("verified":true,"wall_s":0.01,"warnings":["none"]})"
    "\n";

inline constexpr const char* kSettings = R"(WEFT_HEAP=1.5g
WEFT_WAIT=2 min
WEFT_TRANSPORT=ibgda
NVSHMEM_QP_DEPTH=256
NVSHMEM_DISABLE_P2P=yes
NVSHMEM_HEAP_KIND=sysmem
WEFT_GID_INDEX=3
WEFT_NICS=^mlx5_0,mlx5_1:2
RANK=1
WORLD_SIZE=4
MASTER_PORT=1
)";

inline constexpr const char* kLaunchers = R"(SLURM_PROCID=1
SLURM_STEP_NUM_TASKS=2
SLURM_STEP_NUM_NODES=1
PMI_SIZE=2
)";

}  // namespace weft::fuzz
