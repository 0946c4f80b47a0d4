"""A signal is a pure function of a view and a query that gives every row a value, mostly from 0 to 1.

It is named by its function alone: `claim_title` in `words.py` is the signal `title` of a claim, in the group `words`.
A constant in these files that gives no other origin was chosen on the goldsets of docs/evaluation.md.
"""
