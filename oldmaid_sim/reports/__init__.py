"""Reports that are ready to publish."""
