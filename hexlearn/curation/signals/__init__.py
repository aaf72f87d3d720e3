"""What speaks for a pair of terms, and against it."""
