"""The stored inputs of runs: projects, workflows, personalities and criteria."""
