"""Numbers already taken: when a claim needs or plans one of a series, who holds the highest and who reserves the next.

Nothing is known of any series beforehand. It is a set of numbers that go by one word or are written in one way, lie
close together, and were taken in rising order. The constants here were chosen on made-up trackers, and by reading what
is found on real ones.
"""
