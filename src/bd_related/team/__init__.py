"""Work in flight: numbers, files, collisions, and the state of each ticket on the board."""
