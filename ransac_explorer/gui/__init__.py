"""The window. No other package imports Qt, and importing this module alone loads none of it."""
