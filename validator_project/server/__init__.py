"""`validator start`: the supervisor, initial setup, health checks and backups."""
