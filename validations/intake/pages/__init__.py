"""HTML and Markdown parsing stages, which `intake.markup` combines."""
