"""LCDRPlus's parts, in NumPy and SciPy alone: signals, a blend of them, and a search for both.

Users and items are numbered from 0 here; RecBole's padding row does not exist.
"""
