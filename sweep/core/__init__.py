"""One run of gradient descent, from its start to its verdict.

compiling/  how the innermost loops become machine code
model/      what is trained: the setting, the data, the start, the network and its Gram matrices
stepping/   how a run advances: each method is a `Stepper`
deciding/   when a run stops, and its verdict: each meaning of success is a `SuccessEvent`
measuring/  what a run reports: the diagnostics and the outcome

`descend` joins them for a sweep, and `train` for a single run in full detail.
"""
