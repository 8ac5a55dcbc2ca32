"""Turns the calls that this process makes to models into runs, whatever framework made them.

The caller's thread only copies bytes and looks at its own stack. `collector` does the rest, on a
thread of its own.
"""
