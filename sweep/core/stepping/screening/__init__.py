"""Exact steps that follow only the (neuron, sample) pairs near zero, an epoch at a time.

`watching` guesses those pairs, `epoch` takes them out of the network and puts them back, `walk`
steps them, and `verification` checks that no other pair touched zero.
"""
