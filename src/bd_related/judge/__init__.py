"""The judge: four questions, each answered in one place and with a chance. It sees texts and numbers, never an index.

`roles`: what is a statement? `bearing`: does it bear on a claim, an edit or a search? `matter`: are two texts about
one matter? `reversal`: does one reverse the other? The weights are written by `python -m training`.
"""
