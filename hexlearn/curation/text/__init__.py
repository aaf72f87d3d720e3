"""What the names and definitions of terms say."""
