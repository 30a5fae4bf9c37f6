"""A package, so that it is found before benchmarks/view.py."""
