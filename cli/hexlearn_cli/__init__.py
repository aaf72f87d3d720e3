"""The hexlearn command. Each command imports the library only when it runs."""
