"""Leaps: implicit steps that each stand for many steps of descent. docs/method.md derives them.

In one leap, `push` predicts the sum of the steps' pushes, and `neurons` moves each neuron by its
part of that sum, with `shares` for the pairs that meet zero. `steering` then brings the kernel up
to date for the next leap. `leaper` joins these steps and measures the error.
"""
