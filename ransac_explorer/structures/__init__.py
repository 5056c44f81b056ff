"""Shapes, and several structures in one set of rows.

A *structure* is one shape or curve, and *junk* is the rows that lie on none. *Evidence* and *price* mean what
they do in `mixture`.
"""
