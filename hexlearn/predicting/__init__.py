"""Predict for a file of instances or of new terms, and write the result in one of five formats."""
