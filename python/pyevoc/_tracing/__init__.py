"""Turns a NumPy function into Evo, by calling it on an array that notes what is done to it."""
