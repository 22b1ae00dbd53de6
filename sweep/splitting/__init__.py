"""Multilevel splitting: a small failure probability as a product of shares that are not small.

target.py    what is estimated: starts of standard normal numbers, and how each is scored
networks.py  the target of a cell, whose starts are trained and judged as its seeds are
ladder.py    the levels of the score, and the moves to make below each
chains.py    populations of starts, and the Markov chains that renew them below a level
pilot.py     choosing the ladders
repeats.py   one unbiased estimate on fixed ladders, and the failing starts that it finds
interval.py  an interval for the mean of skewed repeats
estimate.py  what the repeats of a cell show, and whether more are needed
status.py    why the work on a cell ended
record.py    all that a store keeps of a cell
schedule.py  which repeats are due, whatever the order in which they arrive

docs/statistics.md explains the method. Workers import this package, so it imports nothing itself.
"""
