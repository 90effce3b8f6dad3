"""What an analysis keeps on disk: logs, backups, checkpoints and the journal of a script."""
