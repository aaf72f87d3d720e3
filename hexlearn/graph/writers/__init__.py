"""Write a graph in a format that other tools read."""
