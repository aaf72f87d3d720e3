"""What adjusts a network's scores."""
