+define+WEFT_NETLIST
DP16KD.sv
EHXPLLL.sv
netlist.sv
weft_fpga.sv
