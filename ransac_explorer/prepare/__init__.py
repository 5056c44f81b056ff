"""A problem made ready for fitting: encodings, scales, and distance among the inputs."""
