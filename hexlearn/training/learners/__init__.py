"""What happens within a stage: steps, losses, the loop over epochs, and the state it saves."""
