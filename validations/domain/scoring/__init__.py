"""The inputs and outputs of a judge, and the sampling of elements to score."""
