"""The public functions: one for each thing that a command does, on columns in memory or on files."""
