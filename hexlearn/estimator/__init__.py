"""The scikit-learn estimator, and the Python objects that it takes in place of files."""
