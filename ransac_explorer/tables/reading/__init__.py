"""The stages of reading a file: split it, find the table in it, tidy the rows, parse the cells."""
