# The two headers of NVSHMEM's own names stay off the usual path, where a real NVSHMEM may be.
weft_ship(include/weft include/weft *.h)
weft_ship(include include/weft/compat nvshmem.h nvshmemx.h)
