#pragma once

/// Takes what the RTL prints, in place of printf. Every file of a Verilated module sees this.
int weft_verilator_printf(const char* format, ...);
