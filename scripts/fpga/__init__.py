"""Builds and checks the bitstream, for scripts/bitstream."""
