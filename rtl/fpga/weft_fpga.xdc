# The clock crossings of weft_fpga, for Vivado. Read it after your own clocks are defined, and do not
# declare the two clocks asynchronous: that would override these limits.
#
# A path between them may take one period of the faster. Then no two bits of a Gray count are seen to
# change at once, and an entry of a crossing arrives before its pointer.
set weft_entries [get_cells -hierarchical -filter {NAME =~ *wards/crossed_q_reg*}]
set weft_first_flops [get_cells -hierarchical -filter {NAME =~ */unsettled_q_reg*}]
set weft_clocks [get_clocks -of_objects $weft_entries]
set weft_period [get_property -min PERIOD $weft_clocks]

set_max_delay -datapath_only -from $weft_clocks -to $weft_first_flops $weft_period
set_max_delay -datapath_only -from $weft_clocks -to $weft_entries $weft_period

# The serial line and the reset belong to no clock.
set_false_path -to [get_cells -hierarchical -filter {NAME =~ *serial/uart/pin/unsettled_q_reg*}]
set_false_path -to [get_cells -hierarchical -filter {NAME =~ *_reset/unsettled_q_reg*}]
