"""One run of a workflow on a project: producing its versions, judging them and reporting."""
