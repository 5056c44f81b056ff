"""The Fit view. `scene` turns an answer and a place on the timeline into pictures, off the GUI thread."""
