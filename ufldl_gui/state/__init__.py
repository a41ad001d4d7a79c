"""What the window holds and is doing. No widgets."""
