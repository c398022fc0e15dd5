// This folder stands in for rtl/, and has no switch of its own.
