"""The tables of docs/study.md, each a function of a Lab."""
