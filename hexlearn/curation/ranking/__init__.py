"""Turn the signals about candidate pairs into a confidence."""
