"""The portal's views of validations and of their inputs."""
