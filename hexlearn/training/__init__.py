"""From a graph and data to a saved model, and from the model to consistent predictions."""
